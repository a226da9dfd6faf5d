#include "producers/generated_source.h"

#include "base/limits.h"
#include "core/architecture.h"
#include "core/template_data.h"
#include "producers/host_callback.h"

namespace kjit::producers {
namespace {

constexpr actions::Policy generation_policy{
    .other_tool_may_serve = true, .yields_source = true, .words = {.verb = "generate"}};

actions::Inputs inputs_of(std::string_view name, std::string_view version) {
  if (name.empty() || name.size() > limits::entry_name_bytes) {
    throw InvalidArgument("generated: the name is empty, or past the limit of 64 KiB");
  }
  actions::Inputs inputs{{.kind = ActionKind::generation,
                          .language = Language::cuda,
                          .file = "generated",
                          .entry = std::string(name),
                          .specialization = Specialization().define("version", version).str()},
                         any_target().str()};
  inputs.recipe.source = add_blob(inputs.texts, make_bytes(""));
  return inputs;
}

}  // namespace

Template generated(actions::ActionCache& cache, cache::MemoryTier& memory, std::string_view name,
                   std::string_view version, const std::function<std::string()>& generate,
                   std::string_view entry, const TemplateOptions& options) {
  const auto template_of = [&](std::string_view text) { return Template(text, entry, options); };
  // A large source takes long to normalize and hash, so the template is kept too.
  const Digest key = Hasher("generated")
                         .add("name", name)
                         .add("version", version)
                         .add("the rest", data_of(template_of("")).identity)
                         .finish();
  if (auto known = memory.find(key)) {
    return Access::make<Template>(std::static_pointer_cast<const TemplateData>(std::move(known)));
  }

  if (!generate) throw InvalidArgument("generated: there is no generator");
  const std::uint64_t epoch = memory.epoch();
  HostCallback action(generation_policy, std::string(name), inputs_of(name, version), [&] {
    const Bytes text = make_bytes(generate());
    template_of(*text);  // Throws for a text that is not worth keeping.
    return actions::Result{{{"", text}}, {.format = Format::source}};
  });
  Template made = template_of(*cache.get(action)->code);
  memory.insert(key, Access::data(made), epoch);
  return made;
}

}  // namespace kjit::producers
