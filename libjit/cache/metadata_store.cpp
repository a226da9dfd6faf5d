#include "cache/metadata_store.h"

namespace kjit::cache {
namespace {

constexpr std::size_t most_in_memory = 4096;

}  // namespace

std::optional<std::string> MetadataStore::get(Digest key) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = recent_.find(key); known != recent_.end()) return known->second;
  }
  std::optional<std::string> value;
  database_.read([&](Store& store) { value = store.metadata(key); });
  return value;
}

void MetadataStore::put(Digest key, std::string value) {
  const std::lock_guard lock(mutex_);
  database_.defer([&](LocalDatabase::Deferred& writes) { writes.metadata[key] = value; });
  if (recent_.size() >= most_in_memory) recent_.clear();
  recent_[key] = std::move(value);
}

}  // namespace kjit::cache
