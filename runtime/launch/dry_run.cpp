#include "launch/dry_run.h"

namespace kjit::runtime {
namespace {

thread_local DryRun* current_dry_run = nullptr;

}  // namespace

DryRun::DryRun(std::uint32_t vector_bytes)
    : device{.is_cpu = true,
             .compute_units = 1,
             .max_shared_bytes = 256 << 10,
             .vector_bytes = vector_bytes} {
  current_dry_run = this;
}

DryRun::~DryRun() { current_dry_run = nullptr; }

void DryRun::note(const Template& source, const Specialization& specialization) {
  current_dry_run->requests.push_back({source, specialization, Target::parse("spirv64")});
}

const DeviceInfo& info_of(const Runtime& runtime) {
  return is_dry(runtime) ? current_dry_run->device : runtime.device().info();
}

}  // namespace kjit::runtime
