// The parts that every producer rests on.
#pragma once

#include "actions/read_ahead.h"
#include "producers/compilers.h"

namespace kjit::producers {

/// From the bottom layer to the top. Each is given only those that it uses.
struct Services {
  explicit Services(Config settings) : config(std::move(settings)) {}

  const Config config;
  const Log log{config};
  os::Executor executor;
  cache::MemoryTier memory{config.max_memory_entries};
  cache::LocalCache local{config, log};
  actions::ActionCache cache{config, log, executor, memory, local};
  Compilers compilers{config, log, local, cache};
  actions::ReadAhead read_ahead{config, executor, local.metadata, cache};
};

}  // namespace kjit::producers
