// The producer of source text that the host generates, behind `Engine::generated`.
#pragma once

#include <kjit/template.h>

#include <functional>
#include <string>

#include "actions/action_cache.h"

namespace kjit::producers {

Template generated(actions::ActionCache& cache, cache::MemoryTier& memory, std::string_view name,
                   std::string_view version, const std::function<std::string()>& generate,
                   std::string_view entry, const TemplateOptions& options);

}  // namespace kjit::producers
