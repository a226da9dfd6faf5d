#include "tuner/run.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "drivers/handles.h"

namespace kjit::tuner {
namespace {

using namespace std::chrono_literals;

/// Larger rounds compile faster, and smaller ones let the search learn sooner.
constexpr std::size_t exhaustive_round = 32;
constexpr std::size_t guided_round = 4;
constexpr std::size_t leaders = 4;
constexpr std::size_t longest_reason = 1000;

double rate_of(const Trial& trial) { return trial.works() ? 1 / trial.time.count() : 0; }

}  // namespace

Run::Run(Engine& engine, engine::Pipeline& pipeline, const TuningTask& task, const Device& device)
    : engine_(engine),
      pipeline_(pipeline),
      task_(task),
      device_(device),
      space_(task),
      archive_(pipeline, task.source, task.problem, device),
      search_(space_, static_cast<std::uint32_t>(archive_.key().low)) {
  if (!task.specialize || !task.run) throw InvalidArgument("tune: specialize and run must be set");
  if (task.budget.time < 0ms) throw InvalidArgument("tune: the budget's time is negative");
  Bench::check_outputs(task, device);
  Hasher hasher("task");
  hasher.add("space", space_.digest()).add("version", task.version);
  // A variant that passed one check may fail a stricter one.
  for (const auto& [buffer, expected, tolerance] : task.outputs) {
    hasher.add("tolerance",
               std::bit_cast<std::uint64_t>(tolerance.value_or(default_tolerance(buffer.dtype()))));
  }
  record_.task = hasher.finish();
  record_.variants = space_.points().size();
}

std::string Run::name() const {
  const std::string& entry = task_.source.entry();
  return concat(entry.empty() ? task_.source.options().name : entry, " for ",
                in_quotes(task_.problem), " on ", device_.info().id);
}

Tuning Run::result() const { return {record_.ranking(), record_.variants, new_trials_}; }

Tuning Run::finish() {
  const auto is_stored = [&](bool retries) {
    record_ = archive_.resume(std::move(record_), task_.budget, retries);
    return record_.is_finished;
  };
  if (is_stored(true)) return result();
  if (pipeline_.config.compile == CompilePolicy::forbid) {
    throw CompileForbidden(concat(name(), " is not tuned. KJIT_COMPILE forbids tuning it"));
  }

  const auto problem_lease = wait_for(archive_.key());
  // What failed during the wait is not tried again by every process that waited.
  if (is_stored(!record_.undecided.empty())) return result();
  // Two problems that were timed at once would slow each other.
  const auto device_lease =
      wait_for(Hasher("tuning on").add("id", Access::data(device_)->hardware_id()).finish());
  if (pipeline_.config.compile == CompilePolicy::warn) pipeline_.log.warn("tuning ", name());
  search();
  archive_.save(record_);
  if (record_.best() == nullptr) {
    throw Error(concat("tune: no variant of ", name(), " works, of ", record_.trials.size(),
                       " tried. The default is ", name_of(record_.trials[0].outcome), ": ",
                       record_.trials[0].reason));
  }
  pipeline_.log.info("tuned ", name(), ": ", record_.best()->variant.str());
  return result();
}

void Run::report(Phase phase, const Trial* latest) const {
  check_interrupt();
  if (!task_.progress) return;
  const std::size_t total = std::min<std::size_t>(
      record_.variants, task_.budget.trials > 0 ? task_.budget.trials : SIZE_MAX);
  if (!task_.progress({phase, record_.trials.size(), total, latest, record_.best()})) {
    throw Cancelled(concat("tuning ", name(), " was cancelled; tuning it again goes on from here"));
  }
}

/// Null where there is no cache to lock in, or after the longest wait.
engine::Leases::Lease Run::wait_for(Digest lease) try {
  std::optional<engine::Leases::Bid> bid = pipeline_.leases.bid_in_cache(lease);
  if (!bid) return nullptr;
  engine::Wait wait(pipeline_.log, pipeline_.config.wait_timeout, {},
                    [&] { return "another thread or process to tune on " + device_.info().id; });
  for (; wait.goes_on(); std::this_thread::sleep_for(100ms)) {
    if (auto held = bid->attempt()) return held;
    report(Phase::waiting);
  }
  wait.report_giving_up();
  return nullptr;
} catch (const os::SystemError& error) {
  pipeline_.log.debug("tuning without a lock: ", error.what());
  return nullptr;
}

void Run::search() {
  start_ = os::Clock::now() - record_.spent;
  target_ = archive_.choose_compiler();
  bench_.emplace(task_, device_);
  for (const Trial& trial : record_.trials) {
    if (std::ranges::count(record_.undecided, trial.variant) > 0) continue;
    if (const auto point = space_.point_of(trial.variant)) search_.note(*point, rate_of(trial));
  }
  if (!record_.trials.empty() && bench_->lacks_reference()) {
    const Variant first = space_.variant(space_.default_point());
    require_reference(attempt(first, build({first})[0]));
  }
  retry_undecided();

  while (!record_.meets(task_.budget) && search_.untried() > 0) {
    const std::vector<Point> points = next_round();
    std::vector<Variant> variants;
    variants.reserve(points.size());
    for (const Point point : points) variants.push_back(space_.variant(point));
    const std::vector<Built> built = build(variants);
    for (std::size_t i = 0; i < points.size() && !record_.meets(task_.budget); ++i) {
      try_variant(points[i], variants[i], built[i]);
    }
  }
  time_leaders_again();
}

/// The budget has paid for these already.
void Run::retry_undecided() {
  const std::vector<Variant> variants = record_.undecided;
  if (variants.empty()) return;
  const std::vector<Built> built = build(variants);
  for (std::size_t i = 0; i < variants.size(); ++i) {
    if (const auto point = space_.point_of(variants[i])) try_variant(*point, variants[i], built[i]);
  }
}

std::vector<Point> Run::next_round() {
  const auto& [most_trials, most_time] = task_.budget;
  const std::size_t done = record_.trials.size();
  double affordable = most_trials > 0 ? static_cast<double>(most_trials - done) : HUGE_VAL;
  if (most_time > 0ms) {
    // The default goes alone, to tell what a trial costs.
    const double by_time =
        done == 0 ? 1 : (Seconds(most_time) / record_.spent - 1) * static_cast<double>(done);
    affordable = std::min(affordable, std::ceil(by_time));
  }
  if (affordable >= static_cast<double>(search_.untried()) && most_time == 0ms) {
    return search_.next_in_order(exhaustive_round);
  }
  // A guess at the time may be wrong, so even where all seems to fit, the likeliest go first.
  const std::size_t round =
      affordable >= 2.0 * static_cast<double>(search_.untried()) ? exhaustive_round : guided_round;
  return search_.next_guided(
      static_cast<std::size_t>(std::clamp(affordable, 1.0, static_cast<double>(round))));
}

std::vector<Built> Run::build(const std::vector<Variant>& variants) {
  std::vector<Specialization> distinct;  // Variants may differ only in how they are launched.
  std::vector<std::size_t> places;
  for (const Variant& variant : variants) {
    const Specialization one = task_.specialize(variant);
    const auto same = std::ranges::find(distinct, one.text(), &Specialization::text);
    places.push_back(static_cast<std::size_t>(same - distinct.begin()));
    if (places.back() == distinct.size()) distinct.push_back(one);
  }
  const std::vector<Built> built =
      build_all(engine_, task_.source, distinct, device_, target_, pipeline_.slots.count(),
                [&] { report(Phase::compiling); });
  std::vector<Built> each;
  each.reserve(places.size());
  for (const std::size_t place : places) each.push_back(built[place]);
  return each;
}

Trial Run::attempt(const Variant& variant, const Built& built) {
  if (built.kernel) archive_.depend_on(built.kernel->binary());
  const Trial* best = record_.best();
  return bench_->attempt(variant, built,
                         best != nullptr ? std::optional(best->time) : std::nullopt);
}

void Run::require_reference(const Trial& first) const {
  if (!bench_->lacks_reference()) return;
  throw Error(concat("tune: the default variant ", first.variant.str(), " of ", name(),
                     " gives the reference, but is ", name_of(first.outcome), ": ", first.reason));
}

void Run::try_variant(Point point, const Variant& variant, const Built& built) {
  Trial trial = attempt(variant, built);
  require_reference(trial);
  if (!trial.works()) pipeline_.log.info("skipping ", trial.variant.str(), ": ", trial.reason);
  if (trial.reason.size() > longest_reason) trial.reason.resize(longest_reason);
  search_.note(point, rate_of(trial));
  const bool is_retry = std::erase(record_.undecided, variant) > 0;
  if (built.is_undecided) record_.undecided.push_back(variant);
  Trial& noted = is_retry ? *std::ranges::find(record_.trials, variant, &Trial::variant)
                          : record_.trials.emplace_back();
  noted = std::move(trial);
  record_.spent = std::chrono::ceil<std::chrono::microseconds>(os::Clock::now() - start_);
  ++new_trials_;
  // Less often as the record grows, so that saving it never costs more than the trials.
  if (record_.trials.size() % (1 + record_.trials.size() / 1000) == 0) {
    archive_.save_unfinished(record_);
  }
  report(Phase::timing, &noted);
}

/// In turns, since the device's speed drifts and they were first timed minutes apart.
void Run::time_leaders_again() {
  record_.trials = record_.ranking();
  std::vector<Variant> variants;
  for (const Trial& trial : record_.trials) {
    if (variants.size() < leaders && trial.outcome == Trial::Outcome::timed) {
      variants.push_back(trial.variant);
    }
  }
  if (variants.size() < 2) return;
  const std::vector<Built> built = build(variants);
  const auto deadline = os::Clock::now() + 1s;
  for (int turn = 0; turn < 10 && os::Clock::now() < deadline; ++turn) {
    for (std::size_t i = 0; i < variants.size(); ++i) {
      Seconds& time = std::ranges::find(record_.trials, variants[i], &Trial::variant)->time;
      if (built[i].kernel) time = std::min(time, bench_->time(variants[i], *built[i].kernel));
    }
  }
}

}  // namespace kjit::tuner
