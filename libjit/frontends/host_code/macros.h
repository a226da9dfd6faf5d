// What can be said of a unit's macros without expanding them.
#pragma once

#include <functional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frontends/host_code/tokens.h"

namespace kjit::frontends::host_code {

using Names = std::unordered_set<std::string_view>;
/// For each name, the names of those that use it.
using Users = std::unordered_map<std::string_view, std::vector<std::string_view>>;

/// Adds to `names` all that use one of them, directly or through others.
void add_users(Names& names, const Users& users);

/// Nothing says which of a macro's definitions is in force, so it has all of their bodies.
class Macros {
 public:
  /// Ignores a directive that is no `#define`.
  void add(const Token& directive);

  bool takes_arguments(std::string_view name) const { return with_arguments_.contains(name); }
  /// Empty if it is no macro.
  Tokens body(std::string_view name) const;
  const Users& users() const { return users_; }
  /// Those whose own body passes the test, or that of a macro which they use.
  Names where(const std::function<bool(Tokens)>& test) const;

 private:
  std::unordered_map<std::string_view, std::vector<Token>> bodies_;
  Names with_arguments_;
  Users users_;
};

}  // namespace kjit::frontends::host_code
