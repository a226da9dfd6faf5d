// Runs one variant on the device.
#pragma once

#include <kjit/tune.h>

#include <optional>
#include <vector>

#include "tuner/builder.h"
#include "tuner/comparison.h"

namespace kjit::tuner {

using Seconds = std::chrono::duration<double>;

/// Runs variants: checks and times them, each time from the buffers' first contents, which it puts
/// back at its end.
class TrialRunner {
 public:
  /// Throws InvalidArgument for outputs that can't be used, or that would check nothing.
  static void check_outputs(const TuningTask& task, const Device& device);

  TrialRunner(const TuningTask& task, const Device& device);
  TrialRunner(const TrialRunner&) = delete;
  TrialRunner& operator=(const TrialRunner&) = delete;
  ~TrialRunner();

  bool lacks_reference() const;
  /// `best` is the time to beat. The first variant that runs gives the references that are lacking.
  Trial attempt(const Variant& variant, const Built& built, std::optional<Seconds> best);
  /// One run, by the device's clock.
  Seconds time(const Variant& variant, const Kernel& kernel);

 private:
  struct Output {
    Buffer buffer;
    Buffer saved;
    double tolerance;
    std::optional<Elements> expected;

    bool is_checked() const;
  };

  Elements read(const Buffer& buffer) const;
  void restore() const;
  Seconds run(const Variant& variant, const Kernel& kernel);
  std::optional<std::string> fault_in_outputs();
  void check_references_tell();

  const TuningTask& task_;
  Stream stream_;
  std::vector<Output> outputs_;
};

}  // namespace kjit::tuner
