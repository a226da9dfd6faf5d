#include "drivers/gpu/api.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "base/text.h"
#include "drivers/gpu/context.h"

namespace kjit::drivers::gpu {
namespace {

std::atomic<bool> has_exit_reached_driver{false};

// HIP numbers its errors as CUDA does.
std::string_view likely_cause(int status) {
  switch (status) {
    case 1: return "an argument is out of the driver's range";
    case 2: return "the device is out of memory";
    case 3: return "the driver could not start, or was started before a fork";
    case 4: return "the process is ending, and the driver has shut down";
    case 34:
      return "this is the toolkit's stub library, not a driver; take its folder out of "
             "LD_LIBRARY_PATH";
    case 35: return "the driver is older than the runtime; update it";
    case 46: return "another program holds the device in exclusive mode";
    case 100:
    case 101:
      return "no GPU is visible; check the kernel module, the container's devices and "
             "*_VISIBLE_DEVICES";
    case 200:
    case 300:
    case 303: return "the binary is damaged, or from a compiler newer than the driver";
    case 201:
    case 709: return "the device's context was destroyed or reset";
    case 209: return "the binary is for another architecture";
    case 218: return "the driver's compiler rejected the PTX";
    case 221: return "the driver's compiler for PTX is not installed";
    case 222: return "the PTX is from a compiler newer than the driver; update the driver";
    case 400: return "a handle is another device's, or was destroyed";
    case 500: return "the binary has no such symbol";
    case 700:
      return "a kernel read or wrote out of bounds; the process must restart to use the device";
    case 701: return "the block needs too many registers; use a smaller one, or __launch_bounds__";
    case 702: return "a kernel ran past the display's watchdog";
    case 710: return "an assert in a kernel failed; the process must restart to use the device";
    case 716: return "a kernel used a misaligned address";
    case 719: return "a kernel trapped or used a bad pointer";
    case 720:
      return "a cooperative grid must fit on the device at once; see the kernel's occupancy";
    case 803: return "the driver's library and its kernel module are different versions; reboot";
    case 804: return "the forward-compatibility package doesn't support this GPU";
    case 900:
    case 905:
    case 906:
    case 907: return "this call is not allowed while a graph is being captured on the device";
    case 901: return "an earlier call broke the stream's capture";
    case 912:
      return "the cluster is too large for the device, or not the one that the kernel names";
    default: return "see the driver's manual";
  }
}

bool refuses_binary(int status) {
  return std::ranges::count(std::array{200, 209, 218, 221, 222, 300, 303, 500}, status) != 0;
}

}  // namespace

bool is_not_found(const Error& error, const std::string& library) {
  return contains(error.what(), library + ": cannot open");
}

std::string cuda_version_text(int version) {
  return concat(version / 1000, '.', version % 1000 / 10);
}

void Api::report(int status, const char* call) const {
  forget_failure();
  const std::string message =
      concat(call, " failed with ", error_name(status), " (", status, "): ", likely_cause(status));
  if (refuses_binary(status)) throw Refused(message);
  if (status == vendor::out_of_memory) throw OutOfMemory(message);
  throw DeviceError(message);
}

void Api::check_start(int status, const char* call) const try {
  check(status, call);
} catch (const DeviceError& error) {
  const bool found_none = status == vendor::no_device || status == vendor::invalid_device;
  if (found_none && expects_no_gpu()) throw Absent(error.what());
  throw;
}

void Api::initialize() const {
  if (is_initialized_) return;
  check_start(init.function(0), init.name);
  // Handlers run in reverse, so this one comes ahead of those that the driver has registered.
  std::atexit([] { has_exit_reached_driver = true; });
  is_initialized_ = true;
}

bool Api::is_ending() { return has_exit_reached_driver; }

std::uint32_t Api::attribute(int which, int device) const {
  int value = 0;
  call(device_attribute, &value, which, device);
  return static_cast<std::uint32_t>(value);
}

DeviceInfo Api::describe(int ordinal) const {
  int device = 0;
  std::size_t memory = 0;
  std::array<char, 256> name{};
  call(device_get, &device, ordinal);
  call(device_memory, &memory, device);
  call(device_name, name.data(), static_cast<int>(name.size() - 1), device);

  const auto three = [&](int x) {
    return std::array{attribute(x, device), attribute(x + 1, device), attribute(x + 2, device)};
  };
  DeviceInfo info{.id = concat(name_of(backend_), ordinal),
                  .name = name.data(),
                  .backend = backend_,
                  .memory_bytes = memory,
                  .compute_units = attribute(attributes().multiprocessors, device),
                  .warp_size = attribute(attributes().warp_size, device),
                  .max_threads = attribute(attributes().max_threads, device),
                  .max_block = three(attributes().max_block_x),
                  .max_grid = three(attributes().max_grid_x),
                  .max_shared_bytes = attribute(attributes().max_shared_bytes, device)};
  complete(info, device, version());
  return info;
}

std::vector<DeviceInfo> Api::list(std::vector<std::string>& faults) {
  initialize();
  int count = 0;
  check_start(device_count.function(&count), device_count.name);
  std::vector<DeviceInfo> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    try {
      devices.push_back(describe(ordinal));
    } catch (const DeviceError& error) {
      faults.push_back(concat(name_of(backend_), ordinal, ": ", error.what()));
    }
  }
  return devices;
}

int Api::handle_of(const DeviceInfo& info) const {
  int device = 0;
  call(device_get, &device, to_number<int>(info.id.substr(name_of(backend_).size())).value());
  return device;
}

std::string Api::uuid_of(const DeviceInfo& info) const {
  vendor::Uuid uuid{};
  call(device_uuid, &uuid, handle_of(info));
  return {uuid.begin(), uuid.end()};
}

std::shared_ptr<Context> Api::open(const DeviceInfo& info) {
  return std::make_shared<GpuContext>(*this, info, bind(handle_of(info)));
}

std::shared_ptr<Context> Api::adopt(void* context, void*, const std::vector<DeviceInfo>& devices) {
  const auto binding = reinterpret_cast<std::uintptr_t>(context);
  const int device = device_of(binding);
  for (const DeviceInfo& info : devices) {
    if (handle_of(info) == device) return std::make_shared<GpuContext>(*this, info, binding);
  }
  throw DeviceError("adopt: the context's device can't be used; kcache doctor says why");
}

int Api::version() const {
  int number = 0;
  call(driver_version, &number);
  return number;
}

void Api::start_plain(void* function, const LaunchConfig& config, void* stream,
                      void** values) const {
  const auto grid = extents(config.grid);
  const auto block = extents(config.block);
  call(launch, function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
       static_cast<unsigned>(config.shared), stream, values, nullptr);
}

}  // namespace kjit::drivers::gpu
