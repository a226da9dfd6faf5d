// The local cache's database, and the three things that an engine keeps in it.
#pragma once

#include "cache/local_database.h"
#include "cache/local_tier.h"
#include "cache/metadata_store.h"
#include "cache/statistics.h"

namespace kjit::cache {

struct LocalCache {
  LocalCache(const Config& config, const Log& log)
      : database(config, log), entries(config, database, statistics) {}

  LocalDatabase database;
  Statistics statistics{database};
  MetadataStore metadata{database};
  LocalTier entries;
};

}  // namespace kjit::cache
