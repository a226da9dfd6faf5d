#include "expression.h"

#include <kjit/error.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "output.h"
#include "spelling.h"

namespace kcache {
namespace {

using Int = std::int64_t;
using Wide = __int128_t;
using Node = Expression::Node;

/// It also bounds the depth of the recursion.
constexpr std::size_t longest_text = 1000;

Wide divisor(Wide number) {
  if (number == 0) throw kjit::InvalidArgument("it divides by zero");
  return number;
}

struct Operation {
  std::string_view name;
  int precedence;
  Wide (*apply)(Wide, Wide);
};

// Longer spellings come before those that they start with.
constexpr auto operators = std::to_array<Operation>({
    {"||", 1, [](Wide a, Wide b) -> Wide { return a != 0 || b != 0; }},
    {"&&", 2, [](Wide a, Wide b) -> Wide { return a != 0 && b != 0; }},
    {"==", 3, [](Wide a, Wide b) -> Wide { return a == b; }},
    {"!=", 3, [](Wide a, Wide b) -> Wide { return a != b; }},
    {"<=", 4, [](Wide a, Wide b) -> Wide { return a <= b; }},
    {">=", 4, [](Wide a, Wide b) -> Wide { return a >= b; }},
    {"<", 4, [](Wide a, Wide b) -> Wide { return a < b; }},
    {">", 4, [](Wide a, Wide b) -> Wide { return a > b; }},
    {"+", 5, [](Wide a, Wide b) { return a + b; }},
    {"-", 5, [](Wide a, Wide b) { return a - b; }},
    {"*", 6, [](Wide a, Wide b) { return a * b; }},
    {"/", 6, [](Wide a, Wide b) { return a / divisor(b); }},
    {"%", 6, [](Wide a, Wide b) { return a % divisor(b); }},
});

constexpr auto functions = std::to_array<Operation>({
    {"min", 0, [](Wide a, Wide b) { return a < b ? a : b; }},
    {"max", 0, [](Wide a, Wide b) { return a < b ? b : a; }},
    {"ceil_div", 0, [](Wide a, Wide b) { return a / divisor(b) + (a % b * b > 0 ? 1 : 0); }},
});

Node constant(Int number) {
  return [number](const kjit::Variant&) { return number; };
}

Node combined(const Operation& operation, Node left, Node right) {
  return [&operation, left = std::move(left), right = std::move(right)](const auto& variables) {
    const Int first = left(variables);
    if (operation.name == (first != 0 ? "||" : "&&")) return Int{first != 0};
    const Wide result = operation.apply(first, right(variables));
    if (result < INT64_MIN || result > INT64_MAX) throw kjit::InvalidArgument("it overflows");
    return static_cast<Int>(result);
  };
}

class Parser {
 public:
  Parser(std::string_view text, const std::vector<std::string>& names)
      : rest_(text), names_(names) {}

  Node whole() {
    Node node = binary(1);
    if (!rest_.empty()) fail("an operator");
    return node;
  }

 private:
  [[noreturn]] void fail(const std::string& expected) const {
    throw kjit::InvalidArgument("expected " + expected + " at " +
                                (rest_.empty() ? "its end" : "'" + std::string(rest_) + "'"));
  }
  bool starts_with(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(token);
  }
  bool take(std::string_view token) {
    if (!starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  Node closed_by(const std::string& token) {
    Node node = binary(1);
    if (!take(token)) fail("'" + token + "'");
    return node;
  }

  Node binary(int least_precedence) {
    for (Node left = operand();;) {
      const auto* next =
          std::ranges::find_if(operators, [&](auto& o) { return starts_with(o.name); });
      if (next == operators.end() || next->precedence < least_precedence) return left;
      take(next->name);
      left = combined(*next, std::move(left), binary(next->precedence + 1));
    }
  }

  Node operand() {
    const auto named = [](std::string_view name) -> const Operation& {
      return *std::ranges::find(operators, name, &Operation::name);
    };
    if (take("(")) return closed_by(")");
    if (take("-")) return combined(named("-"), constant(0), operand());
    if (take("!")) return combined(named("=="), constant(0), operand());

    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    const std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_word));
    if (word.empty()) fail("a number or a name");
    take(word);
    if (std::isdigit(static_cast<unsigned char>(word[0])) != 0) return number(word);
    return take("(") ? call(word) : variable(word);
  }

  static Node number(std::string_view word) {
    Int value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error == std::errc{} && end == word.end()) return constant(value);
    throw kjit::InvalidArgument("'" + std::string(word) + "' is not a 64-bit decimal integer");
  }

  Node call(const std::string& name) {
    const auto* function = std::ranges::find(functions, name, &Operation::name);
    if (function == functions.end()) {
      throw kjit::InvalidArgument("unknown function '" + name + "'; valid: min, max, ceil_div");
    }
    Node first = closed_by(",");
    return combined(*function, std::move(first), closed_by(")"));
  }

  Node variable(const std::string& name) const {
    if (name == "true" || name == "false") return constant(name == "true" ? 1 : 0);
    if (std::ranges::count(names_, name) == 0) {
      const std::string hint = suggestion(name, names_);
      throw kjit::InvalidArgument("unknown name '" + name + "'" +
                                  (hint.empty() ? "; valid here: " + joined(names_) : hint));
    }
    return [name](const kjit::Variant& variables) { return variables[name]; };
  }

  std::string_view rest_;
  const std::vector<std::string>& names_;
};

}  // namespace

Expression::Expression(const std::string& text, const std::vector<std::string>& names,
                       std::string where)
    : where_(std::move(where)) {
  if (text.size() > longest_text) {
    throw kjit::InvalidArgument(where_ + "an expression is past the limit of 1,000 characters");
  }
  where_ += "in '" + text + "', ";
  try {
    root_ = Parser(text, names).whole();
  } catch (const kjit::InvalidArgument& error) {
    throw kjit::InvalidArgument(where_ + error.what());
  }
}

Int Expression::operator()(const kjit::Variant& variables) const try {
  return root_(variables);
} catch (const kjit::InvalidArgument& error) {
  throw kjit::InvalidArgument(where_ + error.what() + ", with " + variables.str());
}

}  // namespace kcache
