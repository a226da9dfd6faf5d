#include "base/text.h"

#include <algorithm>
#include <stdexcept>

#include "base/limits.h"

/// The demangler of GCC's C++ library, in the form that hands over its text in pieces.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char* symbol,
                                             void (*take)(const char*, std::size_t, void*),
                                             void* context);

namespace kjit {

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_character);
}

bool contains_word(std::string_view text, std::string_view word) {
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || !is_word_character(text[at - 1])) &&
        (end == text.size() || !is_word_character(text[end]))) {
      return true;
    }
  }
  return false;
}

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = text.find(separator); at != text.npos; at = text.find(separator)) {
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (std::size_t at = text.find(from); at != text.npos; at = text.find(from)) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

std::string in_quotes(std::string_view text) {
  constexpr std::size_t longest = 300;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return concat('\'', shown, text.size() > longest ? "...'" : "'");
}

// A symbol refers back to its own parts, so each few bytes of it can double the text.
std::string demangle(const std::string& symbol) try {
  const auto take = [](const char* piece, std::size_t size, void* context) {
    if (static_cast<std::string*>(context)->append(piece, size).size() > limits::entry_name_bytes) {
      throw std::length_error("demangle");  // The demangler keeps everything on its stack.
    }
  };
  std::string text;
  const bool is_mangled =
      symbol.starts_with("_Z") && __gcclibcxx_demangle_callback(symbol.c_str(), take, &text) == 0;
  return is_mangled ? text : symbol;
} catch (const std::length_error&) {
  return symbol;
}

}  // namespace kjit
