#include "engine/generated.h"

#include "base/limits.h"
#include "core/architecture.h"

namespace kjit::engine {
namespace {

/// The text is the same whatever is installed.
ToolchainPtr generator_toolchain() {
  return std::make_shared<const frontends::Toolchain>(
      frontends::Toolchain{.name = "generator", .identity = hash("generator")});
}

Request request_for(std::string_view name, std::string_view version) {
  if (name.empty() || name.size() > limits::entry_name_bytes) {
    throw InvalidArgument("generated: the name is empty, or past the limit of 64 KiB");
  }
  TemplateData data{.stage = Stage::generation,
                    .entry = std::string(name),
                    .options = {.name = "generated", .language = Language::cuda}};
  return {seal(std::move(data)), Specialization().define("version", version), any_target()};
}

/// `check` throws for a text that is not worth keeping.
Binary text_of(Pipeline& pipeline, const Request& request,
               const std::function<std::string()>& generate, const auto& check) {
  const Query query(request, generator_toolchain());
  Counter miss = nullptr;
  if (auto hit = pipeline.find(query, miss)) return std::move(*hit);
  const auto claim = pipeline.claims.acquire(query, {});
  if (auto hit = pipeline.find(query, miss)) return std::move(*hit);

  const auto start = os::Clock::now();
  std::string text = generate();
  const auto time = std::chrono::duration_cast<std::chrono::microseconds>(os::Clock::now() - start);
  check(text);
  return pipeline.keep(query, Format::source, std::move(text), time, {});
}

}  // namespace

Template generated(Pipeline& pipeline, std::string_view name, std::string_view version,
                   const std::function<std::string()>& generate, std::string_view entry,
                   TemplateOptions options) {
  // A large source takes long to normalize and hash, so the template is kept too.
  const Digest key = Hasher("generated")
                         .add("name", name)
                         .add("version", version)
                         .add("the rest", data_of(Template("", entry, options)).identity)
                         .finish();
  if (auto known = pipeline.memory.find(key)) {
    return Access::make<Template>(std::static_pointer_cast<const TemplateData>(std::move(known)));
  }

  if (!generate) throw InvalidArgument("generated: there is no generator");
  const std::uint64_t epoch = pipeline.memory.epoch();
  const auto with = [&](std::string_view text) { return Template(text, entry, options); };
  Template made = with(text_of(pipeline, request_for(name, version), generate, with).code());
  pipeline.memory.insert(key, Access::data(made), epoch);
  return made;
}

}  // namespace kjit::engine
