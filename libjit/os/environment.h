// What the process was started with: its variables, its libraries and its share of the machine.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kjit::os {

/// Empty if unset.
std::string variable(const char* name);
/// Every variable, as NAME=VALUE.
std::vector<std::string> environment();
/// The non-empty items of a list such as `PATH`.
std::vector<std::string> path_list(std::string_view text);

/// From `HOME` or the account. Empty for a user with neither.
std::string home_dir();
unsigned user_id();

struct Allowance {
  unsigned cores;
  std::uint64_t memory_bytes;
};

/// What this process may use, by its affinity, its cgroups and the machine.
Allowance allowance();
/// `limits` lowered by those of the cgroups in `membership` (as in /proc/self/cgroup), which are
/// mounted at `mount`.
Allowance apply_cgroups(Allowance limits, std::string_view membership, const std::string& mount);

}  // namespace kjit::os
