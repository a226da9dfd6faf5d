#include "base/text.h"
#include "frontends/worker/frontend.h"
#include "frontends/worker/unit.h"
#include "os/environment.h"
#include "vendor/opencl.h"

// OpenCL's second stage. The driver's compiler runs here, where it can't hang or crash the host.
namespace kjit::frontends {
namespace {

using namespace vendor;

/// PoCL's binary has code for any size of block. Beside it is the bitcode, from which PoCL would
/// compile again in the host at each size's first launch. Under another name, it doesn't find that.
std::string without_pocls_bitcode(std::string binary) {
  if (!binary.starts_with("poclbin") || os::variable("POCL_WORK_GROUP_SPECIALIZATION") == "1")
    return binary;
  return replace_all(binary, "program.bc", "program.no");
}

class OpenClFrontend final : public Frontend {
 public:
  explicit OpenClFrontend(const Setup& setup)
      : setup_(setup),
        device_(find_device(setup.library)),
        context_(KJIT_CL_CREATE(clCreateContext, nullptr, 1, &device_, nullptr, nullptr)) {}

  Reply run(const Job& job) override try {
    if (job.task == Task::build_spir) {
      return build(program_from_binary(context_.get(), device_, job.source),
                   "-x spir -spir-std=1.2");
    }
    if (job.task == Task::build_spirv) {
      return build(Owned<cl_program>(KJIT_CL_CREATE(clCreateProgramWithIL, context_.get(),
                                                    job.source.data(), job.source.size())),
                   "");
    }
    return build_source(job);
  } catch (const DeviceError& error) {
    return rejection(error.what());
  }

 private:
  Reply build_source(const Job& job) const {
    Snapshot snapshot(setup_, job.roots);
    FileView files(setup_, job, snapshot, {"cluda"});
    const std::string unit = unit_head(job, files.source_path()) + unit_tail(job);
    const char* text = unit.c_str();
    Reply reply =
        build(Owned<cl_program>(
                  KJIT_CL_CREATE(clCreateProgramWithSource, context_.get(), 1, &text, nullptr)),
              concat(join(files.include_options(), " "), ' ', join(compiler_options(job), " ")));
    files.complete(reply);
    return reply;
  }

  Reply build(const Owned<cl_program>& program, const std::string& options) const {
    const cl_int status =
        opencl().clBuildProgram(program.get(), 1, &device_, options.c_str(), nullptr, nullptr);
    Reply reply{.log = build_log(program.get(), device_)};
    if (status == CL_BUILD_PROGRAM_FAILURE) return rejection(reply.log);
    check_opencl(status, "clBuildProgram");

    // A driver that hands back nothing leaves the code empty, and the host then builds for itself.
    reply.code = without_pocls_bitcode(binary_of(program.get()));
    reply.metadata.format = Format::device_binary;
    return reply;
  }

  const Setup& setup_;
  cl_device_id device_;
  Owned<cl_context> context_;
};

}  // namespace

std::unique_ptr<Frontend> make_opencl_driver(const Setup& setup) {
  return std::make_unique<OpenClFrontend>(setup);
}

}  // namespace kjit::frontends
