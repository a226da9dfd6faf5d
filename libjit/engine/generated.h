#pragma once

#include <functional>
#include <string>

#include "engine/pipeline.h"

namespace kjit::engine {

/// `Engine::generated`.
Template generated(Pipeline& pipeline, std::string_view name, std::string_view version,
                   const std::function<std::string()>& generate, std::string_view entry,
                   TemplateOptions options);

}  // namespace kjit::engine
