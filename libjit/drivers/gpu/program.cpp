#include <atomic>
#include <new>

#include "core/binary_data.h"
#include "drivers/gpu/context.h"

namespace kjit::drivers::gpu {
namespace {

class GpuProgram final : public Program {
 public:
  GpuProgram(GpuContext& context, Binary binary)
      : gpu(context), is_pinned(data_of(binary).interface.has_state), module_{std::move(binary)} {
    // The bytes are a std::string's, so PTX ends in the zero that the driver looks for.
    gpu.call(gpu.api.module_load, &module_.handle,
             static_cast<const void*>(module_.binary.code().data()));
  }
  ~GpuProgram() override {
    if (is_pinned) {
      os::abandon(new (std::nothrow) Binary(module_.binary));
    } else {
      gpu.release([&] { gpu.retire(std::move(module_)); });
    }
  }

  std::unique_ptr<Function> function(const KernelInfo& kernel) override;

  std::pair<std::shared_ptr<Allocation>, std::size_t> variable(std::size_t index) override {
    void* address = nullptr;
    std::size_t size = 0;
    gpu.call(gpu.api.module_variable, &address, &size, module_.handle,
             module_.binary.variables()[index].lowered_name.c_str());
    return {std::make_shared<GpuAllocation>(gpu, address, size, shared_from_this()), 0};
  }

  GpuContext& gpu;
  /// Set once something that kjit can't follow refers to the module.
  std::atomic<bool> is_pinned;

 private:
  GpuContext::LoadedModule module_;
};

class GpuFunction final : public Function {
 public:
  GpuFunction(GpuProgram& program, void* handle)
      : program_(program), gpu_(program.gpu), handle_(handle) {
    max_threads = attribute(vendor::function_max_threads);
    static_shared_bytes = attribute(vendor::function_static_shared_bytes);
  }

  void launch(const Launch& launch) override {
    const GpuContext::Scope scope(gpu_);
    // A graph keeps the function, and may be replayed at any time.
    if (!program_.is_pinned.load(std::memory_order_relaxed) && launch.queue.is_capturing()) {
      program_.is_pinned = true;
    }
    allow_shared(launch.config.shared);
    gpu_.api.start(handle_, launch.config, launch.queue.native(), launch.values);
  }

  std::uint32_t occupancy(std::uint32_t block_threads, std::size_t shared) override {
    const GpuContext::RelaxedScope scope(gpu_);
    allow_shared(shared);
    int blocks = 0;
    gpu_.api.call(gpu_.api.occupancy, &blocks, handle_, static_cast<int>(block_threads), shared);
    return static_cast<std::uint32_t>(blocks);
  }

  void* native() override {
    program_.is_pinned = true;
    return handle_;
  }

 private:
  std::uint32_t attribute(vendor::FunctionAttribute which) const {
    int value = 0;
    gpu_.call(gpu_.api.function_attribute, &value, which, handle_);
    return static_cast<std::uint32_t>(value);
  }

  /// Asks for the device's whole limit, so that no two threads or handles can lower each other's.
  void allow_shared(std::size_t bytes) {
    constexpr std::size_t without_opt_in = 48 << 10;
    if (bytes + static_shared_bytes <= without_opt_in || has_opted_in_) return;
    gpu_.api.allow_shared(handle_, gpu_.info().max_shared_bytes - static_shared_bytes);
    has_opted_in_ = true;
  }

  GpuProgram& program_;
  GpuContext& gpu_;
  void* handle_;
  std::atomic<bool> has_opted_in_{false};
};

std::unique_ptr<Function> GpuProgram::function(const KernelInfo& kernel) {
  void* handle = nullptr;
  gpu.call(gpu.api.module_function, &handle, module_.handle, kernel.lowered_name.c_str());
  return std::make_unique<GpuFunction>(*this, handle);
}

}  // namespace

std::shared_ptr<Program> GpuContext::load(const Binary& binary, std::string_view) {
  unload_retired();
  auto program = std::make_shared<GpuProgram>(*this, binary);
  // Loading is lazy, so a bad binary may show only now.
  if (!binary.kernels().empty()) program->function(binary.kernels()[0]);
  return program;
}

}  // namespace kjit::drivers::gpu
