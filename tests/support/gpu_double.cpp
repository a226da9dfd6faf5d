#include "support/gpu_double.h"

#include "os/environment.h"
#include "os/shared_library.h"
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

std::string value_device() {
  const std::string gpu = kjit::os::variable("KJIT_TEST_GPU");
  return gpu.empty() ? "cpu" : gpu;
}

}  // namespace test
