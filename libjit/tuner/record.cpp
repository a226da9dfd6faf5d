#include "tuner/record.h"

#include <algorithm>

#include "core/codec.h"

namespace kjit::tuner {
namespace {

constexpr int record_format = 2;

struct StoredTrial {
  Variant::Items variant;
  Trial::Outcome outcome{};
  std::int64_t nanoseconds = 0;
  std::string reason;
  bool is_undecided = false;
};

void fields(auto& io, Is<StoredTrial> auto& t) {
  io(t.variant, t.outcome, t.nanoseconds, t.reason, t.is_undecided);
}

auto rank_of(const Trial& trial) { return std::pair(!trial.works(), trial.time.count()); }

}  // namespace

const Trial* Record::best() const {
  const auto first = std::ranges::min_element(trials, {}, rank_of);
  return first != trials.end() && first->works() ? &*first : nullptr;
}

std::vector<Trial> Record::ranking() const {
  std::vector<Trial> ranked = trials;
  std::ranges::stable_sort(ranked, {}, rank_of);
  return ranked;
}

bool Record::meets(const TuningTask::Budget& budget) const {
  const auto milliseconds = std::chrono::duration_cast<std::chrono::milliseconds>(spent);
  return trials.size() >= variants || (budget.trials > 0 && trials.size() >= budget.trials) ||
         (budget.time.count() > 0 && milliseconds >= budget.time && !trials.empty());
}

std::string Record::bytes() const {
  std::vector<StoredTrial> stored;
  stored.reserve(trials.size());
  for (const auto& [variant, outcome, time, reason] : trials) {
    stored.push_back({variant.items(), outcome,
                      std::chrono::round<std::chrono::nanoseconds>(time).count(), reason,
                      std::ranges::count(undecided, variant) > 0});
  }
  Encoder out;
  out(record_format, task, variants, spent.count(), stored);
  return out.take();
}

std::optional<Record> Record::from(std::string_view bytes) try {
  Decoder in(bytes);
  int format = 0;
  if (in(format); format != record_format) return std::nullopt;
  Record record;
  std::int64_t microseconds = 0;
  std::vector<StoredTrial> stored;
  in(record.task, record.variants, microseconds, stored);
  record.spent = std::chrono::microseconds(microseconds);
  for (auto& [items, outcome, nanoseconds, reason, is_undecided] : stored) {
    if (nanoseconds < 0 || nanoseconds > INT64_MAX / 2) return std::nullopt;  // No clock gave this.
    Trial trial{{}, outcome, std::chrono::nanoseconds(nanoseconds), std::move(reason)};
    for (auto& [name, value] : items) trial.variant.set(name, std::move(value));
    if (is_undecided) record.undecided.push_back(trial.variant);
    record.trials.push_back(std::move(trial));
  }
  return record;
} catch (const Malformed&) {
  return std::nullopt;
}

}  // namespace kjit::tuner
