// Joining, splitting, quoting and parsing text.
#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kjit {

inline void append(std::string& out, std::string_view text) { out += text; }
inline void append(std::string& out, char letter) { out += letter; }
template <std::integral T>
void append(std::string& out, T number) {
  out += std::to_string(number);
}

/// Joins text and integers, whatever the locale.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

template <class Range, class Projection>
std::string join(const Range& items, std::string_view separator, Projection project) {
  std::string out;
  std::string_view before;
  for (const auto& item : items) {
    out += std::exchange(before, separator);
    append(out, project(item));
  }
  return out;
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  return join(items, separator, [](const auto& item) -> const auto& { return item; });
}

/// The whole of `text` as a decimal number.
template <class T>
std::optional<T> to_number(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_identifier(std::string_view text);
/// Whether `word` stands in `text` as a whole identifier.
bool contains_word(std::string_view text, std::string_view word);
std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
/// Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// A user's text for a message: in quotes, shortened, and without control characters.
std::string in_quotes(std::string_view text);
/// A C++ symbol as source spells it, or the symbol itself if it is not mangled.
std::string demangle(const std::string& symbol);

}  // namespace kjit
