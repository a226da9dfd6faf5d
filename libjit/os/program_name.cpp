#include "os/program_name.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "os/environment.h"
#include "os/files.h"

namespace kjit::os {

std::string own_name_of(std::span<const std::string> command) {
  if (command.empty()) return "";
  std::string program = file_name(command[0]);
  const auto starts_it = [&](const char* start) { return program.starts_with(start); };
  if (std::ranges::any_of(std::array{"nvcc", "ptxas", "hipcc"}, starts_it)) return "";
  const bool is_shell = program == "sh" || program == "bash" || program == "dash";
  if (!is_shell && !starts_it("python") && !starts_it("perl")) return program;

  for (std::size_t i = 1; i < command.size() && command[i] != "-c"; ++i) {
    if (command[i] == "-X" || command[i] == "-W") {
      ++i;
    } else if (!command[i].starts_with('-')) {
      return file_name(command[i]) == "hipcc" ? "" : file_name(command[i]);
    }
  }
  return "";
}

const std::string& program_name() {
  static const std::string* const name = new std::string([] {
    const std::string line = read_file("/proc/self/cmdline", 4096).value_or("");
    const std::vector<std::string_view> words = split(line, '\0');
    const std::vector<std::string> command(words.begin(), words.end());
    for (std::string candidate : {own_name_of(command), variable(job_variable)}) {
      if (!candidate.empty()) return candidate;
    }
    return file_name(command.at(0));
  }());
  return *name;
}

}  // namespace kjit::os
