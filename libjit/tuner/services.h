// The parts of an engine that the tuner works with.
#pragma once

#include "engine/loader.h"

namespace kjit::tuner {

struct Services {
  const Log& log;
  os::Executor& executor;
  cache::MemoryTier& memory;
  cache::MetadataStore& metadata;
  actions::ActionCache& cache;
  producers::Compilers& compilers;
  producers::TemplateCompiler& templates;
  engine::Loader& loader;
};

}  // namespace kjit::tuner
