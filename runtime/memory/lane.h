#pragma once

#include <kjit/device.h>

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace kjit::runtime {

/// A stretch of work on one stream: the life of a `UseStream`, or a default stream's. Once it has
/// ended, nothing touches the stream on its behalf, so a host may destroy it.
class Lane {
 public:
  explicit Lane(Stream on) : stream(std::move(on)) {}

  void end();
  /// Later work here starts after the other's work so far.
  void follow(const Lane& other) const;
  /// Whether it has ended, and its work too.
  bool is_done() const;
  bool is_capturing() const;

  const Stream stream;

 private:
  mutable std::mutex mutex_;
  std::optional<Event> end_;
};

using LaneRef = std::shared_ptr<const Lane>;

/// This thread's innermost lane on a device, or null.
const LaneRef* entered_lane(const Device& device);
void enter_lane(LaneRef lane);
void leave_lane(const Lane& lane);

/// Which lanes have used a piece of memory. Each call orders the lane after the uses it conflicts
/// with, so reads on different streams still run side by side.
class Usage {
 public:
  void read(const LaneRef& lane);
  void write(const LaneRef& lane);
  /// Whether a write on this lane would wait for no other stream.
  bool is_only_on(const Lane& lane) const;
  /// Whether to wait for its uses would be to join a graph's capture.
  bool is_in_capture() const;

 private:
  mutable std::mutex mutex_;
  LaneRef writer_;
  std::vector<LaneRef> readers_;
};

}  // namespace kjit::runtime
