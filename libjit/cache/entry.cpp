#include "cache/entry.h"

#include <bit>
#include <map>

#include "base/hash.h"
#include "base/text.h"
#include "core/dtypes.h"
#include "core/specialization_text.h"
#include "os/files.h"

namespace kjit::cache {
namespace {

/// Whether it holds what a launch takes for granted.
bool is_sound(const Parameter& parameter) {
  const auto& dtype = parameter.dtype;
  if (dtype && (*dtype < all_dtypes.front().dtype || *dtype > all_dtypes.back().dtype)) {
    return false;
  }
  if (!std::has_single_bit(parameter.pointee_alignment)) return false;
  return parameter.kind != Parameter::Kind::scalar || (dtype && size_of(*dtype) == parameter.size);
}

/// The files that an entry read, of which the same paths name one file as when it was built.
std::vector<HeaderText> frozen_files(const Entry& entry, const auto& text_of) {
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

}  // namespace

void fields(auto& io, Is<Recipe> auto& r) {
  io(r.stage, r.language, r.file, r.entry, r.names, r.specialization, r.options, r.standard_headers,
     r.debug, r.source, r.headers, r.include_dirs);
}

void fields(auto& io, Is<Entry> auto& e) {
  io(e.key, e.target, e.recipe, e.toolchain, e.compiler, e.dependencies, e.toolchain_dependencies,
     e.code, e.code_size, e.interface, e.log, e.created, e.compile_microseconds);
}

std::string Recipe::label() const { return names.empty() ? entry : join(names, "; "); }

// It starts like the key, so that a walk in the order of keys reads each table's pages in order.
std::int64_t Entry::id() const {
  constexpr std::uint64_t own_bits = 0xfffffff;
  Hasher build("entry");
  build.add("key", key)
      .add("toolchain", toolchain)
      .add("include folders", recipe.include_dirs)
      .add("dependencies", encode(dependencies))
      .add("toolchain's", encode(toolchain_dependencies));
  if (!dtype_aliases_in(recipe.specialization).empty())
    build.add("spelling", recipe.specialization);
  return static_cast<std::int64_t>((key.high & ~own_bits) | (build.finish().low & own_bits));
}

std::vector<Digest> Entry::binary_blobs() const {
  std::vector<Digest> digests{code};
  if (toolchain_dependencies) digests.push_back(*toolchain_dependencies);
  return digests;
}

std::vector<Digest> Entry::source_blobs() const {
  std::vector<Digest> digests{recipe.source};
  for (const auto& [name, text] : recipe.headers) digests.push_back(text);
  for (const Dependency& dependency : dependencies) {
    if (dependency.content) digests.push_back(*dependency.content);
  }
  return digests;
}

std::string to_record(const Entry& entry) {
  const std::string body = encode(entry);
  return encode(hash(body)) + body;
}

Entry from_record(std::string_view record) {
  const std::string_view body = record.substr(std::min(sizeof(Digest), record.size()));
  if (!record.starts_with(bytes_of(hash(body)))) throw Malformed("an entry fails its checksum");
  // The checksum finds damage, but doesn't say that kjit wrote the record.
  auto entry = decode<Entry>(body);
  for (const KernelInfo& kernel : entry.interface.kernels) {
    if (!std::ranges::all_of(kernel.parameters, is_sound)) {
      throw Malformed("an entry has a parameter that no kernel could have");
    }
  }
  return entry;
}

Recipe recipe_of(const Request& request) {
  const TemplateData& source = data_of(request.source);
  Recipe recipe{.stage = source.stage,
                .language = source.language(),
                .file = source.options.name,
                .entry = source.entry,
                .names = source.names,
                .specialization = request.specialization.str(),
                .options = source.options.options,
                .standard_headers = source.options.standard_headers,
                .debug = source.options.debug,
                .source = source.source_digest,
                .include_dirs = static_cast<std::uint32_t>(source.roots.include_dirs.size())};
  for (const auto& [name, text] : source.options.headers) {
    recipe.headers.emplace_back(name, hash(text));
  }
  return recipe;
}

void add_texts(const Request& request, Blobs& blobs) {
  const auto& source = Access::data(request.source);
  blobs.emplace(source->source_digest, Bytes(source, &source->source));
  for (const auto& [name, text] : source->options.headers) {
    blobs.emplace(hash(text), Bytes(source, &text));
  }
}

std::optional<Request> replay(const Entry& entry, const ReadBlob& read_blob) try {
  constexpr std::uint32_t most_include_dirs = 1 << 16;  // Each costs memory here.
  const Recipe& recipe = entry.recipe;
  if (recipe.stage != Stage::compile || recipe.include_dirs > most_include_dirs) {
    return std::nullopt;
  }
  bool is_whole = true;
  const auto text = [&](Digest digest) {
    const Bytes bytes = read_blob(digest);
    is_whole = is_whole && bytes;
    return bytes ? *bytes : "";
  };

  TemplateData data{.source = text(recipe.source),
                    .entry = recipe.entry,
                    .names = recipe.names,
                    .options = {.name = recipe.file,
                                .language = recipe.language,
                                .options = recipe.options,
                                .standard_headers = recipe.standard_headers,
                                .debug = recipe.debug}};
  for (const auto& [name, digest] : recipe.headers) data.options.headers[name] = text(digest);
  data.roots.include_dirs.resize(recipe.include_dirs);
  data.roots.frozen = frozen_files(entry, text);
  if (!is_whole) return std::nullopt;
  return Request{seal(std::move(data)), Specialization::parse(recipe.specialization),
                 Target::parse(entry.target)};
} catch (const InvalidArgument&) {
  return std::nullopt;
}

Binary to_binary(Entry entry, Bytes code, Origin origin, Target target,
                 std::optional<Request> recipe) {
  return seal(BinaryData{.key = entry.key,
                         .target = std::move(target),
                         .origin = origin,
                         .code = std::move(code),
                         .code_digest = entry.code,
                         .interface = std::move(entry.interface),
                         .log = std::move(entry.log),
                         .compiler = std::move(entry.compiler),
                         .recipe = std::move(recipe),
                         .toolchain = entry.toolchain,
                         .dependencies = std::move(entry.dependencies),
                         .toolchain_dependencies = entry.toolchain_dependencies});
}

}  // namespace kjit::cache
