#pragma once

#include <kjit/export.h>
#include <kjit/key.h>

#include <string>
#include <string_view>

namespace kjit {

enum class Backend { cuda, hip, opencl };

KJIT_API std::string_view name_of(Backend backend);

/// What to compile for: `sm_90`, `sm_90a`, `sm_100f`, `compute_90` (PTX), `gfx90a`,
/// `gfx90a:xnack-` or `spirv64`.
class KJIT_API Target {
 public:
  /// Checks the form, in any case, and throws InvalidArgument listing the valid ones. Whether a
  /// compiler knows the architecture is found out when one is needed.
  static Target parse(std::string_view text);

  Backend backend() const { return backend_; }
  /// Lower case, with AMD features in alphabetical order.
  const std::string& str() const { return name_; }

  friend bool operator==(const Target& a, const Target& b) { return a.name_ == b.name_; }
  friend bool operator!=(const Target& a, const Target& b) { return !(a == b); }

 private:
  friend struct Access;
  KJIT_HIDDEN Target(Backend backend, std::string name);

  Backend backend_;
  std::string name_;
  Digest digest_;
};

}  // namespace kjit
