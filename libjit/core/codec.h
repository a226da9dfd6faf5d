// The encoding of stored entries and worker messages: fields in order, numbers as LEB128, strings
// and lists after their length. A struct takes part through an overload of `fields`, which serves
// both directions.
#pragma once

#include <kjit/error.h>
#include <kjit/key.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace kjit {

static_assert(std::endian::native == std::endian::little);

/// Bytes that are not what they claim to be.
class Malformed : public Error {
 public:
  using Error::Error;
};

template <class T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

/// `T` is `Wanted`, const or not.
template <class T, class Wanted>
concept Is = std::is_same_v<std::remove_const_t<T>, Wanted>;

template <class T>
concept Pair = requires(T pair) {
  pair.first;
  pair.second;
};
void fields(auto& io, Pair auto& pair) { io(pair.first, pair.second); }

class Encoder {
 public:
  void operator()(const auto&... values) { (put(values), ...); }
  std::string take() { return std::move(out_); }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (Number<T>) {
      auto bits = static_cast<std::uint64_t>(value);
      for (; bits >= 0x80; bits >>= 7) out_ += static_cast<char>(bits | 0x80);
      out_ += static_cast<char>(bits);
    } else if constexpr (std::is_base_of_v<Digest, T>) {
      out_.append(reinterpret_cast<const char*>(&value), sizeof(Digest));
    } else {
      fields(*this, value);
    }
  }
  void put(const std::string& text) {
    put(text.size());
    out_ += text;
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <class T>
  void put(const std::optional<T>& item) {
    put(item.has_value());
    if (item) put(*item);
  }

  std::string out_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : in_(bytes) {}
  void operator()(auto&... values) { (get(values), ...); }
  bool at_end() const { return in_.empty(); }

 private:
  std::string_view take(std::uint64_t size) {
    if (size > in_.size()) throw Malformed("a record ends early");
    const std::string_view taken = in_.substr(0, size);
    in_.remove_prefix(size);
    return taken;
  }
  std::uint64_t number() {
    std::uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(take(1)[0]);
      bits |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return bits;
    }
    throw Malformed("a record has an endless number");
  }

  template <class T>
  void get(T& value) {
    if constexpr (Number<T>) {
      value = static_cast<T>(number());
    } else if constexpr (std::is_base_of_v<Digest, T>) {
      std::memcpy(&value, take(sizeof(Digest)).data(), sizeof(Digest));
    } else {
      fields(*this, value);
    }
  }
  void get(std::string& text) { text = take(number()); }
  template <class T>
  void get(std::vector<T>& items) {
    const std::uint64_t count = number();
    // Growing as items arrive keeps a false count from claiming memory.
    items.reserve(count < 64 ? count : 64);
    for (std::uint64_t i = 0; i < count; ++i) get(items.emplace_back());
  }
  template <class T>
  void get(std::optional<T>& item) {
    if (number() != 0) get(item.emplace());
  }

  std::string_view in_;
};

std::string encode(const auto& value) {
  Encoder encoder;
  encoder(value);
  return encoder.take();
}

/// Throws Malformed.
template <class T>
T decode(std::string_view bytes) {
  T value{};
  Decoder decoder(bytes);
  decoder(value);
  if (!decoder.at_end()) throw Malformed("a record has bytes left over");
  return value;
}

}  // namespace kjit
