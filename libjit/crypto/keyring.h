// Key pairs, with which a builder signs and any number of readers verify.
#pragma once

#include <kjit/config.h>

#include <string>
#include <string_view>
#include <vector>

namespace kjit::crypto {

/// The private key that this process signs with, if it has one, and the public keys that it trusts.
/// Only signing and checking open libcrypto, and they throw Error if it is missing.
class Keyring {
 public:
  /// The signer's public key, and then its Ed25519 signature.
  static constexpr std::size_t signature_size = 32 + 64;

  Keyring() = default;
  /// Throws InvalidArgument, which names the setting and never quotes it.
  explicit Keyring(const Config& config);

  bool can_sign() const { return !private_key_.empty(); }
  bool is_empty() const { return !can_sign() && trusted_.empty(); }

  /// A signature holds only for the `purpose` that it was made for.
  std::string sign(std::string_view purpose, std::string_view bytes) const;
  /// Throws Malformed, saying what is wrong. The private key's own signatures are trusted.
  void verify(std::string_view purpose, std::string_view bytes, std::string_view signature) const;

 private:
  std::string private_key_;
  std::vector<std::string> trusted_;
};

}  // namespace kjit::crypto
