#pragma once

#include <string>

#include "cache/entry.h"

namespace test {

/// A made-up entry, for work on the store that needs more than a compiler could make in the time.
struct Synthetic {
  /// The same `number` gives the same key and the same code, which doesn't compress.
  Synthetic(std::uint64_t number, std::size_t code_size);

  kjit::cache::Entry entry;
  kjit::Blobs blobs;
};

}  // namespace test
