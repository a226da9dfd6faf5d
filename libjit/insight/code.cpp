#include "insight/code.h"

#include <algorithm>

#include "cache/cache_data.h"
#include "core/access.h"
#include "formats/inspect.h"
#include "frontends/verbatim_outputs.h"

namespace kjit::insight {

std::string code_of(const cache::Entry& entry, const Bytes& stored) {
  const StoredResult result = to_result(entry, stored, Origin::disk);
  if (entry.metadata.format != Format::outputs || !result.is_readable()) return *stored;
  auto outputs = result.outputs();
  for (const std::string_view wanted : frontends::outputs::code) {
    for (auto& [name, bytes] : outputs) {
      if (name == wanted && !bytes.empty()) return std::move(bytes);
    }
  }
  for (auto& [name, bytes] : outputs) {
    if (outputs.size() == 1 || name.ends_with(".cubin") || name.ends_with(".hsaco")) {
      return std::move(bytes);
    }
  }
  return "";
}

std::vector<Kernel> kernels_of(const cache::Entry& entry, std::string_view code) {
  formats::Contents contents;
  try {
    if (code.starts_with("\177ELF")) contents = formats::read_binary(code);
  } catch (const Malformed&) {
    contents = {};  // Such as an object for the host.
  }
  const bool has_own_list = entry.metadata.format != Format::outputs;
  const auto& infos = (has_own_list ? entry.metadata : contents.metadata).kernels;
  std::vector<Kernel> kernels;
  kernels.reserve(infos.size());
  for (const KernelInfo& info : infos)
    kernels.push_back({info, contents.spills[info.lowered_name]});
  return kernels;
}

Contents contents_of(const Cache& cache, const EntrySummary& summary) {
  Contents contents;
  Access::data(cache)->read([&](cache::Store& store) {
    const auto entry = store.entry(summary.key, summary.id);
    const Bytes stored = entry ? store.blob(entry->code) : nullptr;
    if (!entry || !stored) {
      throw CacheError(concat("the entry ", summary.key.str(), " is damaged or gone"));
    }
    if (const Bytes source = store.blob(entry->recipe.source)) contents.source = *source;
    contents.options = entry->recipe.options;
    contents.code = code_of(*entry, stored);
    contents.kernels = kernels_of(*entry, contents.code);
  });
  return contents;
}

}  // namespace kjit::insight
