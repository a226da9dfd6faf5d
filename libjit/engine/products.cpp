#include "engine/products.h"

#include "base/text.h"
#include "core/specialization_text.h"
#include "frontends/own_names.h"
#include "os/files.h"
#include "os/folders.h"

namespace kjit::engine {
namespace {

Digest add_blob(cache::Blobs& blobs, std::string bytes) {
  const Digest digest = hash(bytes);
  blobs.emplace(digest, std::make_shared<const std::string>(std::move(bytes)));
  return digest;
}

/// Whether a path stays inside the folder that it starts from.
bool stays_inside(std::string_view path) {
  int depth = 0;
  for (const std::string_view step : split(path, '/')) {
    if (step == ".." && --depth < 0) return false;
    if (step != ".." && step != "." && !step.empty()) ++depth;
  }
  return true;
}

}  // namespace

Products products_of(std::span<const Query* const> queries, const frontends::Job& job,
                     frontends::Reply reply, std::chrono::microseconds time) {
  Products products;
  const Query& first = *queries.front();
  cache::Entry common{
      .target = first.request.target.str(),
      .toolchain = first.toolchain->identity,
      .compiler = first.toolchain->name,
      .log = frontends::portable_log(job, reply),
      .created = cache::now_in_microseconds(),
      .compile_microseconds = static_cast<std::uint64_t>(time.count()) / queries.size()};
  std::vector<Dependency> toolchains;
  for (Dependency& dependency : reply.dependencies) {
    (dependency.root == Root::toolchain ? toolchains : common.dependencies)
        .push_back(std::move(dependency));
  }
  const auto names_version = [&](const std::string& kernel) {
    return contains(kernel, frontends::release_macro);
  };
  if (job.release != 0 && (uses_name(first.request, reply, frontends::release_macro) ||
                           std::ranges::any_of(job.kernels, names_version))) {
    toolchains.push_back(release_dependency(job.release));
  }
  const bool keeps_aliases = may_have_own_names(first.request, reply);
  if (!toolchains.empty()) {
    common.toolchain_dependencies = add_blob(products.blobs, encode(toolchains));
  }
  for (HeaderText& header : reply.headers) add_blob(products.blobs, std::move(header.text));
  cache::add_texts(first.request, products.blobs);

  const std::vector<KernelInfo> kernels = reply.interface.kernels;
  if (reply.separate.empty()) {
    common.code = add_blob(products.blobs, std::move(reply.code));
    common.interface = std::move(reply.interface);
    if (job.is_batch) common.interface.kernels.clear();
  }
  for (std::size_t i = 0; i < queries.size(); ++i) {
    cache::Entry& entry = products.entries.emplace_back(common);
    entry.key = queries[i]->key;
    entry.recipe = cache::recipe_of(queries[i]->request);
    if (!keeps_aliases) entry.recipe.specialization = with_dtype_names(entry.recipe.specialization);
    if (!reply.separate.empty()) {
      entry.code = add_blob(products.blobs, std::move(reply.separate.at(i).code));
      entry.interface = std::move(reply.separate[i].interface);
    } else if (job.is_batch) {
      entry.interface.kernels = {kernels.at(i)};
    }
    entry.code_size = products.blobs.at(entry.code)->size();
  }
  return products;
}

void write_sources(const std::string& dir, const cache::Entry& entry,
                   const cache::ReadBlob& read_blob) {
  const auto write = [&](const std::string& folder, const std::string& name, Digest content) {
    const std::string relative = concat(folder, '/', name);
    const Bytes text = stays_inside(relative) ? read_blob(content) : nullptr;
    const std::string path = concat(dir, '/', relative);
    if (!text || os::read_file(path) == *text) return;
    os::make_dirs(os::parent_dir(path));
    os::replace_file(path, *text);
  };
  const std::string source = frontends::mounted_name(Root::source);
  write(source, entry.recipe.file, entry.recipe.source);
  for (const auto& [name, content] : entry.recipe.headers) {
    for (const std::string& folder : {source, std::string("memory")}) write(folder, name, content);
  }
  for (const auto& [root, path, content] : entry.dependencies) {
    if (content && root != Root::absolute) write(frontends::mounted_name(root), path, *content);
  }
}

}  // namespace kjit::engine
