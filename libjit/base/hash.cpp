#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <random>

namespace kjit {

Digest hash(std::string_view bytes) {
  const XXH128_hash_t value = XXH3_128bits(bytes.data(), bytes.size());
  return {value.high64, value.low64};
}

bool is_digest(std::string_view text) {
  return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == text.npos;
}

Digest random_digest() {
  std::random_device entropy;
  return hash(bytes_of(std::array{entropy(), entropy(), entropy(), entropy()}));
}

Hasher::Hasher(std::string_view purpose) {
  fields_.reserve(256);
  add("purpose", purpose);
}

Hasher& Hasher::add(std::string_view tag, std::string_view value) {
  const std::uint64_t size = value.size();
  fields_.append(tag).append(1, '\0').append(bytes_of(size)).append(value);
  return *this;
}

Hasher& Hasher::add(std::string_view tag, Digest value) { return add(tag, bytes_of(value)); }

Hasher& Hasher::add(std::string_view tag, std::uint64_t value) { return add(tag, bytes_of(value)); }

std::string Digest::str() const {
  std::string digits;
  for (const std::uint64_t half : {high, low}) {
    for (int shift = 60; shift >= 0; shift -= 4) digits += "0123456789abcdef"[(half >> shift) & 15];
  }
  return digits;
}

}  // namespace kjit
