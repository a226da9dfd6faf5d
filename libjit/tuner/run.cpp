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

Run::Run(const Services& services, const TuningTask& task, const Device& device)
    : services_(services),
      task_(task),
      device_(device),
      space_(task),
      results_(services, task.source, task.problem, device),
      search_(space_, static_cast<std::uint32_t>(results_.key().low)) {
  if (!task.specialize || !task.run) throw InvalidArgument("tune: specialize and run must be set");
  if (task.budget.time < 0ms) throw InvalidArgument("tune: the budget's time is negative");
  TrialRunner::check_outputs(task, device);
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

Tuning Run::finish() {
  const auto on_miss = [&] {
    record_ = results_.resume(std::move(record_));
    // What fails while this waits is not tried again by every process that waited.
    retries_ = !record_.undecided.empty();
  };
  const Record result = results_.get(
      {std::bind_front(&Run::is_wanted, this), on_miss, [&] { return tune(); }}, waiting_context());
  return {result.ranking(), result.variants, new_trials_};
}

bool Run::is_wanted(const Record& stored, bool is_ours) const {
  if (stored.task != record_.task) return false;
  if (!services_.compilers.may_compile()) return true;
  const bool has_retries = retries_ && is_ours && !stored.undecided.empty();
  return stored.trials.size() >= record_.trials.size() && stored.meets(task_.budget) &&
         !has_retries;
}

actions::RequestContext Run::waiting_context() {
  return {.on_wait = [this] {
    if (os::Clock::now() < next_wait_report_) return;
    next_wait_report_ = os::deadline_after(100ms);
    report(Phase::waiting);
  }};
}

Record Run::tune() {
  record_ = results_.resume(std::move(record_));  // Whoever this waited for may have got further.
  // Two problems that were timed at once would slow each other.
  const auto device_lock = services_.cache.lock(
      Hasher("tuning on").add("id", Access::data(device_)->hardware_id()).finish(),
      "another thread or process to tune on " + device_.info().id, waiting_context());
  search();
  if (record_.best() == nullptr) {
    results_.discard_unfinished(record_);
    throw Error(concat("tune: no variant of ", name(), " works, of ", record_.trials.size(),
                       " tried. The default is ", name_of(record_.trials[0].outcome), ": ",
                       record_.trials[0].reason));
  }
  services_.log.info("tuned ", name(), ": ", record_.best()->variant.str());
  return record_;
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

void Run::search() {
  start_ = os::Clock::now() - record_.spent;
  target_ = results_.choose_compiler();
  runner_.emplace(task_, device_);
  for (const Trial& trial : record_.trials) {
    if (std::ranges::count(record_.undecided, trial.variant) > 0) continue;
    if (const auto point = space_.point_of(trial.variant)) search_.note(*point, rate_of(trial));
  }
  if (!record_.trials.empty() && runner_->lacks_reference()) {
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
  std::vector<std::size_t> indexes;
  for (const Variant& variant : variants) {
    const Specialization one = task_.specialize(variant);
    const auto same = std::ranges::find(distinct, one.text(), &Specialization::text);
    indexes.push_back(static_cast<std::size_t>(same - distinct.begin()));
    if (indexes.back() == distinct.size()) distinct.push_back(one);
  }
  const std::vector<Built> built = build_all(services_, task_.source, distinct, device_, target_,
                                             [&] { report(Phase::compiling); });
  std::vector<Built> each;
  each.reserve(indexes.size());
  for (const std::size_t index : indexes) each.push_back(built[index]);
  return each;
}

Trial Run::attempt(const Variant& variant, const Built& built) {
  if (built.kernel) results_.depend_on(data_of(built.kernel->binary()));
  const Trial* best = record_.best();
  return runner_->attempt(variant, built,
                          best != nullptr ? std::optional(best->time) : std::nullopt);
}

void Run::require_reference(const Trial& first) const {
  if (!runner_->lacks_reference()) return;
  throw Error(concat("tune: the default variant ", first.variant.str(), " of ", name(),
                     " gives the reference, but is ", name_of(first.outcome), ": ", first.reason));
}

void Run::try_variant(Point point, const Variant& variant, const Built& built) {
  Trial trial = attempt(variant, built);
  require_reference(trial);
  if (!trial.works()) services_.log.info("skipping ", trial.variant.str(), ": ", trial.reason);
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
    results_.save_unfinished(record_);
  }
  report(Phase::timing, &noted);
}

/// They alternate, since the device's speed drifts and they were first timed minutes apart.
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
  for (int round = 0; round < 10 && os::Clock::now() < deadline; ++round) {
    for (std::size_t i = 0; i < variants.size(); ++i) {
      Seconds& time = std::ranges::find(record_.trials, variants[i], &Trial::variant)->time;
      if (built[i].kernel) time = std::min(time, runner_->time(variants[i], *built[i].kernel));
    }
  }
}

}  // namespace kjit::tuner
