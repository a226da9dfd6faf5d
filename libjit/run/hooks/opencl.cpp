// A program that is served is never built. It keeps its source, and a second program, made from the
// devices' binaries, provides its kernels.

#include "vendor/opencl.h"

#include <algorithm>

#include "frontends/verbatim_outputs.h"
#include "run/hooks/hooks.h"

namespace kjit::run {
namespace {

using namespace vendor;
namespace outputs = frontends::outputs;

constexpr ToolKind tool = ToolKind::opencl;

struct Program {
  cl_program handle;
  std::string options;
  std::vector<cl_device_id> devices;
  std::vector<Answer> answers{};  ///< One for each device.
  Owned<cl_program> built{};      ///< Null if the build failed.
  std::atomic<int> kernels = 0;
};

/// It holds a reference to the caller's program, as a kernel of that program would.
struct Kernel {
  explicit Kernel(std::shared_ptr<Program> its_program) : program(std::move(its_program)) {}

  const std::shared_ptr<Program> program;
  std::atomic<int> references = 1;  ///< The driver's own count includes queued commands.
};

using Programs = Handles<Program>;
using Kernels = Handles<Kernel>;

/// Answers one of the queries whose last three arguments start at `index`.
cl_int give(const Intercepted& call, std::size_t index, std::string_view bytes) {
  if (char* const value = call.argument<char*>(index + 1)) {
    if (call.argument<std::size_t>(index) < bytes.size()) return CL_INVALID_VALUE;
    bytes.copy(value, bytes.size());
  }
  if (auto* const size = call.argument<std::size_t*>(index + 2)) *size = bytes.size();
  return CL_SUCCESS;
}

/// Nothing if the answer has neither the output nor a status in its place.
std::optional<cl_int> give(const Intercepted& call, std::size_t index, const Answer& answer,
                           std::string_view name) {
  if (const std::string* bytes = answer.find(name)) return give(call, index, *bytes);
  const std::string* const status = answer.find(outputs::refusal(name));
  return status != nullptr ? to_number<cl_int>(*status) : std::nullopt;
}

/// Empty if the query fails.
template <class T>
std::vector<T> program_list(cl_program program, cl_program_info name) {
  std::size_t size = 0;
  opencl().clGetProgramInfo(program, name, 0, nullptr, &size);
  std::vector<T> items(size / sizeof(T));  // NOLINT(bugprone-sizeof-expression): some are handles.
  if (size > 0) KJIT_CL(clGetProgramInfo, program, name, size, items.data(), nullptr);
  return items;
}

// Programs.

Owned<cl_program> build_from_binaries(const Program& program) {
  std::vector<std::size_t> sizes;
  std::vector<const unsigned char*> binaries;
  for (const Answer& answer : program.answers) {
    const std::string& binary = answer.outputs.at(std::string(outputs::opencl_binary));
    sizes.push_back(binary.size());
    binaries.push_back(reinterpret_cast<const unsigned char*>(binary.data()));
  }
  Owned<cl_program> built(KJIT_CL_CREATE(
      clCreateProgramWithBinary,
      object_value<cl_context>(opencl().clGetProgramInfo, program.handle, CL_PROGRAM_CONTEXT),
      static_cast<cl_uint>(sizes.size()), program.devices.data(), sizes.data(), binaries.data(),
      nullptr));
  KJIT_CL(clBuildProgram, built.get(), 0, nullptr, program.options.c_str(), nullptr, nullptr);
  return built;
}

/// False if the real driver must build it.
bool serve_devices(const Intercepted& call, Program& program, const std::string& source) {
  const std::vector<std::string_view> words = split(program.options, ' ');
  for (cl_device_id device : program.devices) {
    auto answer = serve(tool, [&](verbatim::Tools& tools) {
      return Prepared{
          verbatim::library_call(tool, {.source = source, .options = {words.begin(), words.end()}},
                                 os::absolute(".")),
          tools.opencl_driver(device_build_name(device), driver_library(device), call.library())};
    });
    if (!answer) return false;
    program.answers.push_back(std::move(*answer));
  }
  const auto has_failed = [](const Answer& answer) { return answer.status != CL_SUCCESS; };
  if (std::ranges::none_of(program.answers, has_failed))
    program.built = build_from_binaries(program);
  return true;
}

cl_int build(Intercepted& call) {
  auto* const handle = call.argument<cl_program>(0);
  const auto count = call.argument<cl_uint>(1);
  const auto* const named = call.argument<const cl_device_id*>(2);
  const char* const options = call.argument<const char*>(3);
  auto* const notify = call.argument<void (*)(cl_program, void*)>(4);
  void* const user_data = call.argument<void*>(5);
  if (const auto old = Programs::all().find(handle); old && old->kernels > 0)
    return CL_INVALID_OPERATION;
  if ((count == 0) != (named == nullptr) || (notify == nullptr && user_data != nullptr)) {
    return call.pass_for_status();
  }
  Programs::all().set(handle, nullptr);

  opencl(call.library());
  const std::vector<char> source = program_list<char>(handle, CL_PROGRAM_SOURCE);
  if (source.empty() || source[0] == '\0') return call.pass_for_status();
  const std::shared_ptr<Program> program(
      new Program{handle, options != nullptr ? options : "",
                  program_list<cl_device_id>(handle, CL_PROGRAM_DEVICES)});
  if (count > 0 && !std::ranges::is_permutation(std::span(named, count), program->devices)) {
    record_uncached(tool, "builds for only some of its context's devices");
    return call.pass_for_status();
  }
  if (!serve_devices(call, *program, source.data())) return call.pass_for_status();

  Programs::all().set(handle, program);
  if (notify != nullptr) call.afterwards = [=] { notify(handle, user_data); };
  return program->built ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

cl_int release(cl_program handle) {
  if (object_value<cl_uint>(opencl().clGetProgramInfo, handle, CL_PROGRAM_REFERENCE_COUNT) == 1) {
    Programs::all().set(handle, nullptr);
  }
  return opencl().clReleaseProgram(handle);
}

cl_int give_build_info(const Intercepted& call, const Program& program) {
  const auto device = std::ranges::find(program.devices, call.argument<cl_device_id>(1));
  if (device == program.devices.end()) return call.pass_for_status();
  const Answer& answer =
      program.answers.at(static_cast<std::size_t>(device - program.devices.begin()));
  switch (call.argument<cl_program_build_info>(2)) {
    case CL_PROGRAM_BUILD_LOG:
      return give(call, 3, answer, outputs::opencl_log).value_or(CL_INVALID_VALUE);
    case CL_PROGRAM_BUILD_OPTIONS: return give(call, 3, program.options + '\0');
    case CL_PROGRAM_BUILD_STATUS:
      return give(call, 3,
                  bytes_of<cl_build_status>(program.built ? CL_BUILD_SUCCESS : CL_BUILD_ERROR));
    default:
      return static_cast<cl_int>(
          call.pass_on(program.built ? program.built.get() : program.handle));
  }
}

bool is_about_binaries(cl_program_info name) {
  constexpr std::array<cl_program_info, 6> names{CL_PROGRAM_BINARY_SIZES,
                                                 CL_PROGRAM_BINARIES,
                                                 CL_PROGRAM_NUM_KERNELS,
                                                 CL_PROGRAM_KERNEL_NAMES,
                                                 CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT,
                                                 CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT};
  return std::ranges::count(names, name) > 0;
}

// Kernels.

kjit_word adopt(kjit_word kernel, const std::shared_ptr<Program>& program) {
  if (kernel == 0) return kernel;
  ++program->kernels;
  opencl().clRetainProgram(program->handle);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  Kernels::all().set(reinterpret_cast<void*>(kernel), std::make_shared<Kernel>(program));
  return kernel;
}

cl_int create_kernels(const Intercepted& call, const std::shared_ptr<Program>& program) {
  const auto status = static_cast<cl_int>(call.pass_on(program->built.get()));
  const auto* const kernels = call.argument<cl_kernel*>(2);
  if (status != CL_SUCCESS || kernels == nullptr) return status;
  cl_uint count = 0;
  opencl().clCreateKernelsInProgram(program->built.get(), 0, nullptr, &count);
  for (cl_kernel kernel : std::span(kernels, count))
    adopt(reinterpret_cast<kjit_word>(kernel), program);
  return status;
}

kjit_word word_of(cl_int status) { return static_cast<kjit_word>(status); }

kjit_word on_program(const Intercepted& call, const std::shared_ptr<Program>& program) {
  const std::string_view function = call.name();
  if (function == "clReleaseProgram") return word_of(release(program->handle));
  if (function == "clGetProgramBuildInfo") return word_of(give_build_info(call, *program));
  if (!program->built) return call.pass();
  if (function == "clCreateKernel") return adopt(call.pass_on(program->built.get()), program);
  if (function == "clCreateKernelsInProgram") return word_of(create_kernels(call, program));
  if (function == "clGetProgramInfo" && is_about_binaries(call.argument<cl_program_info>(1))) {
    return call.pass_on(program->built.get());
  }
  return call.pass();
}

kjit_word on_kernel(const Intercepted& call, Kernel& kernel) {
  const std::string_view function = call.name();
  auto* const handle = call.argument<cl_kernel>(0);
  Program& program = *kernel.program;
  if (function == "clCloneKernel") return adopt(call.pass(), kernel.program);
  if (function == "clRetainKernel") ++kernel.references;
  if (function == "clReleaseKernel" && --kernel.references == 0) {
    Kernels::all().set(handle, nullptr);
    const kjit_word status = call.pass();
    --program.kernels;
    release(program.handle);
    return status;
  }
  if (function == "clGetKernelInfo" && call.argument<cl_kernel_info>(1) == CL_KERNEL_PROGRAM) {
    return word_of(give(call, 2, {reinterpret_cast<const char*>(&program.handle), sizeof(void*)}));
  }
  if (function == "clGetKernelArgInfo") {
    const auto count = object_value<cl_uint>(opencl().clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS);
    const std::string name = outputs::argument_info(
        kernel_name(handle), std::min(call.argument<cl_uint>(1), count), call.argument<cl_uint>(2));
    if (const auto status = give(call, 3, program.answers.at(0), name)) return word_of(*status);
  }
  return call.pass();
}

}  // namespace

kjit_word hook_opencl(Intercepted& call) {
  const void* const handle = call.argument<void*>(0);
  if (call.name() == "clBuildProgram") return word_of(build(call));
  if (call.name() == "clCreateProgramWithSource") {
    // Two threads that released a program together may have left its address known.
    const kjit_word made = call.pass();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    Programs::all().set(reinterpret_cast<void*>(made), nullptr);
    return made;
  }
  if (call.name() == "clCompileProgram") {
    record_uncached(tool, "compiles and links in separate steps");
    Programs::all().set(handle, nullptr);
    return call.pass();
  }
  if (const auto program = Programs::all().find(handle)) return on_program(call, program);
  if (const auto kernel = Kernels::all().find(handle)) return on_kernel(call, *kernel);
  return call.pass();
}

}  // namespace kjit::run
