#pragma once

#include <kjit/export.h>

#include <cstdint>
#include <string>

namespace kjit {

/// A 128-bit content hash.
struct KJIT_API Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  /// 32 hexadecimal digits.
  std::string str() const;

  friend bool operator==(Digest a, Digest b) { return a.high == b.high && a.low == b.low; }
  friend bool operator!=(Digest a, Digest b) { return !(a == b); }
  friend bool operator<(Digest a, Digest b) {
    return a.high != b.high ? a.high < b.high : a.low < b.low;
  }
};

/// Names a request: language, source, entry, specialization, options and target. It holds no
/// path, time or host name, so it is the same on every machine.
struct Key : Digest {};

}  // namespace kjit
