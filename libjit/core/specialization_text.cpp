#include "core/specialization_text.h"

#include <algorithm>

#include "base/text.h"
#include "core/dtypes.h"

namespace kjit {
namespace {

/// The position of the quote that closes the one at `open`.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  const char quote = text[open];
  for (std::size_t i = open + 1; i < text.size(); ++i) {
    if (text[i] == quote) return i;
    if (text[i] == '\\' && quote != '`') ++i;
  }
  return text.npos;
}

}  // namespace

std::optional<std::size_t> item_length(std::string_view text) {
  int brackets = 0;
  int angles = 0;  // Counted outside other brackets only, where `<` can't be a comparison.
  std::size_t i = 0;
  for (; i < text.size() && (text[i] != ',' || brackets > 0 || angles > 0); ++i) {
    const char c = text[i];
    if (c == '`' || c == '"' || (c == '\'' && (i == 0 || !is_digit(text[i - 1])))) {
      i = closing_quote(text, i);
      if (i == text.npos) return std::nullopt;
    } else if (c == '(' || c == '[' || c == '{') {
      ++brackets;
    } else if (c == ')' || c == ']' || c == '}') {
      if (--brackets < 0) return std::nullopt;
    } else if (brackets == 0 && text.substr(i).starts_with("<<")) {
      ++i;
    } else if (brackets == 0 && c == '<') {
      ++angles;
    } else if (brackets == 0 && c == '>') {
      if (--angles < 0) return std::nullopt;
    }
  }
  if (brackets != 0 || angles != 0) return std::nullopt;
  return i;
}

std::string_view define_name(std::string_view item) {
  const std::size_t equals = item.find('=');
  if (equals == item.npos || item.substr(equals).starts_with("==")) return {};
  const std::string_view name = trim(item.substr(0, equals));
  return is_identifier(name) ? name : std::string_view{};
}

std::optional<Shape> shape_from(std::string_view item) {
  const bool bracketed = item.starts_with('[') && item.ends_with(']');
  const bool crossed = !item.empty() && is_digit(item[0]) && item[0] != '0' && contains(item, "x");
  if (!bracketed && !crossed) return std::nullopt;
  if (bracketed) item = trim(item.substr(1, item.size() - 2));
  if (item.empty()) return Shape{};

  std::vector<std::int64_t> extents;
  for (const std::string_view piece : split(item, bracketed ? ',' : 'x')) {
    const auto extent = to_number<std::int64_t>(trim(piece));
    if (!extent) return std::nullopt;
    extents.push_back(*extent);
  }
  return Shape(extents.data(), extents.size());
}

std::vector<std::string_view> dtype_aliases_in(std::string_view text) {
  std::vector<std::string_view> aliases;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, item_length(text).value_or(text.size()));
    if (is_dtype_alias(item)) aliases.push_back(item);
    text.remove_prefix(std::min(text.size(), item.size() + 1));
  }
  return aliases;
}

std::string with_dtype_names(std::string_view text) {
  std::string named;
  const char* copied = text.data();
  for (const std::string_view alias : dtype_aliases_in(text)) {
    named.append(copied, alias.data()).append(name_of(dtype_like(alias).value()));
    copied = alias.data() + alias.size();
  }
  return named.append(copied, text.data() + text.size());
}

std::vector<std::string_view> nested_dtype_names(std::string_view argument) {
  std::vector<std::string_view> names;
  if (argument.starts_with('`')) return names;
  for (std::size_t at = 0; at < argument.size(); ++at) {
    const std::string_view rest = argument.substr(at);
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_word_character));
    const std::string_view before = trim(argument.substr(0, at));
    if (word != argument && word != "bool" && dtype_named(word) && !before.ends_with(':') &&
        !before.ends_with('.')) {
      names.push_back(word);
    }
    at += word.size();
  }
  return names;
}

std::string quote_value(std::string_view value) {
  return concat('`', replace_all(value, "`", "``"), '`');
}

std::optional<std::string> unquote_value(std::string_view value) {
  if (value.size() < 2 || !value.starts_with('`') || !value.ends_with('`')) return std::nullopt;
  return replace_all(value.substr(1, value.size() - 2), "``", "`");
}

}  // namespace kjit
