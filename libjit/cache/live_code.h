// Lets entries that share their code share its memory.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "base/hash.h"
#include "core/blobs.h"

namespace kjit::cache {

/// The code that a tier has read and checked, for as long as someone else holds it. The kernels of
/// a batch have one code, which is then read once and is in memory once. For one thread at a time.
class LiveCode {
 public:
  /// `read` returns the code with this hash, or null.
  Bytes find_or(Digest digest, const auto& read) {
    if (known_.size() >= next_sweep_) {
      std::erase_if(known_, [](const auto& each) { return each.second.expired(); });
      next_sweep_ = 2 * known_.size() + 64;
    }
    std::weak_ptr<const std::string>& known = known_[digest];
    Bytes code = known.lock();
    if (!code) known = code = read();
    return code;
  }

 private:
  std::unordered_map<Digest, std::weak_ptr<const std::string>, DigestHash> known_;
  std::size_t next_sweep_ = 0;
};

}  // namespace kjit::cache
