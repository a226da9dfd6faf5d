// Finds OpenCL's devices, and what each can do.
#include <algorithm>
#include <map>
#include <optional>

#include "base/text.h"
#include "drivers/opencl/context.h"
#include "drivers/opencl/icd.h"
#include "drivers/opencl/signal_guard.h"
#include "drivers/opencl/thread_stack.h"
#include "os/environment.h"
#include "os/shared_library.h"

namespace kjit::drivers::opencl {
namespace {

using namespace vendor;

/// `KJIT_OPENCL_DISABLE` hides a feature that a driver claims and gets wrong.
bool is_disabled(std::string_view feature) {
  return contains_word(os::variable("KJIT_OPENCL_DISABLE"), feature);
}

}  // namespace

bool is_pocl(cl_device_id device) { return contains(device_build_name(device), "PoCL"); }

bool supports_svm(cl_device_id device) {
  const auto abilities =
      device_value<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES);
  return (abilities & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0 &&
         vendor::opencl().clSVMAlloc != nullptr && !is_disabled("svm");
}

DeviceCompiler compiler_of(cl_device_id device) {
  DeviceCompiler compiler{DeviceCompiler::Input::source, device_build_name(device)};
  if (contains(device_text(device, CL_DEVICE_IL_VERSION), "SPIR-V") && !is_disabled("spirv")) {
    compiler.input = DeviceCompiler::Input::spirv;
  } else if (contains_word(device_text(device, CL_DEVICE_EXTENSIONS), "cl_khr_spir") &&
             !is_disabled("spir")) {
    compiler.input = DeviceCompiler::Input::spir;
  }
  compiler.library = driver_library(device);
  return compiler;
}

namespace {

/// PoCL's CPU device uses addresses as they are, though its older releases don't claim to.
bool reaches_host_memory(cl_device_id device, bool is_cpu) {
  const auto abilities =
      device_value<cl_device_svm_capabilities>(device, CL_DEVICE_SVM_CAPABILITIES);
  return supports_svm(device) &&
         ((abilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0 || (is_cpu && is_pocl(device)));
}

DeviceInfo describe(cl_device_id device, std::string id) {
  const auto narrow = [](std::uint64_t value) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, INT32_MAX));
  };
  const auto block =
      device_value<std::array<std::size_t, 3>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  const bool is_cpu =
      (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  return {.id = std::move(id),
          .name = device_text(device, CL_DEVICE_NAME),
          .backend = Backend::opencl,
          .architecture = "spirv64",
          .driver = concat(device_text(device, CL_DEVICE_VERSION), ", driver ",
                           device_text(device, CL_DRIVER_VERSION)),
          .is_cpu = is_cpu,
          .memory_bytes = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
          .compute_units = device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
          .max_threads = narrow(device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
          .max_block = {narrow(block[0]), narrow(block[1]), narrow(block[2])},
          .max_grid = {INT32_MAX, INT32_MAX, INT32_MAX},
          .max_shared_bytes = narrow(device_value<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE)),
          .vector_bytes = std::clamp(
              4 * device_value<cl_uint>(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 16U, 64U),
          .reaches_host_memory = reaches_host_memory(device, is_cpu)};
}

cl_device_id device_in(cl_context context, cl_device_id wanted) {
  std::vector<cl_device_id> members(
      object_value<cl_uint>(vendor::opencl().clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES));
  KJIT_CL(clGetContextInfo, context, CL_CONTEXT_DEVICES, members.size() * sizeof(void*),
          static_cast<void*>(members.data()), nullptr);
  if (wanted == nullptr && members.size() == 1) return members[0];
  if (std::ranges::count(members, wanted) != 0) return wanted;
  throw InvalidArgument(concat("adopt: name one of the context's ", members.size(), " devices"));
}

/// Goes around each call that may start a driver. PoCL starts when it is first asked for its
/// devices, by the loader or by kjit, and Intel's runtime with its first context.
struct StartGuard {
  SignalGuard signals;
  LargeThreadStacks stacks;
};

class ClDriver final : public Driver {
 public:
  ClDriver() {
    const StartGuard guard;
    try {
      platforms_ = opencl_platforms(&unloadable_);
    } catch (const DeviceError&) {
      if (const auto faults = unloadable_drivers(); !faults.empty())
        throw DeviceError(join(faults, "; "));
      throw;
    }
    std::ranges::move(unloadable_drivers(), std::back_inserter(unloadable_));
  }

  std::vector<DeviceInfo> list(std::vector<std::string>& faults) override {
    for (const std::string& fault : unloadable_) faults.push_back("opencl: " + fault);
    std::optional<StartGuard> guard;
    if (ids_.empty()) guard.emplace();
    std::vector<DeviceInfo> devices;
    for (std::size_t p = 0; p < platforms_.size(); ++p) {
      try {
        std::size_t d = 0;
        for (cl_device_id device : opencl_devices(platforms_[p])) {
          devices.push_back(describe(device, concat("opencl", p, ':', d++)));
          ids_[devices.back().id] = device;
        }
      } catch (const DeviceError& error) {
        faults.push_back(concat("opencl", p, ": ", error.what()));
      }
    }
    return devices;
  }

  std::shared_ptr<Context> open(const DeviceInfo& device) override {
    cl_device_id id = ids_.at(device.id);
    const StartGuard guard;
    return std::make_shared<ClContext>(
        device, id,
        Owned<cl_context>(KJIT_CL_CREATE(clCreateContext, nullptr, 1, &id, nullptr, nullptr)));
  }

  std::shared_ptr<Context> adopt(void* context, void* device,
                                 const std::vector<DeviceInfo>& devices) override {
    auto* const handle = static_cast<cl_context>(context);
    cl_device_id id = device_in(handle, static_cast<cl_device_id>(device));
    for (const DeviceInfo& info : devices) {
      if (ids_.at(info.id) != id) continue;
      KJIT_CL(clRetainContext, handle);
      return std::make_shared<ClContext>(info, id, Owned<cl_context>(handle));
    }
    throw InvalidArgument("adopt: the device is not one that its platform lists; a sub-device?");
  }

 private:
  std::vector<cl_platform_id> platforms_;
  std::vector<std::string> unloadable_;
  std::map<std::string, cl_device_id> ids_;
};

}  // namespace

}  // namespace kjit::drivers::opencl

std::unique_ptr<kjit::drivers::Driver> kjit::drivers::make_opencl_driver() {
  return std::make_unique<opencl::ClDriver>();
}
