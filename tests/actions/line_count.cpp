#include "actions/action_cache.h"
#include "actions/recipe_action.h"

namespace kjit::producers {
namespace {

constexpr actions::Policy count_policy{.words = {"count", "counting"}};

class LineCount final : public actions::RecipeAction {
 public:
  explicit LineCount(const std::string& text)
      : RecipeAction(count_policy, "the lines of a text",
                     {{.kind = ActionKind::generation, .source = hash(text)}, "any"}),
        text_(text) {}

  const Tool* tool() override { return &tool_; }

  actions::Result produce(const actions::RequestContext&) override {
    return {.outputs = {{"lines", make_bytes(concat(std::ranges::count(text_, '\n')))}}};
  }

 private:
  const std::string& text_;
  const Tool tool_{"line counter", hash("line counter 1")};
};

}  // namespace

std::string line_count(actions::ActionCache& cache, const std::string& text) {
  LineCount action(text);
  return cache.get(action)->output("lines");
}

}  // namespace kjit::producers
