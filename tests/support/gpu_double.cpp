#include "support/gpu_double.h"

#include "os/environment.h"
#include "os/files.h"
#include "support/paths.h"

namespace test {

doubles::Control* gpu_double(const std::string& backend) {
  if (value_device() == backend) return nullptr;
  doubles::Control* (*control)() = nullptr;
  kjit::os::SharedLibrary(
      built(backend == "cuda" ? "lib/doubles/libcuda.so.1" : "lib/doubles/libamdhip64.so"))
      .require(control, "kjit_double_control");
  return control();
}

kjit::os::SharedLibrary driver_library(const std::string& backend) {
  const char* const stem = backend == "cuda" ? "libcuda.so" : "libamdhip64.so";
  for (const std::string& path : kjit::os::loaded_libraries()) {
    if (kjit::os::file_name(path).starts_with(stem)) return kjit::os::SharedLibrary(path);
  }
  return kjit::os::SharedLibrary(stem);
}

std::string value_device() {
  const std::string gpu = kjit::os::variable("KJIT_TEST_GPU");
  return gpu.empty() ? "cpu" : gpu;
}

}  // namespace test
