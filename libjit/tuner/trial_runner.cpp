#include "tuner/trial_runner.h"

#include <kjit/error.h>
#include <kjit/interrupt.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "drivers/handles.h"
#include "tuner/misuse.h"

namespace kjit::tuner {
namespace {

using namespace std::chrono_literals;

/// A variant is dropped when it is this many times slower than the best, after one run and after
/// more. A busy machine can slow one run a lot, but seldom two.
constexpr double hopeless_at_once = 4;
constexpr double hopeless = 1.5;

/// Short runs are the noisiest, and the cheapest to repeat.
bool is_enough(int runs, Seconds total) {
  return runs >= 25 || (runs >= 5 && total > 20ms) || (runs >= 2 && total > 500ms);
}

/// Why a variant's launch failed, if it did. Other errors would befall every variant.
std::optional<std::string> fault_in(const auto& launch) try {
  launch();
  return std::nullopt;
} catch (const Misuse&) {
  throw;
} catch (const InvalidArgument& error) {
  return error.what();
} catch (const DeviceError& error) {
  return error.what();
}

}  // namespace

void TrialRunner::check_outputs(const TuningTask& task, const Device& device) {
  bool checks_any = false;
  for (std::size_t i = 0; i < task.outputs.size(); ++i) {
    const auto& [buffer, expected, tolerance] = task.outputs[i];
    const auto refuse = [&](const auto&... why) {
      throw InvalidArgument(concat("tune: output ", i + 1, ' ', why...));
    };
    if (buffer.device() != device || (expected && expected->device() != device)) {
      refuse("is not on ", device.info().id, ", or its expected values are not");
    }
    if (buffer.is_read_only()) refuse("is read-only");
    if (tolerance && (*tolerance < 0 || std::isnan(*tolerance))) {
      refuse("needs a tolerance of zero or more");
    }
    if (expected && (expected->size() != buffer.size() ||
                     is_complex(expected->dtype()) != is_complex(buffer.dtype()))) {
      refuse("is ", buffer.size(), " of ", name_of(buffer.dtype()),
             ", but its expected values are ", expected->size(), " of ",
             name_of(expected->dtype()));
    }
    checks_any = checks_any || !std::isinf(tolerance.value_or(0));
  }
  if (!checks_any) throw InvalidArgument("tune: there is no output to check the variants by");
}

TrialRunner::TrialRunner(const TuningTask& task, const Device& device)
    : task_(task), stream_(device.create_stream()) {
  device.synchronize();  // Any stream may still be filling the buffers.
  for (const auto& [buffer, expected, tolerance] : task.outputs) {
    outputs_.push_back({buffer, device.allocate(buffer.dtype(), buffer.size()),
                        tolerance.value_or(default_tolerance(buffer.dtype())),
                        expected ? std::optional(read(*expected)) : std::nullopt});
    outputs_.back().saved.copy_from(buffer, stream_);
  }
  if (!lacks_reference()) check_references_tell();
}

TrialRunner::~TrialRunner() {
  const Interruptible never(nullptr);  // The buffers are restored even after Ctrl-C.
  try {
    restore();
    stream_.synchronize();
  } catch (const DeviceError&) {
    return;  // A variant broke the context, and its memory is lost.
  }
}

bool TrialRunner::Output::is_checked() const { return !std::isinf(tolerance); }

bool TrialRunner::lacks_reference() const {
  return std::ranges::any_of(outputs_, [](auto& out) { return out.is_checked() && !out.expected; });
}

Elements TrialRunner::read(const Buffer& buffer) const {
  Elements elements{buffer.dtype(), std::string(buffer.bytes(), '\0')};
  buffer.read(elements.bytes.data(), buffer.bytes(), stream_);
  return elements;
}

void TrialRunner::restore() const {
  for (const Output& output : outputs_) output.buffer.copy_from(output.saved, stream_);
}

void TrialRunner::check_references_tell() {
  const auto tells = [&](const Output& output) {
    return output.is_checked() &&
           first_difference(read(output.saved), *output.expected, output.tolerance);
  };
  if (std::ranges::any_of(outputs_, tells)) return;
  throw InvalidArgument(
      "tune: the outputs hold the expected values before any run, so a variant that does nothing "
      "would pass; fill them or the inputs with other values");
}

std::optional<std::string> TrialRunner::fault_in_outputs() {
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Output& output = outputs_[i];
    if (!output.is_checked() || !output.expected) continue;
    if (auto fault = first_difference(read(output.buffer), *output.expected, output.tolerance)) {
      return concat("in output ", i + 1, ", ", *fault);
    }
  }
  if (!lacks_reference()) return std::nullopt;
  for (Output& output : outputs_) {
    if (output.is_checked() && !output.expected) output.expected = read(output.buffer);
  }
  check_references_tell();
  return std::nullopt;
}

Seconds TrialRunner::run(const Variant& variant, const Kernel& kernel) {
  drivers::StreamImpl& queue = *Access::data(stream_);
  queue.was_used_since_asked();
  const Event start = stream_.record();
  task_.run(variant, kernel, stream_);
  const Event end = stream_.record();
  if (!queue.was_used_since_asked()) {
    stream_.device().synchronize();  // Or else the work could write after the last restore.
    throw Misuse(concat("tune: run started no work for ", variant.str(),
                        " on the stream that it was given, which is the one that is timed"));
  }
  stream_.synchronize();
  return std::max<Seconds>(end.since(start), 1ns);
}

Seconds TrialRunner::time(const Variant& variant, const Kernel& kernel) {
  restore();
  return run(variant, kernel);
}

Trial TrialRunner::attempt(const Variant& variant, const Built& built,
                           std::optional<Seconds> best) {
  using enum Trial::Outcome;
  // If an earlier variant broke the device, nothing loads or runs, and this one is not to blame.
  restore();
  stream_.synchronize();
  if (!built.kernel) return {variant, uncompilable, {}, built.fault};
  const Kernel& kernel = *built.kernel;
  // Drivers load and compile at a first launch, so it is not timed.
  if (auto fault = fault_in([&] { run(variant, kernel); })) {
    return {variant, unlaunchable, {}, std::move(*fault)};
  }
  if (auto fault = fault_in_outputs()) return {variant, wrong, {}, std::move(*fault)};

  Trial trial{variant, timed, Seconds::max()};
  Seconds total{};
  for (int runs = 0; trial.outcome == timed && !is_enough(runs, total); ++runs) {
    Seconds once{};
    if (auto fault = fault_in([&] { once = time(variant, kernel); })) {
      return {variant, unlaunchable, {}, std::move(*fault)};
    }
    total += once;
    trial.time = std::min(trial.time, once);
    if (best && trial.time > *best * (runs == 0 ? hopeless_at_once : hopeless)) {
      trial.outcome = slow;
    }
  }
  // A race may show in only some runs.
  if (auto fault = trial.outcome == timed ? fault_in_outputs() : std::nullopt) {
    return {variant, wrong, {}, std::move(*fault)};
  }
  return trial;
}

}  // namespace kjit::tuner
