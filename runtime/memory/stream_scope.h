// Orders the work of arrays across streams.
#pragma once

#include <kjit/device.h>

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace kjit::runtime {

/// A stretch of work on one stream: the life of a `UseStream`, or a default stream's. Once it has
/// ended, nothing touches the stream on its behalf, so a host may destroy it.
class StreamScope {
 public:
  explicit StreamScope(Stream on) : stream(std::move(on)) {}

  void end();
  /// Later work here starts after the other's work so far.
  void follow(const StreamScope& other) const;
  /// Whether it has ended, and its work too.
  bool is_done() const;
  bool is_capturing() const;

  const Stream stream;

 private:
  mutable std::mutex mutex_;
  std::optional<Event> end_;
};

using ScopeRef = std::shared_ptr<const StreamScope>;

/// This thread's innermost scope on a device, or null.
const ScopeRef* entered_scope(const Device& device);
void enter_scope(ScopeRef scope);
void leave_scope(const StreamScope& scope);

/// Which scopes have used a piece of memory. Each call orders the scope after the uses it conflicts
/// with, so reads on different streams still run side by side.
class Usage {
 public:
  void read(const ScopeRef& scope);
  void write(const ScopeRef& scope);
  /// Whether a write on this scope would wait for no other stream.
  bool is_only_on(const StreamScope& scope) const;
  /// Whether to wait for its uses would be to join a graph's capture.
  bool is_in_capture() const;

 private:
  mutable std::mutex mutex_;
  ScopeRef writer_;
  std::vector<ScopeRef> readers_;
};

}  // namespace kjit::runtime
