#include <kjit/device.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/text.h"
#include "core/access.h"
#include "core/log.h"
#include "drivers/device_name.h"
#include "drivers/driver.h"
#include "os/environment.h"

namespace kjit {
namespace {

using namespace drivers;

constexpr std::array backends{Backend::cuda, Backend::hip, Backend::opencl};

/// The process's drivers and open devices. It is never destroyed, because at exit the drivers may
/// be gone before it.
class Registry {
 public:
  static Registry& get() {
    static auto* const registry = new Registry;
    return *registry;
  }

  /// `absences` gets why there is no such driver, and `faults` what is wrong with one that is
  /// there.
  std::vector<DeviceInfo> list(Backend backend, std::vector<std::string>& faults,
                               std::vector<std::string>& absences) {
    Api& api = api_of(backend);
    const std::lock_guard lock(api.mutex);
    try {
      if (!api.driver) api.start(backend);
      return api.driver->list(faults);
    } catch (const DeviceError& error) {
      (dynamic_cast<const Absent*>(&error) != nullptr ? absences : faults)
          .push_back(concat(name_of(backend), ": ", error.what()));
      return {};
    }
  }

  std::shared_ptr<Context> open(const DeviceInfo& device) {
    Api& api = api_of(device.backend);
    const std::lock_guard lock(api.mutex);
    std::shared_ptr<Context>& context = api.contexts[device.id];
    if (!context) context = api.keep(api.driver->open(device));
    return context;
  }

  std::shared_ptr<Context> adopt(Backend backend, void* context, void* device) {
    std::vector<std::string> faults;
    const std::vector<DeviceInfo> devices = list(backend, faults, faults);
    if (devices.empty()) {
      throw DeviceError(
          concat("adopt: there is no ", name_of(backend), " device\n  ", join(faults, "\n  ")));
    }
    Api& api = api_of(backend);
    const std::lock_guard lock(api.mutex);
    return api.keep(api.driver->adopt(context, device, devices));
  }

  std::optional<int> holder_of(Backend backend, const void* address) {
    Api& api = api_of(backend);
    const std::lock_guard lock(api.mutex);
    if (!api.driver) api.start(backend);
    return api.driver->holder_of(address);
  }

 private:
  struct Api {
    std::mutex mutex;
    std::unique_ptr<Driver> driver;
    std::map<std::string, std::shared_ptr<Context>> contexts;  ///< What `open` gives, by id.
    std::vector<std::shared_ptr<Context>> kept;
    std::atomic<int> started_in{-1};  ///< The fork generation.

    /// One object stands for a vendor's context, whether it was opened or adopted.
    std::shared_ptr<Context> keep(const std::shared_ptr<Context>& context) {
      const auto same = std::ranges::find(kept, context->digest(), &Context::digest);
      return same != kept.end() ? *same : kept.emplace_back(context);
    }

    void start(Backend backend) {
      started_in = static_cast<int>(os::fork_generation());
      try {
        driver = backend == Backend::cuda  ? make_cuda_driver()
                 : backend == Backend::hip ? make_hip_driver()
                                           : make_opencl_driver();
      } catch (const DeviceError&) {
        started_in = -1;
        throw;
      }
    }
  };

  Registry() { os::watch_forks(); }

  Api& api_of(Backend backend) {
    Api& api = apis_.at(static_cast<std::size_t>(backend));
    const int started_in = api.started_in;
    if (started_in >= 0 && started_in != static_cast<int>(os::fork_generation())) {
      Context::report_fork();
    }
    return api;
  }

  std::array<Api, backends.size()> apis_;
};

/// Once in a process. A device has no engine, so it goes to the log that the variables describe.
void warn_of_fallback(const DeviceInfo& cpu, const std::vector<std::string>& faults) {
  static std::atomic_flag has_warned;
  if (has_warned.test_and_set()) return;
  Log(Config::from_environment())
      .warn("running on the CPU (", cpu.name,
            "), because a GPU's driver failed to start: ", join(faults, "; "),
            "\n  set KJIT_DEVICE=cpu if that is meant");
}

std::optional<DeviceInfo> find_device(const DeviceName& name) {
  std::optional<DeviceInfo> fallback;
  std::vector<std::string> gpu_faults;
  std::vector<std::string> others;
  for (const Backend backend : backends) {
    if (name.kind != DeviceName::Kind::automatic && backend != name.backend) continue;
    auto& faults = backend == Backend::opencl ? others : gpu_faults;
    for (DeviceInfo& device : Registry::get().list(backend, faults, others)) {
      switch (name.kind) {
        case DeviceName::Kind::exact:
          if (device.id == name.id) return std::move(device);
          break;
        case DeviceName::Kind::cpu:
          if (device.is_cpu) return std::move(device);
          break;
        case DeviceName::Kind::automatic:
          if (!device.is_cpu) return std::move(device);
          if (!fallback) fallback = std::move(device);
          break;
      }
    }
  }
  if (fallback && !gpu_faults.empty()) warn_of_fallback(*fallback, gpu_faults);
  return fallback;
}

std::string describe_devices() {
  std::vector<std::string> faults;
  const std::vector<DeviceInfo> devices = Device::list(&faults);
  std::string text = devices.empty() ? "this machine has none" : "valid: auto";
  if (std::ranges::any_of(devices, &DeviceInfo::is_cpu)) text += ", cpu";
  for (const DeviceInfo& device : devices) text += concat(", ", device.id, " (", device.name, ')');
  for (const std::string& fault : faults) text += "\n  " + fault;
  return text;
}

}  // namespace

void drivers::Context::report_fork() {
  throw DeviceError(
      "a device can't be used after fork, because its driver was started in the parent; fork "
      "before opening any device, or start the child with exec (in Python, the spawn method)");
}

std::shared_ptr<Allocation> drivers::Context::adopt_cl_memory(void*) {
  throw InvalidArgument(concat("adopt_cl_memory: ", info().id, " is not an OpenCL device"));
}

std::optional<int> detail::cuda_ordinal_holding(const void* address) {
  return Registry::get().holder_of(Backend::cuda, address);
}

Device Device::adopt(Backend backend, void* context, void* device) {
  if (backend == Backend::hip) {
    throw InvalidArgument("adopt: HIP has one context for each device; open hip0, hip1, ...");
  }
  if (context == nullptr) throw InvalidArgument("adopt: the context is null");
  return Device(Registry::get().adopt(backend, context, device));
}

Device Device::open(std::string_view name) {
  std::string asked(name);
  auto parsed = DeviceName::parse(asked);
  if (parsed && parsed->kind == DeviceName::Kind::automatic &&
      !os::variable("KJIT_DEVICE").empty()) {
    asked = os::variable("KJIT_DEVICE");
    parsed = DeviceName::parse(asked);
  }
  const std::string shown = concat(in_quotes(asked), asked == name ? "" : " (from KJIT_DEVICE)");
  if (!parsed) throw InvalidArgument(concat("unknown device ", shown, "; ", describe_devices()));
  const auto device = find_device(*parsed);
  if (!device) throw DeviceError(concat("there is no device ", shown, "; ", describe_devices()));
  return Device(Registry::get().open(*device));
}

std::vector<DeviceInfo> Device::list(std::vector<std::string>* faults) {
  std::vector<std::string> unwanted;
  std::vector<std::string>& reasons = faults != nullptr ? *faults : unwanted;
  std::vector<DeviceInfo> devices;
  for (const Backend backend : backends) {
    std::ranges::move(Registry::get().list(backend, reasons, reasons), std::back_inserter(devices));
  }
  return devices;
}

}  // namespace kjit
