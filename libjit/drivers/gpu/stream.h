// A stream on CUDA or HIP.
#pragma once

#include <memory>
#include <mutex>

#include "drivers/gpu/context.h"

namespace kjit::drivers::gpu {

class GpuStream final : public StreamImpl {
 public:
  enum class Owner { driver, kjit, host };

  /// The driver's is the null stream, which other libraries order their work with too.
  GpuStream(GpuContext& context, void* stream, Owner owner);
  ~GpuStream() override;

  void synchronize() override { gpu_.call(gpu_.api.stream_synchronize, stream_); }
  std::shared_ptr<EventImpl> record() override;
  void wait(EventImpl& recorded) override;
  void* native() override { return stream_; }
  bool is_capturing() override { return gpu_.is_capturing(stream_); }
  detail::GraphRef graph() override { return gpu_.graph_of(stream_); }

  void write(Location to, const void* from, std::size_t bytes) override;
  void read(void* to, Location from, std::size_t bytes) override;
  void copy(Location to, Location from, std::size_t bytes) override;
  void clear(Location at, std::size_t bytes) override;

  /// Call it after queuing work, so that what the work uses is kept until it has ended.
  void track_work();

 private:
  GpuContext& gpu_;
  void* stream_;
  Owner owner_;
  std::mutex mutex_;
  std::shared_ptr<GpuEvent> end_;  ///< Of kjit's work on the host's stream.
};

}  // namespace kjit::drivers::gpu
