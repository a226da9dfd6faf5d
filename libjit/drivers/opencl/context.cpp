#include "drivers/opencl/context.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "os/environment.h"
#include "os/process.h"
#include "os/shared_library.h"

namespace kjit::drivers::opencl {
namespace {

using namespace vendor;

/// `KJIT_OPENCL_DISABLE` hides a feature that a driver claims and gets wrong.
bool is_disabled(std::string_view feature) {
  return contains_word(os::variable("KJIT_OPENCL_DISABLE"), feature);
}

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
  // Every object of an installable driver starts with a pointer to that driver's function table.
  compiler.library = os::module_path_of(*reinterpret_cast<void* const*>(device));
  return compiler;
}

DeviceInfo describe(cl_device_id device, std::string id) {
  const auto narrow = [](std::uint64_t value) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, INT32_MAX));
  };
  const auto block =
      device_value<std::array<std::size_t, 3>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  return {
      .id = std::move(id),
      .name = device_text(device, CL_DEVICE_NAME),
      .backend = Backend::opencl,
      .architecture = "spirv64",
      .driver = concat(device_text(device, CL_DEVICE_VERSION), ", driver ",
                       device_text(device, CL_DRIVER_VERSION)),
      .is_cpu = (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
      .memory_bytes = device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
      .compute_units = device_value<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS),
      .max_threads = narrow(device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)),
      .max_block = {narrow(block[0]), narrow(block[1]), narrow(block[2])},
      .max_grid = {INT32_MAX, INT32_MAX, INT32_MAX},
      .max_shared_bytes = narrow(device_value<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE))};
}

class ClDriver final : public Driver {
 public:
  std::vector<DeviceInfo> list(std::vector<std::string>& faults) override {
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
    return std::make_shared<ClContext>(device, ids_.at(device.id));
  }

 private:
  std::vector<cl_platform_id> platforms_ = opencl_platforms();
  std::map<std::string, cl_device_id> ids_;
};

}  // namespace

ClAllocation::ClAllocation(ClContext& context, std::size_t size)
    : Allocation(context, size), cl_(context) {
  if (size == 0) return;
  if (!context.has_svm) {
    memory_.reset(
        KJIT_CL_CREATE(clCreateBuffer, context.handle.get(), CL_MEM_READ_WRITE, size, nullptr));
    return;
  }
  address_ = vendor::opencl().clSVMAlloc(context.handle.get(), CL_MEM_READ_WRITE, size, 0);
  if (address_ == nullptr) {
    throw DeviceError(concat("clSVMAlloc failed for ", size, " bytes: ", context.info().id,
                             " is out of memory, or allows no buffer this large"));
  }
}

ClAllocation::~ClAllocation() {
  if (cl_.is_inherited()) os::abandon(memory_.release());
  if (cl_.is_inherited() || address_ == nullptr) return;
  cl_.finish_all();  // Unlike a `cl_mem`, this is freed at once.
  vendor::opencl().clSVMFree(cl_.handle.get(), address_);
}

ClContext::ClContext(DeviceInfo info, cl_device_id id)
    : Context(std::move(info)),
      device(id),
      handle(KJIT_CL_CREATE(clCreateContext, nullptr, 1, &id, nullptr, nullptr)),
      has_svm(supports_svm(id)),
      compiler_(compiler_of(id)),
      aborts_without_sigchld_(contains(compiler_.build_name, "PoCL")) {
  check_signals();
  default_queue_ = make_queue(*this);
}

void ClContext::check_signals() const {
  if (aborts_without_sigchld_ && os::ignores_child_signals()) {
    throw DeviceError(
        "PoCL aborts the process when SIGCHLD is ignored; call signal(SIGCHLD, SIG_DFL) first");
  }
}

std::shared_ptr<Allocation> ClContext::allocate(std::size_t bytes) {
  return std::make_shared<ClAllocation>(*this, bytes);
}

std::shared_ptr<Queue> ClContext::create_queue() { return make_queue(*this); }

void ClContext::add_queue(cl_command_queue queue) {
  const std::lock_guard lock(queues_mutex_);
  queues_.push_back(queue);
}

void ClContext::remove_queue(cl_command_queue queue) {
  const std::lock_guard lock(queues_mutex_);
  std::erase(queues_, queue);
}

void ClContext::finish_all() noexcept {
  const std::lock_guard lock(queues_mutex_);
  for (cl_command_queue queue : queues_) vendor::opencl().clFinish(queue);
}

void ClContext::synchronize() {
  finish_all();
  default_queue_->synchronize();
}

const Allocation& ClContext::status() {
  std::call_once(status_made_, [&] {
    const cl_int zero = 0;
    status_ = allocate(sizeof zero);
    default_queue_->write({status_.get(), 0}, &zero, sizeof zero);
    has_status_ = true;
  });
  return *status_;
}

void ClContext::check_status(cl_command_queue queue) {
  if (!has_status_) return;
  cl_int failed = 0;
  read_memory(queue, &failed, {status_.get(), 0}, sizeof failed);
  if (std::exchange(failed, 0) == 0) return;
  write_memory(queue, {status_.get(), 0}, &failed, sizeof failed);
  throw DeviceError(concat("a kernel on ", info().id,
                           " failed an assert or trapped; an assert's message is on stdout"));
}

}  // namespace kjit::drivers::opencl

std::unique_ptr<kjit::drivers::Driver> kjit::drivers::make_opencl_driver() {
  return std::make_unique<opencl::ClDriver>();
}
