#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace doubles {

struct LaunchRecord {
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared = 0;
  std::array<unsigned, 3> cluster{};
  bool cooperative = false;
  bool dependent = false;
  /// The arguments, at the offsets that the binary gives them.
  std::string parameters;
  /// The module's variables.
  std::map<std::string, char*> variables;
};

/// A double can't run GPU code, so a test says what each kernel does.
struct Emulation {
  std::size_t parameter_bytes;  ///< A binary that lays its parameters out otherwise is refused.
  std::function<void(const LaunchRecord&)> run;
};

/// What a `CUcontext` points to. A test makes one of its own to play the host.
struct Context {
  int device;
  unsigned long long id;
  bool is_destroyed = false;
};

/// How a test steers a double, and what it learns from it. `kjit_double_control` returns it.
struct Control {
  std::string architecture;
  int driver_version = 0;
  std::map<std::string, Emulation> kernels;  ///< By a part of the lowered name.
  int start_status = 0;                      ///< What initializing the driver returns.
  int refuse_next_loads = 0;
  int refusal = 200;     ///< The status of those.
  int first_device = 0;  ///< The card that has the ordinal 0, as `*_VISIBLE_DEVICES` would choose.
  int fault = 0;         ///< Set as by a kernel that failed, after which every call fails with it.
  std::size_t capacity = 512 << 20;  ///< For all allocations together.

  std::vector<std::string> violations;
  LaunchRecord last_launch;
  int launches = 0;
  int loads = 0;
  std::map<std::string, int> live;      ///< Handles that are not yet destroyed, by kind.
  std::function<int()> current_device;  ///< On this thread. -1 for none.
};

}  // namespace doubles
