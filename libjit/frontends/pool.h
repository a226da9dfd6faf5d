// Starts, reuses and ends worker processes.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "frontends/protocol.h"
#include "frontends/toolchain.h"
#include "os/threads.h"

namespace kjit::frontends {

/// Long-lived worker processes, each with one compiler. Safe to share between threads; each
/// concurrent job gets a worker of its own.
class Pool {
 public:
  struct Limits {
    std::chrono::milliseconds compile_time;
    std::uint64_t memory_bytes;
    std::chrono::milliseconds idle_time;
  };

  /// `last_resort_dir` holds scratch files if no temporary folder can.
  Pool(Limits limits, std::string last_resort_dir, std::function<void()> on_start);
  ~Pool();

  /// `while_waiting` is called every few milliseconds, and ends the job by throwing.
  /// Throws CompilerFailure or ToolchainError, in words that follow the name of the request.
  Reply run(const Toolchain& toolchain, const Job& job, const std::function<void()>& while_waiting);

 private:
  class Worker;
  std::unique_ptr<Worker> take(const Toolchain& toolchain);
  bool dismiss_idle();

  Limits limits_;
  std::string last_resort_dir_;
  std::function<void()> on_start_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;
  os::Ticker dismissal_;
};

}  // namespace kjit::frontends
