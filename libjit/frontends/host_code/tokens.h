// Splits C++ that has not been preprocessed into tokens.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace kjit::frontends::host_code {

struct Token {
  enum class Kind { identifier, literal, punctuation, directive };
  Kind kind;
  std::string_view text;  ///< A directive's is its whole line, with the `#`.

  bool is_identifier() const { return kind == Kind::identifier; }
  bool is_directive() const { return kind == Kind::directive; }
  /// 1 for an opening bracket, -1 for a closing one, and otherwise 0.
  int nesting() const;
  bool operator==(std::string_view other) const { return text == other; }
};
using Tokens = std::span<const Token>;

/// The tokens point into `text`. Of the punctuation, only `::`, `->` and `<<<` are longer than a
/// character.
///
/// Every branch of a conditional is there, but for those under `#if 0`. Where branches open or
/// close the same bracket, only the first keeps its punctuation, so that brackets still balance.
std::vector<Token> tokenize(std::string_view text);

/// What follows a directive's `#`.
std::vector<Token> tokens_of_directive(const Token& directive);

}  // namespace kjit::frontends::host_code
