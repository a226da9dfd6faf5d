#include "operations/parameters.h"

#include <algorithm>

#include "core/errors.h"

namespace kjit::runtime {
namespace {

using Words = std::vector<std::string_view>;

bool starts_name(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_in_word(char c) { return starts_name(c) || (c >= '0' && c <= '9'); }

/// Words, and each other character alone, without comments.
Words tokens_of(std::string_view source) {
  Words tokens;
  for (std::size_t at = 0; (at = source.find_first_not_of(" \t\r\n", at)) != source.npos;) {
    if (const auto start = source.substr(at, 2); start == "//" || start == "/*") {
      const std::string_view close = start == "//" ? "\n" : "*/";
      at = std::min(source.find(close, at + 2), source.size()) + close.size();
      continue;
    }
    std::size_t end = at + 1;
    while (is_in_word(source[at]) && end < source.size() && is_in_word(source[end])) ++end;
    tokens.push_back(source.substr(at, end - at));
    at = end;
  }
  return tokens;
}

/// C lets an integer type's words come in any order.
std::optional<DType> c_integer(Words words) {
  const bool is_unsigned = std::erase(words, "unsigned") == 1;
  std::erase(words, "signed");
  std::erase(words, "int");
  if (words.empty()) return is_unsigned ? uint32 : int32;
  if (words == Words{"char"}) return is_unsigned ? uint8 : int8;
  if (words == Words{"short"}) return is_unsigned ? uint16 : int16;
  if (words == Words{"long"} || words == Words{"long", "long"}) return is_unsigned ? uint64 : int64;
  return std::nullopt;
}

DType type_of(Words words) {
  if (const auto integer = c_integer(words)) return *integer;
  // A namespace, such as `std::`, makes no difference.
  while (words.size() > 3 && words[1] == ":" && words[2] == ":") {
    words.erase(words.begin(), words.begin() + 3);
  }
  if (words == Words{"complex", "<", "float", ">"}) return complex64;
  if (words == Words{"complex", "<", "double", ">"}) return complex128;
  if (words == Words{"size_t"} || words == Words{"ulong"}) return uint64;
  if (words == Words{"ptrdiff_t"}) return int64;
  if (words == Words{"uint"}) return uint32;
  if (words == Words{"ushort"}) return uint16;
  if (words == Words{"uchar"}) return uint8;
  std::string name;
  for (const std::string_view word : words) name += text(name.empty() ? "" : " ", word);
  return parse_dtype(name);
}

Declared declared_by(Words words) {
  std::erase_if(words, [](auto word) {
    return word == "restrict" || word == "__restrict" || word == "__restrict__";
  });
  // `x[]` is `* x`.
  if (words.size() > 2 && words.back() == "]" && words.end()[-2] == "[") {
    words.resize(words.size() - 2);
    words.insert(words.end() - 1, "*");
  }
  if (words.size() < 2 || !starts_name(words.back()[0])) {
    throw InvalidArgument("it needs a type and a name");
  }
  const std::string name(words.back());
  words.pop_back();
  if (name == "i") throw InvalidArgument("the name i is the element's position");
  // A `const` after the star is the pointer's own.
  if (words.size() > 2 && words.back() == "const" && words.end()[-2] == "*") words.pop_back();
  const bool is_pointer = words.back() == "*";
  if (is_pointer) words.pop_back();
  const bool is_const = std::erase(words, "const") != 0;
  if (words.empty()) throw InvalidArgument("it needs a type and a name");
  return {name, type_of(std::move(words)), is_pointer, is_const};
}

}  // namespace

std::vector<Declared> parse_parameters(std::string_view operation, std::string_view list) {
  const Words tokens = tokens_of(list);
  std::vector<Declared> parameters;
  for (auto first = tokens.begin(); first != tokens.end();) {
    const auto end = std::find(first, tokens.end(), ",");
    try {
      Declared parameter = declared_by({first, end});
      if (std::ranges::count(parameters, parameter.name, &Declared::name) != 0) {
        throw InvalidArgument(text("the name ", parameter.name, " is taken"));
      }
      parameters.push_back(std::move(parameter));
    } catch (const InvalidArgument& error) {
      refuse(operation, "parameter ", parameters.size() + 1, ": ", error.what());
    }
    if (parameters.size() > max_parameters) {
      refuse(operation, "there are more than ", max_parameters, " parameters");
    }
    first = end == tokens.end() ? end : end + 1;
  }
  if (std::ranges::none_of(parameters, &Declared::is_pointer)) {
    refuse(operation, "at least one parameter must be a pointer");
  }
  return parameters;
}

}  // namespace kjit::runtime
