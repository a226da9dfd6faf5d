#pragma once

#include <kjit/engine.h>
#include <kjit/tune.h>

#include <optional>
#include <vector>

#include "tuner/archive.h"
#include "tuner/bench.h"
#include "tuner/builder.h"
#include "tuner/search.h"

namespace kjit::tuner {

/// One call of `Engine::tune`. It goes in rounds: choose some variants, build them all, and only
/// then time them.
class Run {
 public:
  Run(Engine& engine, engine::Pipeline& pipeline, const TuningTask& task, const Device& device);
  Tuning finish();

 private:
  using Phase = TuningProgress::Phase;

  std::string name() const;
  Tuning result() const;
  void report(Phase phase, const Trial* latest = nullptr) const;
  engine::Leases::Lease wait_for(Digest lease);
  void search();
  std::vector<Point> next_round();
  std::vector<Built> build(const std::vector<Variant>& variants);
  Trial attempt(const Variant& variant, const Built& built);
  void require_reference(const Trial& first) const;
  void try_variant(Point point, const Variant& variant, const Built& built);
  void retry_undecided();
  void time_leaders_again();

  Engine& engine_;
  engine::Pipeline& pipeline_;
  const TuningTask& task_;
  const Device& device_;
  const Space space_;
  Archive archive_;
  Search search_;
  Record record_;
  std::optional<Target> target_;
  std::optional<Bench> bench_;
  os::Clock::time_point start_;  ///< As if all earlier runs had led up to this one.
  std::size_t new_trials_ = 0;
};

}  // namespace kjit::tuner
