// Ed25519 keys as text, in the form that OpenSSL writes. An engine checks its keys when it is made,
// which must not depend on libcrypto, and RFC 8410 gives these keys one fixed encoding.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kjit::crypto {

enum class KeyKind { private_key, public_key };

/// The bytes of each key in the text. A key is a PEM block, or just the line inside one, and other
/// text between keys is passed over. Throws InvalidArgument if there is none, or one is damaged or
/// of another kind. The message never quotes the text.
std::vector<std::string> read_keys(std::string_view text, KeyKind kind);

/// The line inside a key's PEM block.
std::string one_line(std::string_view key, KeyKind kind);
std::string to_pem(std::string_view key, KeyKind kind);

}  // namespace kjit::crypto
