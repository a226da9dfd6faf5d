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
  for (std::size_t at = text.find(name); at != text.npos; at = text.find(name, at)) {
    const std::size_t start = text.find_last_of("\r\n", at) + 1;
    at = text.find_first_of("\r\n", at);
    const std::string_view line = trim(text.substr(start, at - start));
    if (!line.starts_with("//") && contains_word(line, name)) return true;
  }
  return false;
}

}  // namespace kjit
