// Runs array operations without a device, to learn which kernels they ask for.
#pragma once

#include <kjit/binary.h>

#include <vector>

#include "memory/state.h"

namespace kjit::runtime {

/// Stands for a CPU device. It serves one thread, which has only one at a time.
class DryRun {
 public:
  explicit DryRun(std::uint32_t vector_bytes);
  DryRun(const DryRun&) = delete;
  DryRun& operator=(const DryRun&) = delete;
  ~DryRun();

  /// Called in place of a launch on a dry runtime.
  static void note(const Template& source, const Specialization& specialization);

  const Runtime runtime = Inside::without_state();
  const DeviceInfo device;
  std::vector<Request> requests;
};

/// These two take a dry runtime too.
const DeviceInfo& info_of(const Runtime& runtime);
inline bool has_gpu_schedule(const Runtime& runtime) {
  return !is_dry(runtime) && state_of(runtime).has_gpu_schedule;
}

}  // namespace kjit::runtime
