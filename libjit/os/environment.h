// What the process was started with: its variables, its libraries and its share of the machine.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kjit::os {

/// Empty if unset.
std::string variable(const char* name);
/// Every variable, as NAME=VALUE.
std::vector<std::string> environment();
/// The value of one of `variables`. Empty if it is not among them.
std::string variable_in(const std::vector<std::string>& variables, std::string_view name);
/// Those of `variables` that start with one of `prefixes`, sorted.
std::vector<std::string> variables_starting(const std::vector<std::string>& variables,
                                            std::span<const std::string_view> prefixes);
/// The same, of this process's.
std::vector<std::string> variables_starting(std::span<const std::string_view> prefixes);
/// The file that a shell with this `PATH` would run for the name. Empty if there is none.
std::string find_program(const std::string& name, std::string_view search_path = variable("PATH"));
/// The non-empty items of a list such as `PATH`.
std::vector<std::string> path_list(std::string_view text);

/// The folders of `PYTHONPATH`, and the `site-packages` that holds kjit, if one does.
std::vector<std::string> nearby_python_packages();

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
