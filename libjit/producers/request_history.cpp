#include "producers/request_history.h"

#include "cache/replay.h"
#include "core/template_data.h"

namespace kjit::producers {
namespace {

struct Description {
  Recipe recipe;
  UserRoots roots;
  std::string target;
};
void fields(auto& io, Is<Description> auto& d) { io(d.recipe, d.roots, d.target); }

}  // namespace

Digest history_id(const Request& request) {
  return memory_key(request.source, request.specialization, {});
}

std::string describe_for_history(const Request& request) {
  return encode(
      Description{recipe_of(request), data_of(request.source).roots, request.target.str()});
}

Target target_in(const std::string& description) {
  return Target::parse(decode<Description>(description).target);
}

Request RequestReader::read(const std::string& description) {
  auto [recipe, roots, target] = decode<Description>(description);
  const Specialization specialization =
      Specialization::parse(std::exchange(recipe.specialization, {}));
  const std::string identity = encode(std::pair(recipe, roots));
  if (!templates_.contains(identity)) {
    TemplateData data = cache::template_of(recipe, [&](Digest digest) {
      const Bytes text = texts_.blob(digest);
      return text ? *text : throw Error("its source is no longer stored");
    });
    data.options.include_dirs = roots.include_dirs;
    data.roots = std::move(roots);
    templates_.emplace(identity, finalize(std::move(data)));
  }
  return {templates_.at(identity), specialization, Target::parse(target)};
}

}  // namespace kjit::producers
