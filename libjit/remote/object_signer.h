// Signs and verifies the objects in a remote store.
#pragma once

#include <string>
#include <string_view>

#include "crypto/keyring.h"
#include "remote/stores/store.h"

namespace kjit::remote {

/// Binds an object's body to its name, and vouches for both with the private key if there is one,
/// or else with the shared secret.
class ObjectSigner {
 public:
  explicit ObjectSigner(std::string secret, crypto::Keyring keys = {})
      : secret_(std::move(secret)), keys_(std::move(keys)) {}
  /// Throws InvalidArgument.
  explicit ObjectSigner(const Config& config)
      : ObjectSigner(config.remote.key, crypto::Keyring(config)) {}

  Object sign(std::string name, std::string_view body) const;
  /// The body, as a view of `bytes`. Throws Malformed, saying what is wrong. With no key of either
  /// kind it takes any signature or none, and the body's own checksums are all that catches damage.
  std::string_view verify(std::string_view name, std::string_view bytes) const;

 private:
  void verify_secret(std::string_view content, std::string_view signature) const;

  std::string secret_;
  crypto::Keyring keys_;
};

}  // namespace kjit::remote
