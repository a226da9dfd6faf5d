// What the caches know about a compiler, or whatever else produces results.
#pragma once

#include <kjit/key.h>

#include <span>
#include <string>
#include <utility>

namespace kjit {

struct Tool {
  Tool(std::string shown_as, Digest digest) : name(std::move(shown_as)), identity(digest) {}
  Tool(const Tool&) = default;
  Tool& operator=(const Tool&) = default;
  virtual ~Tool() = default;

  /// Together they are the `toolchain` root: the first that has a file provides it.
  virtual std::span<const std::string> include_dirs() const { return {}; }

  std::string name;  ///< `NVRTC 13.0`.
  /// Covers all that shapes the output, and is the same wherever that build is installed.
  Digest identity;
};

}  // namespace kjit
