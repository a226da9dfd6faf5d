// A cache's figures in Prometheus's text format.
#pragma once

#include <kjit/cache.h>

#include <string>

namespace kcache {

std::string as_prometheus(const kjit::Cache& cache, const kjit::Config& config);

}  // namespace kcache
