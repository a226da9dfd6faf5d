#include "os/environment.h"

#include <pwd.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.h"
#include "os/files.h"
#include "os/shared_library.h"

namespace kjit::os {
namespace {

/// The number in a file of numbers separated by spaces. `max` and -1, meaning no limit, give none.
std::optional<std::uint64_t> number_in(const std::string& path, std::size_t index = 0) {
  const std::string text = read_file(path).value_or("");
  const auto words = split(trim(text), ' ');
  return index < words.size() ? to_number<std::uint64_t>(words[index]) : std::nullopt;
}

void lower_cores(Allowance& limits, std::optional<std::uint64_t> quota,
                 std::optional<std::uint64_t> period) {
  if (!quota || !period || *period == 0) return;
  const std::uint64_t cores = (*quota + *period - 1) / *period;
  limits.cores = static_cast<unsigned>(std::clamp<std::uint64_t>(cores, 1, limits.cores));
}

void apply_folder(Allowance& limits, const std::string& dir) {
  lower_cores(limits, number_in(dir + "/cpu.max"), number_in(dir + "/cpu.max", 1));
  lower_cores(limits, number_in(dir + "/cpu.cfs_quota_us"), number_in(dir + "/cpu.cfs_period_us"));
  for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
    limits.memory_bytes = std::min(limits.memory_bytes, number_in(dir + file).value_or(UINT64_MAX));
  }
}

}  // namespace

std::string variable(const char* name) {
  const char* value = ::secure_getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> environment() {
  std::vector<std::string> all;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    all.emplace_back(*entry);
  }
  return all;
}

std::string variable_in(const std::vector<std::string>& variables, std::string_view name) {
  const std::string prefix = concat(name, '=');
  const auto found = std::ranges::find_if(
      variables, [&](const std::string& variable) { return variable.starts_with(prefix); });
  return found != variables.end() ? found->substr(prefix.size()) : "";
}

static std::vector<std::string> sorted_matches(const auto& variables,
                                               std::span<const std::string_view> prefixes) {
  std::vector<std::string> chosen;
  for (const std::string_view variable : variables) {
    const auto has = [&](std::string_view prefix) { return variable.starts_with(prefix); };
    if (std::ranges::any_of(prefixes, has)) chosen.emplace_back(variable);
  }
  std::ranges::sort(chosen);
  return chosen;
}

std::vector<std::string> variables_starting(const std::vector<std::string>& variables,
                                            std::span<const std::string_view> prefixes) {
  return sorted_matches(variables, prefixes);
}

std::vector<std::string> variables_starting(std::span<const std::string_view> prefixes) {
  std::size_t count = 0;
  while (environ != nullptr && environ[count] != nullptr) ++count;
  return sorted_matches(std::span(environ, count), prefixes);
}

std::string find_program(const std::string& name, std::string_view search_path) {
  if (contains(name, "/")) return name;
  for (const std::string& dir : path_list(search_path)) {
    std::string path = concat(dir, '/', name);
    if (::access(path.c_str(), X_OK) == 0 && !is_dir(path)) return path;
  }
  return "";
}

std::vector<std::string> path_list(std::string_view text) {
  std::vector<std::string> paths;
  for (const std::string_view item : split(text, ':')) {
    if (!item.empty()) paths.emplace_back(item);
  }
  return paths;
}

std::vector<std::string> nearby_python_packages() {
  constexpr std::string_view ending = "-packages";  // Debian says `dist-packages`.
  std::vector<std::string> dirs = path_list(variable("PYTHONPATH"));
  const std::string self = own_module_path();
  if (const std::size_t at = self.rfind(concat(ending, '/')); at != self.npos) {
    dirs.push_back(self.substr(0, at + ending.size()));
  }
  return dirs;
}

std::string home_dir() {
  if (std::string home = variable("HOME"); !home.empty()) return home;
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  ::getpwuid_r(::geteuid(), &account, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_dir : "";
}

unsigned user_id() { return ::geteuid(); }

Allowance apply_cgroups(Allowance limits, std::string_view membership, const std::string& mount) {
  for (const std::string_view line : split(membership, '\n')) {
    const auto parts = split(line, ':');
    if (parts.size() != 3) continue;
    const std::string base = concat(mount, '/', parts[1]);
    // A limit on any ancestor applies too.
    for (std::string_view group = parts[2];; group = group.substr(0, group.rfind('/'))) {
      apply_folder(limits, concat(base, group));
      if (!contains(group, "/")) break;
    }
  }
  return limits;
}

Allowance allowance() {
  cpu_set_t set;
  const long cores = ::sched_getaffinity(0, sizeof set, &set) == 0
                         ? CPU_COUNT(&set)
                         : ::sysconf(_SC_NPROCESSORS_ONLN);
  const Allowance machine{
      static_cast<unsigned>(std::max(cores, 1L)),
      static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE))};
  return apply_cgroups(machine, read_file("/proc/self/cgroup").value_or(""), "/sys/fs/cgroup");
}

}  // namespace kjit::os
