#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "core/binary_data.h"
#include "drivers/opencl/context.h"
#include "formats/spirv.h"

namespace kjit::drivers::opencl {
namespace {

using namespace vendor;

/// For a driver that gave the worker no binary. Its compiler then runs here, in the host.
Owned<cl_program> program_without_binary(ClContext& context, const Binary& binary) {
  if (context.device_compiler()->input != DeviceCompiler::Input::spirv) {
    throw DeviceError(concat(context.info().id,
                             " takes no SPIR-V and returns no binaries, so kjit can't use it"));
  }
  return Owned<cl_program>(KJIT_CL_CREATE(clCreateProgramWithIL, context.handle.get(),
                                          binary.code().data(), binary.code().size()));
}

class ClModule final : public ModuleImpl {
 public:
  ClModule(ClContext& context, const Binary& binary, std::string_view device_code)
      : cl(context), offsets_(data_of(binary).metadata.variable_offsets) {
    try {
      program_ = device_code.empty()
                     ? program_without_binary(context, binary)
                     : program_from_binary(context.handle.get(), context.device, device_code);
      KJIT_CL(clBuildProgram, program_.get(), 1, &context.device, "", nullptr, nullptr);
    } catch (const DeviceError& error) {
      throw Refused(
          concat(error.what(), '\n', program_ ? build_log(program_.get(), context.device) : ""));
    }
    // It is read from the code, because stored entries don't record it.
    if (cl.is_pocl && cl.info().is_cpu) private_bytes_ = formats::private_bytes(binary.code());
    const std::string& image = data_of(binary).metadata.variable_image;
    if (image.empty()) return;
    variables = context.allocate(image.size());
    context.default_stream()->write({variables.get(), 0}, image.data(), image.size());
  }
  ~ClModule() override {
    if (cl.is_inherited()) os::abandon(program_.release());
  }

  std::unique_ptr<Function> function(const KernelInfo& kernel) override;

  std::pair<std::shared_ptr<Allocation>, std::size_t> variable(std::size_t index) override {
    return {variables, offsets_.at(index)};
  }

  ClContext& cl;
  std::shared_ptr<Allocation> variables;

 private:
  std::vector<std::uint64_t> offsets_;
  std::map<std::string, std::uint32_t> private_bytes_;
  Owned<cl_program> program_;
};

class ClFunction final : public Function {
 public:
  ClFunction(ClModule& program, const KernelInfo& info, cl_kernel kernel, std::size_t private_bytes)
      : program_(program),
        cl_(program.cl),
        info_(info),
        kernel_(kernel),
        private_bytes_(private_bytes) {
    std::size_t threads = 0;
    KJIT_CL(clGetKernelWorkGroupInfo, kernel, cl_.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof threads,
            &threads, nullptr);
    if (info.resources.max_threads != 0) {
      threads = std::min<std::size_t>(threads, info.resources.max_threads);
    }
    max_threads = static_cast<std::uint32_t>(threads);
    static_shared_bytes = info.resources.shared_bytes;
    // PoCL aborts a launch that needs too much. Older entries don't record OpenCL C's, and PoCL 3.1
    // gives each kernel the arrays of its whole module.
    if (cl_.is_pocl) {
      cl_ulong bytes = 0;
      KJIT_CL(clGetKernelWorkGroupInfo, kernel, cl_.device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
              &bytes, nullptr);
      static_shared_bytes =
          static_cast<std::uint32_t>(std::clamp<cl_ulong>(bytes, static_shared_bytes, UINT32_MAX));
    }
  }
  ~ClFunction() override {
    // A `cl_kernel` keeps its program.
    if (is_pinned_ || cl_.is_inherited()) os::abandon(kernel_.release());
  }

  void launch(const Launch& launch) override {
    const Dim3& grid = launch.config.grid;
    const Dim3& block = launch.config.block;
    const auto sizes = [](std::int64_t x, std::int64_t y, std::int64_t z) {
      return std::array{static_cast<std::size_t>(x), static_cast<std::size_t>(y),
                        static_cast<std::size_t>(z)};
    };
    const auto local = sizes(block.x, block.y, block.z);
    const auto global = sizes(grid.x * block.x, grid.y * block.y, grid.z * block.z);

    std::vector<Owned<cl_mem>> slices;
    const std::lock_guard lock(mutex_);  // Arguments are state of the kernel object.
    if (local != last_block_) {
      cl_.check_signals();  // PoCL runs its linker for each new block size.
      check_private_memory(local[0] * local[1] * local[2]);
      last_block_ = local;
    }
    shared_bytes_ = static_shared_bytes;
    for (cl_uint i = 0; i < info_.parameters.size(); ++i) set_argument(i, launch, slices);
    KJIT_CL(clEnqueueNDRangeKernel, static_cast<cl_command_queue>(launch.stream.native()),
            kernel_.get(), 3, nullptr, global.data(), local.data(), 0, nullptr, nullptr);
  }

  std::uint32_t occupancy(std::uint32_t, std::size_t) override {
    throw DeviceError("occupancy: OpenCL doesn't tell how many blocks fit on a compute unit");
  }

  void* native() override {
    is_pinned_ = true;
    return kernel_.get();
  }

 private:
  /// PoCL would overflow its stack, and end the host.
  void check_private_memory(std::size_t threads) const {
    if (private_bytes_ == 0 || threads * private_bytes_ <= cl_.max_private_bytes()) return;
    throw InvalidArgument(
        concat("launch ", info_.name, ": ", threads, " threads with ", private_bytes_,
               " bytes of private arrays each are past ", cl_.info().id, "'s limit of ",
               cl_.max_private_bytes(),
               " bytes for a block; use a smaller block or smaller arrays, or raise `ulimit -s`"));
  }

  void set_argument(cl_uint i, const Launch& launch, std::vector<Owned<cl_mem>>& slices) {
    using enum Parameter::Kind;
    const Parameter& parameter = info_.parameters[i];
    std::uint64_t bits = 0;
    if (parameter.kind == pointer || parameter.kind == local_memory) {
      std::memcpy(&bits, launch.values[i], sizeof bits);
    }
    switch (parameter.kind) {
      case hidden_shared: return set_local(i, launch.config.shared);
      case hidden_variables: return set_buffer(i, {program_.variables.get(), 0}, slices);
      case hidden_status: return set_buffer(i, {&cl_.status(), 0}, slices);
      case local_memory: return set_local(i, bits);
      case pointer:
        if (launch.buffers != nullptr && launch.buffers[i].allocation != nullptr) {
          return set_buffer(i, launch.buffers[i], slices);
        }
        return set_address(i, reinterpret_cast<void*>(bits));  // NOLINT(performance-no-int-to-ptr)
      default: return set_bytes(i, {static_cast<const char*>(launch.values[i]), parameter.size});
    }
  }

  /// A kernel keeps its arguments, and setting one costs the driver an allocation. Whoever took the
  /// native handle may have set others.
  void set_bytes(cl_uint i, std::string_view bytes) {
    if (bytes == last_bytes_[i] && !is_pinned_) return;
    KJIT_CL(clSetKernelArg, kernel_.get(), i, bytes.size(), bytes.data());
    last_bytes_[i] = bytes;
  }

  void set_local(cl_uint i, std::size_t bytes) {
    shared_bytes_ += bytes;
    if (shared_bytes_ > cl_.info().max_shared_bytes) {
      throw InvalidArgument(concat("launch ", info_.name, ": argument ", i + 1,
                                   " takes its local memory to ", shared_bytes_, " bytes, past ",
                                   cl_.info().id, "'s limit of ", cl_.info().max_shared_bytes));
    }
    KJIT_CL(clSetKernelArg, kernel_.get(), i, std::max<std::size_t>(bytes, 1), nullptr);
  }

  void set_address(cl_uint i, const void* address) {
    // PoCL keeps just the number. Another driver may keep the allocation that was there.
    const void* const last = std::exchange(last_addresses_[i], nullptr);
    if (address == nullptr) {
      return KJIT_CL(clSetKernelArg, kernel_.get(), i, sizeof(cl_mem), &address);
    }
    if (!cl_.has_svm) {
      throw InvalidArgument(concat("launch ", info_.name, ": argument ", i + 1,
                                   " is a raw address, and ", cl_.info().id,
                                   " has no shared virtual memory; pass a Buffer"));
    }
    if (address != last || !cl_.is_pocl || is_pinned_) {
      KJIT_CL(clSetKernelArgSVMPointer, kernel_.get(), i, address);
    }
    last_addresses_[i] = address;
  }

  void set_buffer(cl_uint i, Location at, std::vector<Owned<cl_mem>>& slices) {
    const cl_buffer_region region{at.offset, at.allocation->size() - at.offset};
    if (region.size == 0) return set_address(i, nullptr);
    if (const void* address = address_of(at)) return set_address(i, address);
    last_addresses_[i] = nullptr;
    cl_mem memory = memory_of(at);
    if (at.offset != 0) {
      memory = slices
                   .emplace_back(KJIT_CL_CREATE(clCreateSubBuffer, memory, 0,
                                                CL_BUFFER_CREATE_TYPE_REGION, &region))
                   .get();
    }
    KJIT_CL(clSetKernelArg, kernel_.get(), i, sizeof(cl_mem), &memory);
  }

  ClModule& program_;
  ClContext& cl_;
  const KernelInfo& info_;
  Owned<cl_kernel> kernel_;
  std::size_t private_bytes_;
  std::atomic<bool> is_pinned_{false};
  std::mutex mutex_;
  std::size_t shared_bytes_ = 0;  ///< Of the launch whose arguments are being set.
  std::array<std::size_t, 3> last_block_{};
  std::vector<std::string> last_bytes_{info_.parameters.size()};
  std::vector<const void*> last_addresses_ = std::vector<const void*>(info_.parameters.size());
};

std::unique_ptr<Function> ClModule::function(const KernelInfo& kernel) {
  const auto arrays = private_bytes_.find(kernel.lowered_name);
  return std::make_unique<ClFunction>(
      *this, kernel, KJIT_CL_CREATE(clCreateKernel, program_.get(), kernel.lowered_name.c_str()),
      arrays != private_bytes_.end() ? arrays->second : 0);
}

}  // namespace

std::shared_ptr<ModuleImpl> ClContext::load(const Binary& binary, std::string_view device_code) {
  check_signals();
  return std::make_shared<ClModule>(*this, binary, device_code);
}

}  // namespace kjit::drivers::opencl
