// What is behind `Engine::tune` and `Engine::tuned`.
#pragma once

#include <kjit/tune.h>

#include <mutex>
#include <optional>

#include "tuner/services.h"

namespace kjit::tuner {

/// An engine's tuning. It keeps each problem's best variant, or that it has none, in memory.
class Tuner {
 public:
  explicit Tuner(const Services& services) : services_(services) {}

  Tuning tune(const TuningTask& task, const Device& device);
  std::optional<Variant> best(const Template& source, std::string_view problem,
                              const Device& device);

 private:
  const Services services_;
  std::mutex inserting_;
};

}  // namespace kjit::tuner
