// The cache's `pch/`, which workers fill with NVRTC's precompiled headers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "base/hash.h"
#include "core/codec.h"

namespace kjit {

struct PchFolder {
  static constexpr std::string_view name = "pch";

  std::string path;  ///< Empty if nothing is to be kept. It is created when it is first needed.
  std::uint64_t max_bytes = 0;
  Digest tool{};  ///< The identity of the compiler that is asking.
};
void fields(auto& io, Is<PchFolder> auto& f) { io(f.path, f.max_bytes, f.tool); }

/// Whether a file of this name is kjit's.
inline bool is_pch_file(std::string_view name) {
  const std::size_t dot = std::min(name.find('.'), name.size());
  return is_digest(name.substr(0, dot)) &&
         (name.substr(dot) == ".pch" || name.substr(dot) == ".record");
}

}  // namespace kjit
