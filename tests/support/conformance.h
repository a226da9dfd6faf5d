#pragma once

// The fixture of the suites that every driver must pass.

#include <array>
#include <map>
#include <optional>

#include "support/gpu_double.h"
#include "support/sandbox.h"

namespace test {

/// The parameter of the kernel `mixed`, which a double must know too.
struct alignas(16) Mixed {
  char tag;
  alignas(16) std::array<double, 4> wide;
  std::array<float, 3> narrow;
  const int* extra;
};

/// On a double, it checks at the end for misuse and leaks.
class Conformance : public Sandbox, public testing::WithParamInterface<const char*> {
 protected:
  Conformance();
  ~Conformance() override;

  Kernel saxpy() { return engine->kernel(axpy, {float32, 1}, device); }
  Buffer floats(std::size_t count, float value) const {
    return device.upload(std::vector<float>(count, value));
  }

  const std::string name = GetParam();
  doubles::Control* const fake = name == "cpu" ? nullptr : gpu_double(name);
  // A double's second device shows that kjit makes the right one current.
  const Device device = Device::open(fake != nullptr ? name + "1" : name);
  std::optional<Engine> engine{std::in_place, config};
  int pinned_modules = 0;

 private:
  std::map<std::string, int> live_before_;
};

}  // namespace test
