#include "cache/replay.h"

#include <map>

#include "core/template_data.h"
#include "os/files.h"

namespace kjit::cache {

std::vector<HeaderText> frozen_files(const Entry& entry,
                                     const std::function<std::string(Digest)>& text_of) {
  std::map<std::pair<Root, std::string>, std::string> recorded;
  for (const Dependency& dependency : entry.dependencies) {
    if (dependency.root != Root::twins) continue;
    for (const Twin& twin : twins_in(dependency)) recorded[{twin.root, twin.path}] = twin.file;
  }
  std::vector<HeaderText> files;
  for (const auto& [root, path, content] : entry.dependencies) {
    if (!content) continue;
    // Release 0.1 recorded no twins, so there the name decides. The new entry records this guess,
    // and serves only where it is right.
    const auto twin = recorded.find({root, path});
    files.push_back(
        {root, path, text_of(*content),
         content->str() + (twin != recorded.end() ? twin->second : os::file_name(path))});
  }
  return files;
}

TemplateData template_of(const Recipe& recipe, const std::function<std::string(Digest)>& text) {
  TemplateData data{.source = text(recipe.source),
                    .entry = recipe.entry,
                    .names = recipe.names,
                    .options = {.name = recipe.file,
                                .language = recipe.language,
                                .options = recipe.options,
                                .standard_headers = recipe.standard_headers,
                                .debug = recipe.debug}};
  for (const auto& [name, digest] : recipe.headers) data.options.headers[name] = text(digest);
  return data;
}

std::optional<Request> replay(const Entry& entry,
                              const std::function<Bytes(Digest)>& read_blob) try {
  constexpr std::uint32_t most_include_dirs = 1 << 16;  // Each costs memory here.
  const Recipe& recipe = entry.recipe;
  if (recipe.kind != ActionKind::compile || recipe.include_dirs > most_include_dirs) {
    return std::nullopt;
  }
  bool is_whole = true;
  const auto text = [&](Digest digest) {
    const Bytes bytes = read_blob(digest);
    is_whole = is_whole && bytes;
    return bytes ? *bytes : "";
  };

  TemplateData data = template_of(recipe, text);
  data.roots.include_dirs.resize(recipe.include_dirs);
  data.roots.frozen = frozen_files(entry, text);
  if (!is_whole) return std::nullopt;
  return Request{finalize(std::move(data)), Specialization::parse(recipe.specialization),
                 Target::parse(entry.target)};
} catch (const InvalidArgument&) {
  return std::nullopt;
}

}  // namespace kjit::cache
