#include "support/conformance.h"

namespace test {
namespace {

template <class Parameters>
doubles::Emulation emulation(void (*run)(const Parameters&, const doubles::LaunchRecord&),
                             std::size_t bytes = sizeof(Parameters)) {
  return {bytes, [run](const doubles::LaunchRecord& launch) {
            Parameters parameters{};
            launch.parameters.copy(reinterpret_cast<char*>(&parameters), sizeof parameters);
            run(parameters, launch);
          }};
}

int& variable(const doubles::LaunchRecord& launch, const char* name) {
  return *reinterpret_cast<int*>(launch.variables.at(name));
}

/// What the suites' kernels do, for a double.
void teach(doubles::Control& control) {
  struct Axpy {
    float a;
    const float* x;
    float* y;
    long n;
  };
  struct MixedCall {
    signed char small;
    Mixed m;
    bool flag;
    unsigned short count;
    const void* nothing;
    double* out;
  };
  control.kernels["axpyIfLi1"] = emulation<Axpy>([](const Axpy& p, const auto& launch) {
    for (long i = 0; i < std::min<long>(p.n, long{launch.grid[0]} * launch.block[0]); ++i) {
      p.y[i] += p.a * p.x[i];
    }
  });
  control.kernels["mixed"] = emulation<MixedCall>(
      [](const MixedCall& p, const auto&) {
        *p.out = p.small + p.m.tag + p.m.wide[3] + p.m.narrow[2] + p.flag + p.count +
                 (p.nothing == nullptr) + (p.m.extra ? *p.m.extra : 0);
      },
      offsetof(MixedCall, out) + sizeof(double*));
  control.kernels["bumpILi3"] = {0, [](const auto& launch) {
                                   variable(launch, "counter") +=
                                       3 * variable(launch, "_ZN6tuning4stepE");
                                 }};
  control.kernels["slow"] = emulation<int*>([](int* const& ended, const auto&) {
    if (ended != nullptr) *ended = 1;
  });
  control.kernels["fetch"] = emulation<int*>(
      [](int* const& out, const auto& launch) { *out = variable(launch, "counter"); });
}

}  // namespace

Conformance::Conformance() {
  if (fake == nullptr) return;
  teach(*fake);
  device.synchronize();
  live_before_ = fake->live;
}

Conformance::~Conformance() {
  engine.reset();
  if (fake == nullptr) return;
  device.synchronize();
  EXPECT_THAT(std::exchange(fake->violations, {}), IsEmpty());
  live_before_["module"] += pinned_modules;
  for (const auto& [kind, count] : fake->live) {
    // HIP's relays stay. Driver.StreamsAndEventsAreBounded counts those.
    if (name == "hip" && kind == "stream") continue;
    EXPECT_EQ(count, live_before_[kind]) << "leaked: " << kind;
  }
  EXPECT_EQ(fake->current_device(), name == "cuda" ? -1 : 0);
}

}  // namespace test
