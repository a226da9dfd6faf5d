// Starts, watches and ends a child process.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "os/descriptor.h"

namespace kjit::os {

/// A child process in a group of its own, killed with that group at the end. It works whatever the
/// host does with SIGCHLD and its standard descriptors.
class Process {
 public:
  /// Where the child finds `socket`. It inherits no other descriptor.
  static constexpr int socket_number = 3;

  /// Throws SystemError.
  Process(const std::vector<std::string>& command, const std::vector<std::string>& environment,
          const Descriptor& socket);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { end(); }

  struct Ending {
    std::string text;  ///< `signal 6, Aborted` or `exit status 1`.
    int signal = 0;
  };
  /// Kills it if it still runs, and says how it ended.
  Ending end();

  std::uint64_t resident_bytes() const;
  /// With those that it started. Slower, since it visits every process of the machine.
  std::uint64_t group_resident_bytes() const;
  /// What it printed since the last call.
  std::string take_output();

 private:
  int id_ = -1;
  Descriptor output_;
};

struct Finished {
  int status;  ///< As a shell gives it: 128 and the signal's number for one that was killed.
  std::string out;
  std::string err;
};

/// Runs a program in this process's group, with no input, and waits for it. Throws SystemError.
Finished run_program(const std::vector<std::string>& command,
                     const std::vector<std::string>& environment);

/// The same, but in a group of its own. `poll` is called every few milliseconds, and if it throws,
/// that group is killed. The status is 0 if the host has reaped the program.
Finished run_program(const std::vector<std::string>& command,
                     const std::vector<std::string>& environment,
                     const std::function<void()>& poll);

/// In a child: ends this process and any that it started.
[[noreturn]] void end_own_group();

/// Whether children are reaped unasked, so that nobody can wait for one.
bool ignores_child_signals();

}  // namespace kjit::os
