// The base of an action whose inputs are cheap enough to list before each look-up.
#pragma once

#include "actions/action.h"

namespace kjit::actions {

class RecipeAction : public Action {
 public:
  /// `roots` are the folders of its input files. Actions that have one key share a result in memory
  /// only if they have the same roots and the same `scope`.
  RecipeAction(const Policy& of_kind, std::string name, Inputs inputs, Digest scope = {},
               UserRoots roots = {})
      : RecipeAction(of_kind, key_of(inputs.recipe, inputs.target), scope, roots) {
    name_ = std::move(name);
    inputs_ = std::move(inputs);
    roots_ = std::move(roots);
    inputs_.recipe.include_dirs = static_cast<std::uint32_t>(roots_.include_dirs.size());
  }

  std::string name() const override { return name_; }
  Inputs inputs() const override { return inputs_; }
  const UserRoots& roots() const override { return roots_; }

 private:
  RecipeAction(const Policy& of_kind, Key stored_under, Digest scope, const UserRoots& roots)
      : Action(of_kind, stored_under,
               Hasher("action")
                   .add("key", stored_under)
                   .add("scope", scope)
                   .add("roots", encode(roots))
                   .finish()) {}

  std::string name_;
  Inputs inputs_;
  UserRoots roots_;
};

}  // namespace kjit::actions
