#include "actions/entry_builder.h"

namespace kjit::actions {

cache::Entry build_entry(Action& action, Result result, std::chrono::microseconds time,
                         Blobs& blobs) {
  Inputs inputs = action.inputs();
  blobs.merge(inputs.texts);
  blobs.merge(result.dependency_texts);
  cache::Entry entry{
      .key = action.key,
      .target = std::move(inputs.target),
      .recipe = std::move(inputs.recipe),
      .metadata = std::move(result.metadata),
      .log = std::move(result.log),
      .created = cache::now_in_microseconds(),
      .compile_microseconds = static_cast<std::uint64_t>(result.time.value_or(time).count())};
  if (const Tool* tool = action.tool()) {
    entry.toolchain = tool->identity;
    entry.compiler = tool->name;
  }

  std::vector<Dependency> in_toolchain;
  for (Dependency& dependency : result.dependencies) {
    (dependency.root == Root::toolchain ? in_toolchain : entry.dependencies)
        .push_back(std::move(dependency));
  }
  if (!in_toolchain.empty()) {
    entry.toolchain_dependencies = add_blob(blobs, make_bytes(encode(in_toolchain)));
  }

  const bool has_names = result.outputs.size() != 1 || !result.outputs[0].name.empty();
  if (has_names) entry.metadata.format = Format::outputs;
  // The remote tier goes by the format, also when an entry is pushed later.
  if (action.policy.yields_source) entry.metadata.format = Format::source;
  const Bytes code = has_names ? make_bytes(pack(result.outputs)) : result.outputs[0].bytes;
  entry.code = add_blob(blobs, code);
  entry.code_size = code->size();
  return entry;
}

}  // namespace kjit::actions
