#include <atomic>

#include "base/text.h"
#include "core/architecture.h"
#include "core/binary_data.h"
#include "drivers/gpu/stream.h"

namespace kjit::drivers::gpu {
namespace {

struct LoadedModule {
  LoadedModule(const GpuContext& context, Binary code) : gpu(context), binary(std::move(code)) {
    // The bytes are a std::string's, so PTX ends in the zero that the driver looks for.
    gpu.call(gpu.api.module_load, &handle, static_cast<const void*>(binary.code().data()));
  }
  LoadedModule(const LoadedModule&) = delete;
  LoadedModule& operator=(const LoadedModule&) = delete;
  ~LoadedModule() {
    gpu.release([&] { gpu.call(gpu.api.module_unload, handle); });
  }

  const GpuContext& gpu;
  const Binary binary;  ///< HIP reads the code again after loading.
  void* handle = nullptr;
};

class GpuModule final : public ModuleImpl {
 public:
  GpuModule(GpuContext& context, const Binary& binary)
      : gpu(context),
        is_pinned(data_of(binary).metadata.has_state),
        module_(std::make_unique<LoadedModule>(context, binary)) {}
  ~GpuModule() override {
    if (is_pinned) {
      os::abandon(module_.release());
    } else {
      gpu.release([&] { gpu.retire(std::move(module_)); });
    }
  }

  std::unique_ptr<Function> function(const KernelInfo& kernel) override;

  std::pair<std::shared_ptr<Allocation>, std::size_t> variable(std::size_t index) override {
    void* address = nullptr;
    std::size_t size = 0;
    gpu.call(gpu.api.module_variable, &address, &size, module_->handle,
             module_->binary.variables()[index].lowered_name.c_str());
    return {std::make_shared<GpuAllocation>(gpu, address, size, shared_from_this()), 0};
  }

  GpuContext& gpu;
  /// Set once something that kjit can't follow refers to the module.
  std::atomic<bool> is_pinned;

 private:
  std::unique_ptr<LoadedModule> module_;
};

class GpuFunction final : public Function {
 public:
  GpuFunction(GpuModule& program, void* handle)
      : program_(program), gpu_(program.gpu), handle_(handle) {
    max_threads = attribute(vendor::function_max_threads);
    static_shared_bytes = attribute(vendor::function_static_shared_bytes);
  }

  void launch(const Launch& launch) override {
    const GpuContext::Scope scope(gpu_);
    // A graph keeps the function, and may be replayed at any time.
    if (!program_.is_pinned.load(std::memory_order_relaxed) && launch.stream.is_capturing()) {
      program_.is_pinned = true;
    }
    allow_shared(launch.config.shared);
    gpu_.api.start(handle_, launch.config, launch.stream.native(), launch.values);
    static_cast<GpuStream&>(launch.stream).track_work();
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

  GpuModule& program_;
  GpuContext& gpu_;
  void* handle_;
  std::atomic<bool> has_opted_in_{false};
};

std::unique_ptr<Function> GpuModule::function(const KernelInfo& kernel) {
  void* handle = nullptr;
  gpu.call(gpu.api.module_function, &handle, module_->handle, kernel.lowered_name.c_str());
  return std::make_unique<GpuFunction>(*this, handle);
}

/// The driver compiles PTX itself, and only PTX that is no newer than it. A cubin has no such rule.
std::string explain_refused_ptx(const GpuContext& gpu, const Binary& binary) {
  CudaArchitecture real = CudaArchitecture::parse(gpu.target().str()).value();
  real.variant = CudaArchitecture::parse(binary.target().str()).value().variant;
  return concat("the driver, which supports CUDA ", cuda_version_text(gpu.driver_version()),
                ", refused PTX from CUDA ", cuda_version_text(data_of(binary).metadata.min_driver),
                "; compile for ", real.str(), " instead of ", binary.target().str(),
                ", or update the driver");
}

}  // namespace

std::shared_ptr<ModuleImpl> GpuContext::load(const Binary& binary, std::string_view) try {
  release_retired();
  auto program = std::make_shared<GpuModule>(*this, binary);
  // Loading is lazy, so a bad binary may show only now.
  if (!binary.kernels().empty()) program->function(binary.kernels()[0]);
  return program;
} catch (const Refused& error) {
  if (binary.format() != Format::ptx) throw;
  throw Refused(concat(explain_refused_ptx(*this, binary), "\n  ", error.what()));
}

}  // namespace kjit::drivers::gpu
