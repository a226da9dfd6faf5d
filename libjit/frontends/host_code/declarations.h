// Splits a file into its declarations by their shape, with no knowledge of what any name means.
#pragma once

#include <string_view>
#include <vector>

#include "frontends/host_code/macros.h"

namespace kjit::frontends::host_code {

struct Declaration {
  enum class Kind {
    function,
    variable,
    type,   ///< Also any other name for something: an alias or a using-declaration.
    other,  ///< It declares no name that can be seen: a static assertion, a macro's call.
    malformed,
  };
  Kind kind = Kind::other;
  Tokens tokens;
  Tokens head;  ///< Up to its parameters, body or initializer.
  std::vector<std::string_view> names;
  bool has_body = false;
  bool is_qualified = false;  ///< As a member's definition outside its class is.
  std::vector<Declaration> members;
};

class Parser {
 public:
  explicit Parser(const Macros& macros);

  /// Those in namespaces and `extern "C"` blocks are listed with the rest.
  std::vector<Declaration> parse(Tokens file) const { return parse(file, 0); }

 private:
  class Reader;
  std::vector<Declaration> parse(Tokens scope, int depth) const;

  const Macros& macros_;
  /// Macros whose call is a declaration in itself, with no need of a semicolon.
  const Names complete_macros_;
  /// Those of them that open or close a scope.
  const Names scope_macros_;
};

}  // namespace kjit::frontends::host_code
