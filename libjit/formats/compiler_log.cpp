#include "formats/compiler_log.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace kjit::formats {
namespace {

/// What an error has in quotes, of either kind.
std::vector<std::string_view> quoted_in(std::string_view error) {
  std::vector<std::string_view> quoted;
  error.remove_prefix(error.find("error: "));
  for (std::size_t open = 0; (open = error.find_first_of("\"'")) != error.npos;) {
    const std::size_t close = error.find(error[open], open + 1);
    if (close == error.npos) break;
    quoted.push_back(error.substr(open + 1, close - open - 1));
    error.remove_prefix(close + 1);
  }
  return quoted;
}

}  // namespace

std::vector<std::string_view> errors_in(std::string_view log) {
  std::vector<std::string_view> lines = split(log, '\n');
  // The lines of source that a log quotes are indented.
  std::erase_if(lines,
                [](auto line) { return line.starts_with(' ') || !contains(line, "error: "); });
  return lines;
}

std::string_view missing_header(std::string_view log) {
  for (const std::string_view error : errors_in(log)) {
    if (contains(error, "open source file") || contains(error, "file not found")) {
      if (const auto quoted = quoted_in(error); !quoted.empty()) return quoted[0];
    }
    if (constexpr std::string_view gcc = ": No such file or directory"; error.ends_with(gcc)) {
      const std::string_view start = error.substr(0, error.size() - gcc.size());
      return start.substr(start.rfind(": ") + 2);
    }
  }
  return {};
}

std::vector<std::string_view> undeclared_names(std::string_view log) {
  constexpr std::array signs{"undefined",   "undeclared",    "unknown type",        "no member",
                             "no template", "no type named", "no matching function"};
  std::vector<std::string_view> names;
  for (const std::string_view error : errors_in(log)) {
    if (std::ranges::none_of(signs, [&](const char* sign) { return contains(error, sign); }))
      continue;
    // NVRTC names the scope first, and clang last. clang may also suggest another name.
    const std::vector<std::string_view> quoted = quoted_in(error);
    if (quoted.empty()) continue;
    const std::string_view name = contains(error, "has no member") ? quoted.back() : quoted.front();
    if (is_identifier(name)) names.push_back(name);
  }
  return names;
}

}  // namespace kjit::formats
