#include "cache/entry.h"

#include <bit>

#include "base/hash.h"
#include "core/dtypes.h"
#include "core/specialization_text.h"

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

}  // namespace

void fields(auto& io, Is<Entry> auto& e) {
  io(e.key, e.target, e.recipe, e.toolchain, e.compiler, e.dependencies, e.toolchain_dependencies,
     e.code, e.code_size, e.metadata, e.log, e.created, e.compile_microseconds);
}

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
  for (const KernelInfo& kernel : entry.metadata.kernels) {
    if (!std::ranges::all_of(kernel.parameters, is_sound)) {
      throw Malformed("an entry has a parameter that no kernel could have");
    }
  }
  return entry;
}

StoredResult to_result(Entry entry, Bytes code, Origin origin) {
  return {.key = entry.key,
          .origin = origin,
          .code = std::move(code),
          .code_digest = entry.code,
          .metadata = std::move(entry.metadata),
          .log = std::move(entry.log),
          .compiler = std::move(entry.compiler),
          .toolchain = entry.toolchain,
          .dependencies = std::move(entry.dependencies),
          .toolchain_dependencies = entry.toolchain_dependencies};
}

}  // namespace kjit::cache
