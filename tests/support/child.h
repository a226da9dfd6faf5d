#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "os/descriptor.h"

namespace test {

struct Outcome {
  int status;  ///< The exit status, or 128 plus the signal.
  std::string out;
  std::string err;
};

/// A process of the test's own, killed at the end if it still runs.
class Child {
 public:
  /// Runs a program, with these `NAME=VALUE` added to the environment.
  explicit Child(const std::vector<std::string>& command,
                 const std::vector<std::string>& variables = {});
  /// Forks, and exits with 0 if `body` returns with no expectation failed.
  explicit Child(const std::function<void()>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t id() const { return id_; }
  void signal(int number) const;
  Outcome wait();

 private:
  kjit::os::Descriptor out_;
  kjit::os::Descriptor err_;
  pid_t id_;
};

/// Runs `body` in a fork, and fails the test unless it succeeds.
void in_child(const std::function<void()>& body);

/// The processes whose parent is `parent`, zombies included.
std::vector<pid_t> children_of(pid_t parent);
bool is_running(pid_t id);

/// Polls for up to a minute.
bool eventually(const std::function<bool()>& condition);

}  // namespace test
