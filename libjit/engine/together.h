#pragma once

#include <functional>
#include <vector>

#include "engine/pipeline.h"

namespace kjit::engine {

struct Member {
  const Request& request;
  std::function<void(Binary, bool compiled)> deliver;
};

/// Delivers those that any tier has, whatever their templates.
void deliver_cached(Pipeline& pipeline, const std::vector<Member>& members);

/// Serves requests that differ only in template arguments: finds those that are cached, and
/// compiles the others as one program. Any that it doesn't deliver are left for the caller, such as
/// those that another process is compiling. False if this template can't be compiled together.
bool build_together(Pipeline& pipeline, const std::vector<Member>& members, Caller caller);

}  // namespace kjit::engine
