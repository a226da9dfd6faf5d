#include <algorithm>
#include <bit>
#include <cstdlib>

#include "base/text.h"
#include "drivers/gpu/api.h"

namespace kjit::drivers {
namespace {

using namespace gpu;

constexpr const char* library_name = "libcuda.so.1";

/// Opens a device in its primary context, which the CUDA runtime and every framework share.
class CudaApi final : public Api {
 public:
  explicit CudaApi(const os::SharedLibrary& library)
      : Api(library, Backend::cuda), cuda_(library) {}

  std::optional<int> holder_of(const void* address) const override {
    initialize();
    int type = 0;
    int is_managed = 0;
    int ordinal = 0;
    std::array<int, 3> asked{vendor::pointer_type, vendor::pointer_is_managed,
                             vendor::pointer_ordinal};
    std::array<void*, 3> answers{&type, &is_managed, &ordinal};
    check(cuda_.pointer_attributes(asked.size(), asked.data(), answers.data(), address),
          "cuPointerGetAttributes");
    if (type != vendor::cuda_device_memory || is_managed != 0) return std::nullopt;
    return ordinal;
  }

  void watch_graph(void* stream, const std::shared_ptr<detail::GraphLife>& life) const override {
    using Held = std::shared_ptr<detail::GraphLife>;
    int status = 0;
    void* graph = nullptr;
    check(cuda_.captured_graph(stream, &status, nullptr, &graph, nullptr, nullptr),
          "cuStreamGetCaptureInfo");
    if (graph == nullptr) return;  // The capture is broken.
    const auto on_end = [](void* held) {
      (*std::unique_ptr<Held>(static_cast<Held*>(held)))->is_destroyed = true;
    };
    auto held = std::make_unique<Held>(life);
    void* object = nullptr;
    check(
        cuda_.create_user_object(&object, held.get(), on_end, 1, vendor::user_object_without_sync),
        "cuUserObjectCreate");
    std::ignore = held.release();
    check(cuda_.retain_user_object(graph, object, 1, vendor::move_user_object),
          "cuGraphRetainUserObject");
  }

  std::uintptr_t bind(int device) const override {
    void* context = nullptr;
    check(cuda_.retain_primary(&context, device), "cuDevicePrimaryCtxRetain");
    return reinterpret_cast<std::uintptr_t>(context);
  }

  std::optional<std::uintptr_t> enter(std::uintptr_t device) const override {
    void* const context = std::bit_cast<void*>(device);
    void* current = nullptr;
    check(cuda_.current(&current), "cuCtxGetCurrent");
    if (current == context) return std::nullopt;
    check(cuda_.push(context), "cuCtxPushCurrent");
    return 0;
  }

  void leave(std::uintptr_t) const noexcept override {
    void* popped = nullptr;
    cuda_.pop(&popped);
  }

  NativeContext native(std::uintptr_t device) const override {
    void* const context = std::bit_cast<void*>(device);
    unsigned long long serial = 0;
    if (cuda_.context_id != nullptr) check(cuda_.context_id(context, &serial), "cuCtxGetId");
    return {context, serial};
  }

  void allow_shared(void* function, std::size_t bytes) const override {
    set(function, vendor::function_max_dynamic_shared_bytes, static_cast<int>(bytes));
  }

  void start(void* function, const LaunchConfig& config, void* stream,
             void** values) const override {
    if (config.cluster || config.dependent) {
      return start_with_attributes(function, config, stream, values);
    }
    if (!config.cooperative) return start_plain(function, config, stream, values);
    const auto grid = extents(config.grid);
    const auto block = extents(config.block);
    check(cuda_.launch_cooperative(function, grid[0], grid[1], grid[2], block[0], block[1],
                                   block[2], static_cast<unsigned>(config.shared), stream, values),
          "cuLaunchCooperativeKernel");
  }

 private:
  void set(void* function, vendor::FunctionAttribute which, int value) const {
    check(cuda_.set_function_attribute(function, which, value), "cuFuncSetAttribute");
  }

  void start_with_attributes(void* function, const LaunchConfig& config, void* stream,
                             void** values) const {
    using Attribute = vendor::LaunchAttribute;
    if (cuda_.launch_with_attributes == nullptr) {
      throw DeviceError("clusters and dependent launches need a driver for CUDA 11.8 or later");
    }
    std::array<Attribute, 3> list{};
    unsigned count = 0;
    if (config.cluster) {
      constexpr unsigned largest_portable_cluster = 8;
      const auto [x, y, z] = extents(*config.cluster);
      if (x * y * z > largest_portable_cluster) set(function, vendor::function_large_clusters, 1);
      list[count++] = {Attribute::cluster_dimension, {x, y, z}};
    }
    if (config.cooperative) list[count++] = {Attribute::cooperative, {1}};
    if (config.dependent) list[count++] = {Attribute::programmatic_serialization, {1}};
    const vendor::LaunchSettings settings{extents(config.grid),
                                          extents(config.block),
                                          static_cast<unsigned>(config.shared),
                                          stream,
                                          list.data(),
                                          count};
    check(cuda_.launch_with_attributes(&settings, function, values, nullptr), "cuLaunchKernelEx");
  }

  int device_of(std::uintptr_t binding) const override {
    int device = 0;
    const auto previous = enter(binding);
    const int status = cuda_.context_device(&device);
    if (previous) leave(*previous);
    check(status, "cuCtxGetDevice");
    return device;
  }

  std::string error_name(int status) const override {
    const char* name = nullptr;
    return cuda_.error_name(status, &name) == 0 && name != nullptr ? name : "an unknown error";
  }

  /// The library comes only with the driver, so its GPUs are missing only if they were hidden.
  bool expects_no_gpu() const override {
    const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
    return visible != nullptr && (visible[0] == '\0' || visible[0] == '-');
  }

  const vendor::DeviceAttributes& attributes() const override { return vendor::cuda_attributes; }

  void complete(DeviceInfo& info, int device, int version) const override {
    info.architecture = concat("sm_", attribute(vendor::cuda_capability_major, device),
                               attribute(vendor::cuda_capability_minor, device));
    info.driver = "CUDA " + cuda_version_text(version);
    info.max_shared_bytes =
        std::max(info.max_shared_bytes, attribute(vendor::cuda_max_shared_bytes_opt_in, device));
  }

  vendor::Cuda cuda_;
};

}  // namespace

std::unique_ptr<Driver> make_cuda_driver() try {
  return std::make_unique<CudaApi>(os::SharedLibrary(library_name));
} catch (const Error& error) {
  const std::string message =
      concat(error.what(), "; running on an NVIDIA GPU needs NVIDIA's driver");
  if (is_not_found(error, library_name)) throw Absent(message);
  throw DeviceError(message);
}

}  // namespace kjit::drivers
