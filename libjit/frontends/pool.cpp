#include "frontends/pool.h"

#include <unistd.h>

#include <algorithm>

#include "base/text.h"
#include "frontends/worker_environment.h"
#include "frontends/worker_failure.h"
#include "os/addresses.h"
#include "os/channel.h"
#include "os/folders.h"
#include "os/process.h"

namespace kjit::frontends {
namespace {

using namespace std::chrono_literals;
using Cause = CompilerFailure::Cause;

std::string program_for(const Toolchain& toolchain) {
  std::string program = worker_program(toolchain.setup.compiler);
  if (!program.empty()) return program;
  throw ToolchainError(concat("kjit's worker programs are not in ", join(worker_dirs(), " or "),
                              "; set KJIT_WORKER_DIR to their folder"));
}

}  // namespace

class Pool::Worker {
 public:
  Worker(const Toolchain& toolchain, const std::string& last_resort_dir)
      : Worker(toolchain, last_resort_dir, os::Channel::pair()) {}

  bool serves(const Toolchain& toolchain) const {
    return toolchain.identity == identity_ && encode(toolchain.setup) == setup_;
  }
  bool is_gone() const { return channel_.is_closed(0ms) || lost_folder(); }
  /// Systems clean their temporary folders, and compilers can't work without one.
  bool lost_folder() const { return ::access(scratch_.path().c_str(), F_OK) != 0; }
  bool is_bloated(const Limits& limits) const { return peak_bytes_ > limits.memory_bytes / 2; }
  os::Clock::duration idle_time() const { return os::Clock::now() - idle_since_; }

  Reply run(const Job& job, const Limits& limits, const std::function<void()>& while_waiting) {
    const auto deadline = os::deadline_after(limits.compile_time);
    const auto check_interval = runs_commands_ ? 100ms : 20ms;
    channel_.post(encode(job));
    for (auto next_check = os::Clock::now() + check_interval;;) {
      const os::Channel::State state = channel_.exchange(check_interval);
      if (state == os::Channel::State::received) return take_reply();
      if (state == os::Channel::State::closed) return reply_of_the_dead();
      const auto now = os::Clock::now();
      if (now < next_check) continue;
      next_check = now + check_interval;
      enforce(limits, now > deadline);
      while_waiting();
    }
  }

 private:
  Worker(const Toolchain& toolchain, const std::string& last_resort_dir,
         std::pair<os::Descriptor, os::Descriptor> ends)
      : name_(toolchain.name),
        identity_(toolchain.identity),
        setup_(encode(toolchain.setup)),
        runs_commands_(toolchain.setup.compiler == Compiler::command ||
                       is_compiler_driver(toolchain.setup.compiler)),
        scratch_(last_resort_dir),
        process_({program_for(toolchain)},
                 worker_environment(toolchain.setup, toolchain.environment, scratch_.path()),
                 ends.second),
        channel_(std::move(ends.first)) {
    Setup setup = toolchain.setup;
    setup.revision = revision;
    setup.scratch_dir = scratch_.path();
    channel_.post(encode(setup));
  }

  Reply take_reply() {
    idle_since_ = os::Clock::now();
    const std::string printed = process_.take_output();
    try {
      auto reply = decode<Reply>(channel_.take_message());
      if (reply.verdict == Verdict::built) return reply;
      if (!contains(reply.log, printed)) reply.log += printed;
      blame_shortage(name_, reply.log, scratch_.path());
      return reply;
    } catch (const Malformed&) {
      throw ToolchainError(
          "the worker program is from another build of kjit; install them together");
    }
  }

  /// Throws, unless the worker only lost its folder.
  Reply reply_of_the_dead() {
    const os::Process::Ending ending = process_.end();
    const std::string printed = process_.take_output().substr(0, 4000);
    if (lost_folder()) {
      return {.verdict = Verdict::unusable,
              .log = "its temporary folder is being removed; set TMPDIR to another"};
    }
    blame_death(name_, ending, printed, scratch_.path());
  }

  void enforce(const Limits& limits, bool is_late) {
    peak_bytes_ = std::max(
        peak_bytes_, runs_commands_ ? process_.group_resident_bytes() : process_.resident_bytes());
    if (peak_bytes_ > limits.memory_bytes) {
      throw CompilerFailure(
          Cause::memory, concat(name_, " passed its memory cap of ", limits.memory_bytes / 1000000,
                                " MB; if the kernel needs more, raise KJIT_COMPILE_MEMORY"));
    }
    if (is_late) {
      throw CompilerFailure(Cause::timeout,
                            concat(name_, " timed out after ", limits.compile_time.count(),
                                   " ms; if the kernel needs longer, raise KJIT_COMPILE_TIMEOUT"));
    }
  }

  std::string name_;
  Digest identity_;
  std::string setup_;
  bool runs_commands_;
  os::ScratchDir scratch_;  // Removed after the process has ended.
  os::Process process_;
  os::Channel channel_;
  std::uint64_t peak_bytes_ = 0;
  os::Clock::time_point idle_since_;
};

Pool::Pool(Limits limits, std::string last_resort_dir, std::function<void()> on_start)
    : limits_(limits),
      last_resort_dir_(std::move(last_resort_dir)),
      on_start_(std::move(on_start)),
      dismissal_(std::max(limits.idle_time / 4, 10ms), [this] { return dismiss_idle(); }) {}

Pool::~Pool() = default;

Reply Pool::run(const Toolchain& toolchain, const Job& job,
                const std::function<void()>& while_waiting) {
  std::unique_ptr<Worker> worker = take(toolchain);
  Reply reply = worker->run(job, limits_, while_waiting);
  if (reply.verdict != Verdict::built && worker->lost_folder()) {
    worker = take(toolchain);
    reply = worker->run(job, limits_, while_waiting);
  }
  if (reply.verdict == Verdict::unusable) {
    throw ToolchainError(concat(toolchain.name, " can't be used: ", reply.log));
  }
  if (!worker->is_bloated(limits_)) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(worker));
  }
  dismissal_.wake();
  return reply;
}

std::unique_ptr<Pool::Worker> Pool::take(const Toolchain& toolchain) {
  {
    // The latest one first: it is the likeliest to hold the right precompiled header.
    const std::lock_guard lock(mutex_);
    for (auto it = idle_.rbegin(); it != idle_.rend(); ++it) {
      if (!(*it)->serves(toolchain) || (*it)->is_gone()) continue;
      std::unique_ptr<Worker> worker = std::move(*it);
      std::erase(idle_, nullptr);
      return worker;
    }
  }
  // NVRTC can load another worker's precompiled header only at the same addresses.
  std::optional<os::FixedAddresses> fixed;
  if (toolchain.setup.compiler == Compiler::nvrtc && !toolchain.setup.is_verbatim) fixed.emplace();
  try {
    auto worker = std::make_unique<Worker>(toolchain, last_resort_dir_);
    on_start_();
    return worker;
  } catch (const os::SystemError& error) {
    blame_shortage(toolchain.name, error.what(), "");
    throw ToolchainError(concat("no worker could be started: ", error.what()));
  }
}

bool Pool::dismiss_idle() {
  std::vector<std::unique_ptr<Worker>> leaving;  // They end after the lock is released.
  const std::lock_guard lock(mutex_);
  for (auto& worker : idle_) {
    if (worker->is_gone() || worker->idle_time() >= limits_.idle_time) {
      leaving.push_back(std::move(worker));
    }
  }
  std::erase(idle_, nullptr);
  return !idle_.empty();
}

}  // namespace kjit::frontends
