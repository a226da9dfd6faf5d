#include "core/source_text.h"

#include <kjit/error.h>

#include <algorithm>
#include <bit>

#include "base/limits.h"
#include "base/text.h"

namespace kjit {
namespace {

/// The length of the UTF-8 sequence that starts `text`, or 0 if none does.
std::size_t utf8_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (lead < 0xc2 || lead > 0xf4 || length > text.size()) return 0;
  const auto continues = [](unsigned char c) { return (c & 0xc0) == 0x80; };
  return std::ranges::all_of(text.substr(1, length - 1), continues) ? length : 0;
}

bool looks_like_utf16(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return true;
  if (bytes.size() < 8) return false;
  const auto is_zero = [&](std::size_t i) { return bytes[i] == '\0'; };
  for (std::size_t i = 0; i < 7; ++i) {
    if (is_zero(i) == is_zero(i + 1)) return false;
  }
  return true;
}

void check_size(std::string_view bytes, std::string_view name) {
  if (bytes.size() <= limits::source_bytes) return;
  throw InvalidArgument(concat(in_quotes(name), " is past the limit of 64 MiB for a source file"));
}

void refuse_unless_text(std::string_view bytes, std::string_view name) {
  if (looks_like_utf16(bytes)) {
    throw InvalidArgument(concat(in_quotes(name), " is UTF-16 text; save it as UTF-8"));
  }
  if (const std::size_t at = bytes.find('\0'); at != bytes.npos) {
    throw InvalidArgument(
        concat(in_quotes(name), " is a binary file, not source text: byte ", at, " is zero"));
  }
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
  refuse_unless_text(bytes, name);
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);

  std::string text;
  text.reserve(bytes.size() + 1);
  while (true) {
    const auto* const special =
        std::ranges::find_if(bytes, [](unsigned char c) { return c == '\r' || c >= 0x80; });
    text.append(bytes.begin(), special);
    bytes = {special, bytes.end()};
    if (bytes.empty()) break;

    const auto byte = static_cast<unsigned char>(bytes[0]);
    const std::size_t length = utf8_length(bytes);
    if (length > 0) {
      text += bytes.substr(0, length);
    } else if (byte != '\r') {
      text += {static_cast<char>(0xc0 | byte >> 6), static_cast<char>(0x80 | (byte & 0x3f))};
    } else if (!bytes.starts_with("\r\n")) {
      text += '\n';
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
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
