// Events on CUDA and HIP, in a form that stays usable whatever becomes of their stream.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "drivers/driver.h"

namespace kjit::drivers::gpu {

class GpuContext;

/// Tells one graph capture from every other in the process.
using CaptureId = std::optional<unsigned long long>;

/// HIP looks at an event's stream whenever the event is queried or awaited, which breaks a capture
/// that the stream has begun since, and crashes if the stream is gone. So each event there is
/// repeated on a relay: a stream of kjit's that is never captured or destroyed.
class Relays {
 public:
  struct Relay {
    void* stream;
    void* source;  ///< It serves one stream at a time, so that no event waits for another's work.
  };

  /// The relay is the stream's own for as long as the result is held, or has work.
  std::shared_ptr<const Relay> relay_for(const GpuContext& context, void* stream);

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Relay>> all_;
};

/// One that was recorded in a capture marks a place in the graph, and no work that runs. To ask the
/// driver about it is an error, during the capture and after.
class GpuEvent final : public EventImpl {
 public:
  /// Marks the end of the stream's work so far. `flags` are the driver's, for an event.
  GpuEvent(GpuContext& context, void* stream, unsigned flags);

  /// Moves it to the end of its stream's work. Neither then nor now may that be captured.
  void record_again();
  void synchronize() override;
  bool done() override;
  double seconds_since(EventImpl& start) override;
  /// The event for another stream to wait for.
  void* event() const { return (relay_ ? relayed_ : event_).get(); }

  const CaptureId capture;

 private:
  struct Destroy {
    void operator()(void* event) const;
    const GpuContext* gpu;
  };
  using NativeEvent = std::unique_ptr<void, Destroy>;
  NativeEvent create_event(unsigned flags) const;

  GpuContext& gpu_;
  void* stream_;
  NativeEvent event_;
  std::shared_ptr<const Relays::Relay> relay_;
  NativeEvent relayed_;
};

}  // namespace kjit::drivers::gpu
