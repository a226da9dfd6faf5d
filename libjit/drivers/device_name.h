// Parses names of devices, such as `cpu` and `cuda:1`.
#pragma once

#include <kjit/target.h>

#include <optional>
#include <string>
#include <string_view>

namespace kjit::drivers {

/// What a user's name for a device asks for.
struct DeviceName {
  enum class Kind { automatic, cpu, exact };
  Kind kind = Kind::exact;
  Backend backend = Backend::opencl;
  std::string id;  ///< As in DeviceInfo, for an exact one.

  static std::optional<DeviceName> parse(std::string_view text);
};

}  // namespace kjit::drivers
