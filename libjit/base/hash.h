// Hashes of bytes, and of lists of fields.
#pragma once

#include <kjit/key.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace kjit {

/// XXH3-128.
Digest hash(std::string_view bytes);

/// Whether it is a whole key or hash, as `Digest::str` spells one.
bool is_digest(std::string_view text);

/// A value that no other call on any machine gives.
Digest random_digest();

/// Hashes a list of fields. Each is tagged and length-prefixed, so no two lists run together.
class Hasher {
 public:
  /// `purpose` keeps hashes of different things apart.
  explicit Hasher(std::string_view purpose);

  Hasher& add(std::string_view tag, std::string_view value);
  Hasher& add(std::string_view tag, Digest value);
  Hasher& add(std::string_view tag, std::uint64_t value);
  Digest finish() const { return hash(fields_); }

 private:
  std::string fields_;
};

struct DigestHash {
  std::size_t operator()(Digest digest) const noexcept { return digest.low; }
};

/// The bytes of a plain value.
template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

}  // namespace kjit
