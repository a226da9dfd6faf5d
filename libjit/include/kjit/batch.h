#pragma once

#include <kjit/binary.h>
#include <kjit/export.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

namespace kjit {

struct Progress {
  std::size_t total = 0;
  std::size_t compiled = 0;
  std::size_t cached = 0;
  std::size_t failed = 0;
  std::size_t cancelled = 0;
  std::vector<std::string> running{};  ///< What is compiling now.

  std::size_t finished() const { return compiled + cached + failed + cancelled; }
};

/// Requests being compiled in the background. Safe to use from several threads.
/// Destroying it cancels what is left.
class KJIT_API Batch {
 public:
  Batch(Batch&& other) noexcept;
  Batch& operator=(Batch&& other) noexcept;
  ~Batch();

  void wait() const;
  /// Whether every request has finished.
  bool wait_for(std::chrono::milliseconds timeout) const;
  /// Waits for one request, and returns its binary or throws its error.
  Binary get(std::size_t index) const;
  Progress progress() const;
  /// Stops running compiles. Unfinished requests throw Cancelled; finished ones stay cached.
  void cancel() const;

 private:
  friend struct Access;
  class Data;
  KJIT_HIDDEN explicit Batch(std::unique_ptr<Data> data);

  std::unique_ptr<Data> data_;
};

}  // namespace kjit
