#include "replay.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "output.h"
#include "prewarm/interface/array_kernels.h"

namespace kcache {
namespace {

bool can_build(kjit::Language language, const kjit::Target& target) {
  if (language == kjit::Language::opencl) return target.backend() == kjit::Backend::opencl;
  return language == kjit::Language::cuda || target.str().starts_with("sm_");
}

/// Equal for recipes that differ only in the target or compiler that they were built with.
std::size_t fingerprint(const kjit::EntrySummary& entry, const kjit::EntryDetails& details) {
  const kjit::Template& source = details.binary.recipe()->source;
  std::vector<std::string> parts = source.options().options;
  parts.insert(parts.end(), {source.source(), entry.file, entry.entry, entry.specialization,
                             std::to_string(source.options().debug),
                             std::to_string(source.options().standard_headers)});
  for (const auto& [name, text] : source.options().headers) parts.insert(parts.end(), {name, text});
  for (const auto& [root, path, content] : details.dependencies) {
    if (content && root != "toolchain") parts.insert(parts.end(), {root, path, content->str()});
  }
  return std::hash<std::string>{}(joined(parts, "\x1f"));
}

}  // namespace

Replay::Replay(const std::string& path, const std::vector<kjit::Target>& targets)
    : cache_(kjit::Cache::open(path)) {
  std::set<std::pair<std::size_t, std::string>> seen;
  std::size_t without_source = 0;
  std::size_t skipped = 0;
  cache_.list({}, [&](const kjit::EntrySummary& entry) {
    const kjit::EntryDetails details = cache_.details(entry);
    const kjit::Request* recipe = details.binary.recipe();
    if (recipe == nullptr) {
      without_source += details.binary.format() >= kjit::Format::device_binary ? 0U : 1U;
      return;
    }
    for (const kjit::Target& target : targets.empty() ? std::vector{recipe->target} : targets) {
      if (!can_build(recipe->source.options().language.value(), target)) {
        ++skipped;
      } else if (seen.emplace(fingerprint(entry, details), target.str()).second) {
        add(entry, *recipe, target);
      }
    }
  });

  if (items_.empty() && without_source > 0) {
    throw kjit::Error("'" + path + "' holds no source to compile; export it without --no-source");
  }
  if (without_source + skipped > 0) {
    warn("skipping " + format_count(without_source + skipped, "recipe", "recipes") +
         " with no source, or in a language that the target doesn't take");
  }
  std::ranges::stable_sort(items_, {}, [](const Item& item) {
    return std::tie(item.target.str(), item.entry.file, item.entry.entry);
  });
}

void Replay::add(const kjit::EntrySummary& entry, const kjit::Request& recipe,
                 const kjit::Target& target) try {
  const std::vector<kjit::Request> variants = kjit::runtime::retarget(recipe, target);
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const bool is_repeat =
        kjit::runtime::is_array_kernel(recipe) &&
        !array_kernels_.insert(std::hash<std::string>{}(kjit::runtime::identity_of(variants[i])))
             .second;
    if (!is_repeat) items_.push_back({entry, target, i});
  }
} catch (const kjit::InvalidArgument& error) {
  const std::string request = kjit::Request{recipe.source, recipe.specialization, target}.str();
  refusals.push_back({request, "can't build " + request + ": " + error.what()});
}

kjit::Request Replay::at(std::size_t index) const {
  const kjit::Binary binary = cache_.details(items_[index].entry).binary;
  if (binary.recipe() == nullptr) {
    throw kjit::Error("the cache changed while it was being replayed");
  }
  return kjit::runtime::retarget(*binary.recipe(), items_[index].target).at(items_[index].variant);
}

}  // namespace kcache
