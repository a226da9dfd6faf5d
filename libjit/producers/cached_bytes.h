// The producer of any bytes that the host builds, behind `Engine::cached` and the frameworks'
// caches.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "actions/action_cache.h"

namespace kjit::producers {

/// A result that has only one output gives it the empty name.
using NamedOutputs = std::map<std::string, std::string>;

/// All four are in the key.
struct BytesRequest {
  std::string_view name;
  std::string_view key;
  std::string_view owner = "cached";  ///< Listed in the place of a file.
  std::string_view target = "any";
};

struct BytesResult {
  NamedOutputs outputs;
  bool was_built = false;
  std::chrono::microseconds time{};  ///< What building took, now or when it was stored.
};

/// Finds them, or has `build` called once. Throws InvalidArgument, CompileForbidden, Cancelled, or
/// what `build` throws.
BytesResult cached_bytes(actions::ActionCache& cache, const BytesRequest& request,
                         const std::function<NamedOutputs()>& build);

/// For a host that only gets and puts, and may put another value under a key later.
std::optional<BytesResult> find_replaceable(actions::ActionCache& cache,
                                            const BytesRequest& request);
void store_replaceable(actions::ActionCache& cache, const BytesRequest& request,
                       NamedOutputs outputs, std::chrono::microseconds time);

}  // namespace kjit::producers
