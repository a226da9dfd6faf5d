#pragma once

#include <kjit/engine.h>
#include <kjit/tune.h>

#include <mutex>
#include <optional>

#include "engine/pipeline.h"

namespace kjit::tuner {

/// An engine's tuning. It keeps each problem's best variant, or that it has none, in memory.
class Tuner {
 public:
  explicit Tuner(engine::Pipeline& pipeline) : pipeline_(pipeline) {}

  Tuning tune(Engine& engine, const TuningTask& task, const Device& device);
  std::optional<Variant> best(const Template& source, std::string_view problem,
                              const Device& device);

 private:
  engine::Pipeline& pipeline_;
  std::mutex remembering_;
};

}  // namespace kjit::tuner
