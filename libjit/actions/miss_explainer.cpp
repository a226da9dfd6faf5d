#include "actions/miss_explainer.h"

#include <algorithm>
#include <map>
#include <set>

#include "actions/dependency_checker.h"
#include "base/text.h"
#include "core/architecture.h"
#include "core/specialization_text.h"

namespace kjit::actions {
namespace {

class Sentences {
 public:
  void say(const auto&... parts) { list.push_back(concat(parts...)); }

  void compare(std::string_view what, std::string_view now, std::string_view stored) {
    const auto shown = [](std::string_view text) {
      return text.empty() ? "nothing" : in_quotes(text);
    };
    if (now != stored) say(what, " is ", shown(now), "; the stored entry has ", shown(stored));
  }

  /// Calls `differs` for each name whose value is not the same in both.
  template <class Value>
  static void compare_named(const std::vector<std::pair<std::string, Value>>& now,
                            const std::vector<std::pair<std::string, Value>>& stored,
                            const auto& differs) {
    std::map<std::string, std::pair<std::optional<Value>, std::optional<Value>>> both;
    for (const auto& [name, value] : now) both[name].first = value;
    for (const auto& [name, value] : stored) both[name].second = value;
    for (const auto& [name, values] : both) {
      if (values.first != values.second) differs(name, values.first, values.second);
    }
  }

  std::vector<std::string> list;
};

void compare_source(Sentences& out, const Bytes& now, const Bytes& stored) {
  if (!now || !stored) return out.say("the source differs");
  const auto ours = split(*now, '\n');
  const auto theirs = split(*stored, '\n');
  const auto [here, there] = std::ranges::mismatch(ours, theirs);
  out.compare(concat("source line ", here - ours.begin() + 1), here != ours.end() ? *here : "",
              there != theirs.end() ? *there : "");
  if (here == ours.end() || there == theirs.end()) out.say("the source has another length");
}

void compare_specialization(Sentences& out, const Specialization& now,
                            const Specialization& stored) {
  std::vector<std::string> ours = now.arguments();
  std::vector<std::string> theirs = stored.arguments();
  ours.resize(std::max(ours.size(), theirs.size()));
  theirs.resize(ours.size());
  for (std::size_t i = 0; i < ours.size(); ++i) {
    out.compare(concat("template argument ", i + 1), ours[i], theirs[i]);
  }
  Sentences::compare_named(
      now.defines(), stored.defines(), [&](const auto& name, const auto& a, const auto& b) {
        out.compare("define " + name, a.value_or("not set"), b.value_or("not set"));
      });
}

void compare_options(Sentences& out, const std::vector<std::string>& now,
                     const std::vector<std::string>& stored) {
  if (now == stored) return;
  const std::set ours(now.begin(), now.end());
  const std::set theirs(stored.begin(), stored.end());
  if (ours == theirs) out.say("the options are in another order");
  for (const std::string& option : ours) {
    if (!theirs.contains(option)) out.say("option ", in_quotes(option), " is new");
  }
  for (const std::string& option : theirs) {
    if (!ours.contains(option)) out.say("option ", in_quotes(option), " is no longer given");
  }
}

void compare_recipe(Sentences& out, const Inputs& inputs, const Recipe& stored,
                    const std::function<Bytes(Digest)>& read_blob) {
  const Recipe& now = inputs.recipe;
  const auto on_off = [](bool value) { return value ? "on" : "off"; };
  out.compare("the file name", now.file, stored.file);
  out.compare("the language", name_of(now.language), name_of(stored.language));
  out.compare("the entry", now.entry + join(now.names), stored.entry + join(stored.names));
  out.compare("the debug setting", on_off(now.debug), on_off(stored.debug));
  out.compare("the standard headers setting", on_off(now.standard_headers),
              on_off(stored.standard_headers));
  out.compare("the number of include folders", concat(now.include_dirs),
              concat(stored.include_dirs));
  if (now.source != stored.source) {
    const auto text = inputs.texts.find(now.source);
    compare_source(out, text != inputs.texts.end() ? text->second : nullptr,
                   read_blob(stored.source));
  }
  compare_specialization(out, Specialization::parse(with_dtype_names(now.specialization)),
                         Specialization::parse(with_dtype_names(stored.specialization)));
  compare_options(out, now.options, stored.options);
  Sentences::compare_named(now.headers, stored.headers, [&](const auto& name, auto, auto) {
    out.say("the in-memory header ", in_quotes(name), " differs");
  });
}

void compare_headers(Sentences& out, const std::vector<Dependency>& stored, Action& action) {
  const UserRoots& roots = action.roots();
  const std::size_t said = out.list.size();
  for (const Dependency& now : DependencyChecker::changes(stored, roots, action.tool())) {
    if (now.root == Root::twins) {
      if (out.list.size() > said) continue;  // An edit says more.
      const auto path_of = [&](const Twin& twin) {
        return in_quotes(roots.folder(twin.root).value_or("") + twin.path);
      };
      out.say("which of the headers ", join(twins_in(now), ", ", path_of),
              " are one file has changed");
      continue;
    }
    const std::string name =
        concat(now.root == Root::toolchain ? "the compiler's header " : "header ",
               in_quotes(roots.folder(now.root).value_or("") + now.path));
    const bool was_absent =
        std::ranges::find(stored, Dependency{now.root, now.path, std::nullopt}) != stored.end();
    out.say(name, was_absent    ? " is new, and is found first"
                  : now.content ? " has changed"
                                : " is gone");
  }
}

void compare_tools(Sentences& out, const cache::Entry& entry, cache::Tier& tier, Action& action,
                   bool must_be_same) {
  const Tool* tool = action.tool();
  if (tool != nullptr && tool->identity == entry.toolchain) {
    if (const Bytes list =
            entry.toolchain_dependencies ? tier.blob(*entry.toolchain_dependencies) : nullptr) {
      compare_headers(out, decode<std::vector<Dependency>>(*list), action);
    }
  } else if (tool != nullptr && must_be_same) {
    out.say("the compiler is ", tool->name, "; the stored entry is from ",
            tool->name == entry.compiler ? "another build of it, or of kjit" : entry.compiler);
  }
}

bool is_same_vendor(const std::string& one, const std::string& other) {
  return stored_target(one).backend() == stored_target(other).backend();
}

}  // namespace

void NearestEntry::consider(const cache::Entry& entry,
                            const std::function<Bytes(Digest)>& read_blob,
                            const std::function<void(std::vector<std::string>&)>& add_more) {
  const ActionKind kind = inputs_.recipe.kind;
  if (entry.recipe.kind != kind) return;
  if (has_opaque_key(kind) && entry.recipe.source != inputs_.recipe.source) return;
  Sentences out;
  out.compare("the target", inputs_.target, entry.target);
  compare_recipe(out, inputs_, entry.recipe, read_blob);
  if (add_more) add_more(out.list);

  const bool is_vendors = is_same_vendor(inputs_.target, entry.target);
  const bool would_run = kind == ActionKind::compile && is_vendors &&
                         inputs_.target != entry.target && out.list.size() == 1 &&
                         can_run(stored_target(inputs_.target), stored_target(entry.target));
  const Distance distance{!is_vendors, out.list.size(), !would_run};
  if (out.list.empty() || (nearest_ && distance >= distance_)) return;
  if (would_run) out.list[0] += concat(", whose binary would run on ", inputs_.target);
  nearest_ = std::move(out.list);
  distance_ = distance;
}

void MissExplainer::compare(const cache::Entry& entry, cache::Tier& tier,
                            bool other_tool_may_serve) {
  const auto add_more = [&](std::vector<std::string>& reasons) {
    Sentences out{std::move(reasons)};
    compare_headers(out, entry.dependencies, action_);
    compare_tools(out, entry, tier, action_,
                  !other_tool_may_serve && is_same_vendor(entry.target, inputs().target));
    action_.explain(entry, out.list);
    reasons = std::move(out.list);
  };
  consider(entry, [&](Digest digest) { return tier.blob(digest); }, add_more);
}

}  // namespace kjit::actions
