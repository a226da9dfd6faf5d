#include "core/source_text.h"

#include <kjit/error.h>

#include <algorithm>
#include <locale>

#include "base/limits.h"
#include "base/text.h"

namespace kjit {
namespace {

/// How many of the first bytes are UTF-8.
std::size_t utf8_prefix(std::string_view bytes) {
  // Not the locale's, since the wheels run with C++ libraries whose locales lack it.
  struct Utf8 : std::codecvt<char32_t, char8_t, std::mbstate_t> {};
  const Utf8 utf8;
  const auto* const first = reinterpret_cast<const char8_t*>(bytes.data());
  std::mbstate_t state{};
  return static_cast<std::size_t>(utf8.length(state, first, first + bytes.size(), bytes.size()));
}

void check_size(std::string_view bytes, std::string_view name) {
  if (bytes.size() <= limits::source_bytes) return;
  throw InvalidArgument(concat(in_quotes(name), " is past the limit of 64 MiB for a source file"));
}

/// Of the comment, string or character that `text` starts with. 1 if there is none.
std::size_t comment_or_literal_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find_first_of("\r\n"), text.size());
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size()) + 2;
  if (text.starts_with("'\"'")) return 3;
  if (text.starts_with("'\\\"'")) return 4;
  if (!text.starts_with('"')) return 1;
  std::size_t end = 1;
  while (end < text.size() && !contains("\"\r\n", text.substr(end, 1)))
    end += text[end] == '\\' ? 2U : 1U;
  return end + 1;
}

}  // namespace

std::string normalize_source(std::string_view bytes, std::string_view name) {
  check_size(bytes, name);
  if (const std::size_t at = bytes.find('\0'); at != bytes.npos) {
    throw InvalidArgument(concat(in_quotes(name), " is UTF-16 text or a binary file (byte ", at,
                                 " is zero); save it as UTF-8"));
  }
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);

  std::string text;
  text.reserve(bytes.size() + 1);
  for (std::size_t valid = 0; (valid = utf8_prefix(bytes)) < bytes.size();) {
    const auto byte = static_cast<unsigned char>(bytes[valid]);
    text += bytes.substr(0, valid);
    text += {static_cast<char>(0xc0 | byte >> 6), static_cast<char>(0x80 | (byte & 0x3f))};
    bytes.remove_prefix(valid + 1);
  }
  text += bytes;
  if (contains(text, "\r")) text = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  if (!text.ends_with('\n')) text += '\n';
  check_size(text, name);  // It may have grown, and a worker will read it again.
  return text;
}

bool uses_name(std::string_view text, std::string_view name) {
  if (!contains_word(text, name)) return false;
  if (contains(text, "R\"")) return true;  // A raw string could hide where the others end.
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t start = std::min(text.find_first_of("/\"'", at), text.size());
    if (contains_word(text.substr(at, start - at), name)) return true;
    at = start + comment_or_literal_length(text.substr(start));
  }
  return false;
}

}  // namespace kjit
