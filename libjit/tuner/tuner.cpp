#include "tuner/tuner.h"

#include "drivers/driver.h"
#include "tuner/run.h"

namespace kjit::tuner {
namespace {

using Answer = std::optional<Variant>;

/// Like `engine::kernel_key`, with the problem's halves swapped to keep it apart from a kernel's.
Digest answer_key(const Template& source, std::string_view problem, const Device& device) {
  const Digest text = hash(problem);
  const Digest identity = data_of(source).identity;
  const Digest on = Access::data(device)->digest();
  return {text.low ^ identity.high ^ on.high, text.high ^ identity.low ^ on.low};
}

}  // namespace

Tuning Tuner::tune(const TuningTask& task, const Device& device) {
  // It would wait for the lock on the device that its own thread has.
  thread_local std::weak_ptr<bool> under_way;
  if (!under_way.expired()) {
    throw InvalidArgument("tune: a tuning can't start inside another one's callback");
  }
  const auto this_call = std::make_shared<bool>();
  under_way = this_call;
  const std::uint64_t epoch = services_.memory.epoch();
  Tuning result = Run(services_, task, device).finish();
  const std::lock_guard lock(inserting_);
  services_.memory.insert(answer_key(task.source, task.problem, device),
                          std::make_shared<const Answer>(result.best()), epoch);
  return result;
}

Answer Tuner::best(const Template& source, std::string_view problem, const Device& device) {
  const Digest key = answer_key(source, problem, device);
  if (const auto known = services_.memory.find(key)) {
    return *static_cast<const Answer*>(known.get());
  }

  const std::uint64_t epoch = services_.memory.epoch();
  const std::optional<Record> record = ResultStore(services_, source, problem, device).find();
  Answer answer = record && record->best() != nullptr ? Answer(record->best()->variant) : Answer();
  // Another thread may have tuned it meanwhile.
  const std::lock_guard lock(inserting_);
  if (!services_.memory.peek(key)) {
    services_.memory.insert(key, std::make_shared<const Answer>(answer), epoch);
  }
  return answer;
}

}  // namespace kjit::tuner
