#pragma once

#include <string>

#include "doubles/control.h"
#include "os/shared_library.h"

namespace test {

/// Loads the double for `cuda` or `hip`, so that kjit finds it in place of a driver. Call it before
/// any device of that kind is opened. Null if `KJIT_TEST_GPU` says that this machine has a real
/// one.
doubles::Control* gpu_double(const std::string& backend);

/// The driver or double that kjit has opened, for a test that plays the host.
kjit::os::SharedLibrary driver_library(const std::string& backend);

/// Where kernels run to have their values checked: a real GPU if there is one, or else the CPU.
std::string value_device();

}  // namespace test
