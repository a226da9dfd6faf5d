// The producer for work that runs in the host's own process, such as generating source or tuning.
#pragma once

#include <functional>

#include "actions/recipe_action.h"

namespace kjit::producers {

class HostCallback : public actions::RecipeAction {
 public:
  /// `callback` runs on the caller's thread, under no mutex. What it throws reaches only that
  /// caller, and the next of those who waited calls its own.
  HostCallback(const actions::Policy& of_kind, std::string name, actions::Inputs inputs,
               std::function<actions::Result()> callback, Digest scope = {})
      : RecipeAction(of_kind, std::move(name), std::move(inputs), scope),
        callback_(std::move(callback)) {}

  /// The result is the same whatever is installed.
  const Tool* tool() override {
    static const Tool* const host = new Tool("generator", hash("generator"));
    return host;
  }

  actions::Result produce(const actions::RequestContext&) override { return callback_(); }

 private:
  std::function<actions::Result()> callback_;
};

}  // namespace kjit::producers
