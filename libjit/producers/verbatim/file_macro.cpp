#include "producers/verbatim/file_macro.h"

#include <algorithm>
#include <unordered_map>

#include "base/text.h"

namespace kjit::verbatim {
namespace {

using Definitions = std::unordered_multimap<std::string_view, std::string_view>;

/// Removes the next word from the text, and all before it. Empty at the end.
std::string_view take_word(std::string_view& text) {
  const auto start = std::ranges::find_if(text, is_word_character);
  const auto end = std::find_if_not(start, text.end(), is_word_character);
  text = {end, text.end()};
  return {start, end};
}

void add_definitions(std::string_view text, Definitions& definitions) {
  for (std::size_t at = text.find('#'); at != text.npos; at = text.find('#', at)) {
    std::size_t end = at;
    do {
      end = std::min(text.find('\n', end + 1), text.size());
    } while (end < text.size() && trim(text.substr(at, end - at)).ends_with('\\'));
    std::string_view line = text.substr(at, end - at);
    if (take_word(line) == "define") {
      const std::string_view name = take_word(line);
      definitions.emplace(name, line);
    }
    at = end;
  }
}

bool names_a_file(std::string_view word) {
  return word == "__FILE__" || word == "__FILE_NAME__" || word == "__BASE_FILE__" ||
         word == "__builtin_FILE" || word == "source_location";
}

}  // namespace

bool reaches_file_macro(const std::vector<std::string_view>& texts,
                        const std::vector<std::string_view>& headers) {
  Definitions definitions;
  for (const std::string_view header : headers) add_definitions(header, definitions);
  for (std::vector<std::string_view> pending = texts; !pending.empty();) {
    std::string_view text = pending.back();
    pending.pop_back();
    for (std::string_view word; !(word = take_word(text)).empty();) {
      if (names_a_file(word)) return true;
      const auto [first, last] = definitions.equal_range(word);
      for (auto one = first; one != last; ++one) pending.push_back(one->second);
      definitions.erase(first, last);
    }
  }
  return false;
}

bool computes_with_file_name(std::string_view header) {
  constexpr std::size_t reach = 200;
  constexpr std::string_view macro = "__FILE__";
  for (std::size_t at = header.find(macro); at != header.npos; at = header.find(macro, at + 1)) {
    const std::string_view around = header.substr(at - std::min(at, reach), 2 * reach);
    if (!contains(around, "__LINE__") && !contains(around, "BUILTIN_FILE")) return true;
  }
  return false;
}

}  // namespace kjit::verbatim
