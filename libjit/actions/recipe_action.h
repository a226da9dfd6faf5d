// The base of an action whose inputs are cheap enough to list before each look-up.
#pragma once

#include "actions/action.h"

namespace kjit::actions {

class RecipeAction : public Action {
 public:
  /// `scope` tells apart actions that have one key, and must not share a result in memory.
  RecipeAction(const Policy& of_kind, std::string name, Inputs inputs, Digest scope = {})
      : RecipeAction(of_kind, key_of(inputs.recipe, inputs.target), scope) {
    name_ = std::move(name);
    inputs_ = std::move(inputs);
  }

  std::string name() const override { return name_; }
  Inputs inputs() const override { return inputs_; }

 private:
  RecipeAction(const Policy& of_kind, Key stored_under, Digest scope)
      : Action(of_kind, stored_under,
               Hasher("action").add("key", stored_under).add("scope", scope).finish()) {}

  std::string name_;
  Inputs inputs_;
};

}  // namespace kjit::actions
