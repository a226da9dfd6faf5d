// For clang, which spends most of a small compile on kjit's prelude and on hipRTC's built-in
// header.
#pragma once

#include <functional>
#include <list>
#include <string>

#include "base/hash.h"
#include "frontends/protocol.h"

namespace kjit::frontends {

/// It holds no file but the compiler's and the worker's own, so it can't go out of date while the
/// worker lives. It is made when a target and options come a second time.
class PrecompiledPrelude {
 public:
  explicit PrecompiledPrelude(std::string dir) : dir_(std::move(dir)) {}

  /// `make` writes the header to a path, and says whether it could. `compile` gets that path, or an
  /// empty one. The reply is the one that a compile without the header gives, its log included.
  Reply run(const Job& job, const std::function<bool(const std::string& path)>& make,
            const std::function<Reply(const std::string& path)>& compile);

 private:
  enum class State { seen, made, unfit };
  struct Variant {
    Digest digest;
    State state = State::seen;
  };
  std::string path_of(Digest digest) const { return dir_ + '/' + digest.str() + ".pch"; }

  std::string dir_;
  std::list<Variant> recent_;  // The latest first.
};

}  // namespace kjit::frontends
