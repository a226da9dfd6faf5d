// Hashes and signatures from OpenSSL. The first call of any of these opens libcrypto, or throws
// Error.
#pragma once

#include <string>
#include <string_view>

namespace kjit::crypto {

/// Each returns 32 bytes.
std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);

/// Takes a time that doesn't tell where they differ.
bool equal_secrets(std::string_view a, std::string_view b);

/// Of both halves of an Ed25519 key pair.
inline constexpr std::size_t key_size = 32;

std::string ed25519_generate();
std::string ed25519_public_key(std::string_view private_key);
/// Returns 64 bytes.
std::string ed25519_sign(std::string_view private_key, std::string_view message);
bool ed25519_verify(std::string_view public_key, std::string_view message,
                    std::string_view signature);

/// Call it before anything else starts OpenSSL, which would then shut down at `exit` while uploads
/// still need it. Does nothing if there is no libcrypto.
void keep_at_exit();

}  // namespace kjit::crypto
