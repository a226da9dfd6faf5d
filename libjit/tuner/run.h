// Tunes one problem.
#pragma once

#include <kjit/tune.h>

#include <optional>
#include <vector>

#include "tuner/builder.h"
#include "tuner/result_store.h"
#include "tuner/search.h"
#include "tuner/trial_runner.h"

namespace kjit::tuner {

/// One call of `Engine::tune`. It goes in rounds: choose some variants, build them all, and only
/// then time them.
class Run {
 public:
  Run(const Services& services, const TuningTask& task, const Device& device);
  Tuning finish();

 private:
  using Phase = TuningProgress::Phase;

  const std::string& name() const { return results_.name(); }
  bool is_wanted(const Record& stored, bool is_ours) const;
  actions::RequestContext waiting_context();
  Record tune();
  void report(Phase phase, const Trial* latest = nullptr) const;
  void search();
  std::vector<Point> next_round();
  std::vector<Built> build(const std::vector<Variant>& variants);
  Trial attempt(const Variant& variant, const Built& built);
  void require_reference(const Trial& first) const;
  void try_variant(Point point, const Variant& variant, const Built& built);
  void retry_undecided();
  void time_leaders_again();

  const Services& services_;
  const TuningTask& task_;
  const Device& device_;
  const Space space_;
  ResultStore results_;
  Search search_;
  Record record_;
  std::optional<Target> target_;
  std::optional<TrialRunner> runner_;
  os::Clock::time_point start_;  ///< As if all earlier runs had led up to this one.
  std::size_t new_trials_ = 0;
  /// Whether variants on which the compiler gave no verdict are worth another run.
  bool retries_ = true;
  os::Clock::time_point next_wait_report_;
};

}  // namespace kjit::tuner
