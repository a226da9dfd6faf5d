#include "frontends/worker/frontend.h"

using namespace kjit::frontends;

int main() {
  serve([](const Setup& setup) {
    if (setup.compiler == Compiler::command) return make_command(setup);
    if (is_compiler_driver(setup.compiler)) return make_compiler_driver(setup);
    if (setup.is_verbatim) return make_verbatim_library(setup);
    if (setup.compiler == Compiler::nvrtc) return make_nvrtc(setup);
    return setup.compiler == Compiler::hiprtc ? make_hiprtc(setup) : make_opencl_driver(setup);
  });
}
