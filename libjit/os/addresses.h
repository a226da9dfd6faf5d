// Turns the randomization of a child's addresses off.
#pragma once

#include <sys/personality.h>

namespace kjit::os {

inline constexpr unsigned long query_personality = 0xffffffff;

inline bool has_fixed_addresses() {
  const int flags = ::personality(query_personality);
  return flags != -1 && (flags & ADDR_NO_RANDOMIZE) != 0;
}

/// Affects the programs that this thread starts while it lives, unless a seccomp filter forbids it.
class FixedAddresses {
 public:
  FixedAddresses() { ::personality(before_ | ADDR_NO_RANDOMIZE); }
  FixedAddresses(const FixedAddresses&) = delete;
  FixedAddresses& operator=(const FixedAddresses&) = delete;
  ~FixedAddresses() { ::personality(before_); }

 private:
  const unsigned long before_ = static_cast<unsigned>(::personality(query_personality));
};

}  // namespace kjit::os
