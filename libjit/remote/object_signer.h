// Signs and verifies the objects in a remote store.
#pragma once

#include <string>
#include <string_view>

#include "remote/stores/store.h"

namespace kjit::remote {

/// Binds an object's body to its name, and with a key, vouches for both.
class ObjectSigner {
 public:
  explicit ObjectSigner(std::string key) : key_(std::move(key)) {}

  Object sign(std::string name, std::string_view body) const;
  /// The body, as a view of `bytes`. Throws Malformed, saying what is wrong. Without a key it takes
  /// any signature or none, and the body's own checksums are all that catches damage.
  std::string_view verify(std::string_view name, std::string_view bytes) const;

 private:
  std::string key_;
};

}  // namespace kjit::remote
