#include "support/child.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "base/text.h"
#include "os/files.h"
#include "os/threads.h"

namespace test {
namespace {

using namespace kjit;

struct State {
  char letter = 'X';
  pid_t parent = 0;
};

State state_of(pid_t id) {
  const std::string line = os::read_file(concat("/proc/", id, "/stat")).value_or("");
  State state;
  std::istringstream(line.substr(line.rfind(')') + 1)) >> state.letter >> state.parent;
  return state;
}

[[noreturn]] void execute(std::vector<std::string> command, std::vector<std::string> variables) {
  for (std::string& variable : variables) ::putenv(variable.data());
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  ::execvp(arguments[0], arguments.data());
  ::_exit(127);
}

}  // namespace

Child::Child(const std::vector<std::string>& command, const std::vector<std::string>& variables)
    : Child([&] { execute(command, variables); }) {}

Child::Child(const std::function<void()>& body)
    : out_(::memfd_create("out", MFD_CLOEXEC)),
      err_(::memfd_create("err", MFD_CLOEXEC)),
      id_((std::fflush(nullptr), ::fork())) {
  if (id_ != 0) return;
  ::dup2(out_.get(), STDOUT_FILENO);
  ::dup2(err_.get(), STDERR_FILENO);
  EXPECT_NO_THROW(body());
  std::fflush(nullptr);
  ::_exit(testing::Test::HasFailure() ? 1 : 0);
}

Child::~Child() {
  if (id_ <= 0) return;
  signal(SIGKILL);
  wait();
}

void Child::signal(int number) const {
  if (id_ > 0) ::kill(id_, number);
}

Outcome Child::wait() {
  int status = 0;
  ::waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out_.read(SIZE_MAX),
          err_.read(SIZE_MAX)};
}

void in_child(const std::function<void()>& body) {
  const Outcome outcome = Child(body).wait();
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> ids;
  for (const std::string& path : os::entries_starting("/proc", "")) {
    const auto id = to_number<pid_t>(os::file_name(path));
    if (id && state_of(*id).parent == parent) ids.push_back(*id);
  }
  return ids;
}

bool is_running(pid_t id) { return !contains("XZ", std::string(1, state_of(id).letter)); }

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = os::deadline_after(std::chrono::minutes(1));
  for (os::Backoff backoff; os::Clock::now() < deadline; backoff.sleep()) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace test
