// A framework's extension, built by another compiler than the wheel's.
#include <kjit/kjit.h>

#include <exception>

extern "C" int compile_and_fail() {
  kjit::Engine engine;
  const kjit::Target target = kjit::Target::parse("spirv64");
  engine.compile(kjit::Template("__global__ void k() {}", "k"), {}, target);
  try {
    engine.compile(kjit::Template("__global__ void k() { mistake; }", "k"), {}, target);
  } catch (const kjit::CompileError&) {
    return std::uncaught_exceptions();  // It is 0 only if both sides count in one C++ library.
  }
  return 1;
}
