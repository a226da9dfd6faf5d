// The producer of an OpenCL device's own binaries, which is the slow second stage of a compile.
#pragma once

#include <memory>

#include "drivers/driver.h"
#include "producers/template_compile.h"

namespace kjit::producers {

/// For a device that has a compiler of its own. `binary` must outlive the action. Throws
/// DeviceError if the device takes only source, and the binary is not from OpenCL C.
std::unique_ptr<actions::Action> device_build(actions::ActionCache& cache, Compilers& compilers,
                                              TemplateCompiler& templates, const Binary& binary,
                                              const drivers::Context& device);

}  // namespace kjit::producers
