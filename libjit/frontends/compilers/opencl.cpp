#include "frontends/compilers/opencl.h"

#include "frontends/verbatim_outputs.h"

namespace kjit::frontends {
namespace {

using namespace vendor;

cl_device_id open_device(const Setup& setup) {
  if (!setup.companions.empty()) opencl(setup.companions[0].c_str());
  return find_device(setup.library);
}

/// Runs one of the queries that give their size first, and adds its bytes or its status.
void add_answer(Compilation& result, const std::string& name, const auto& query) {
  std::size_t size = 0;
  cl_int status = query(0, nullptr, &size);
  std::string bytes(size, '\0');
  if (status == CL_SUCCESS && size > 0) status = query(size, bytes.data(), nullptr);
  result.outputs.emplace_back(status == CL_SUCCESS ? name : outputs::refusal(name),
                              status == CL_SUCCESS ? std::move(bytes) : concat(status));
}

void add_arguments(Compilation& result, cl_kernel kernel) {
  const std::string name = kernel_name(kernel);
  const auto count = object_value<cl_uint>(opencl().clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  // With one past the last, since drivers differ in how they refuse it.
  for (cl_uint index = 0; index <= count; ++index) {
    for (cl_uint query = CL_KERNEL_ARG_ADDRESS_QUALIFIER; query <= CL_KERNEL_ARG_NAME; ++query) {
      add_answer(result, outputs::argument_info(name, index, query), [&](auto... destination) {
        return opencl().clGetKernelArgInfo(kernel, index, query, destination...);
      });
    }
  }
}

}  // namespace

OpenClCompiler::OpenClCompiler(const Setup& setup)
    : device_(open_device(setup)),
      context_(KJIT_CL_CREATE(clCreateContext, nullptr, 1, &device_, nullptr, nullptr)) {}

Compilation OpenClCompiler::compile_verbatim(const Invocation& call) const {
  const char* text = call.source.c_str();
  const std::size_t size = call.source.size();
  const Owned<cl_program> program(
      KJIT_CL_CREATE(clCreateProgramWithSource, context_.get(), 1, &text, &size));
  Compilation result{.status = opencl().clBuildProgram(program.get(), 1, &device_,
                                                       join(call.options, " ").c_str(), nullptr,
                                                       nullptr)};
  add_answer(result, std::string(outputs::opencl_log), [&](auto... destination) {
    return opencl().clGetProgramBuildInfo(program.get(), device_, CL_PROGRAM_BUILD_LOG,
                                          destination...);
  });
  if (result.status != CL_SUCCESS) return result;

  result.outputs.emplace_back(outputs::opencl_binary, binary_of(program.get()));
  cl_uint count = 0;
  KJIT_CL(clCreateKernelsInProgram, program.get(), 0, nullptr, &count);
  std::vector<cl_kernel> kernels(count);
  if (count > 0) KJIT_CL(clCreateKernelsInProgram, program.get(), count, kernels.data(), nullptr);
  for (cl_kernel kernel : kernels) add_arguments(result, Owned<cl_kernel>(kernel).get());
  return result;
}

}  // namespace kjit::frontends
