// Copies the source of a kernel that was built for debugging to where its line information points.
#pragma once

#include <string>

#include "cache/local_cache.h"
#include "core/template_data.h"

namespace kjit::producers {

/// Empty if there is no usable cache.
std::string debug_sources_dir(cache::LocalCache& local, const Key& key);

/// Writes the source and the user's headers. A fault costs a warning.
void write_debug_sources(cache::LocalCache& local, const Log& log, const Template& source,
                         const StoredResult& result);

}  // namespace kjit::producers
