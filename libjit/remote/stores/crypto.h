// The first call of any of these opens libcrypto, or throws Error.
#pragma once

#include <string>
#include <string_view>

namespace kjit::remote {

/// Each returns 32 bytes.
std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);

/// Takes a time that doesn't tell where they differ.
bool equal_secrets(std::string_view a, std::string_view b);

/// Call it before anything else starts OpenSSL, which would then shut down at `exit` while uploads
/// still need it. Does nothing if there is no libcrypto.
void keep_crypto_at_exit();

}  // namespace kjit::remote
