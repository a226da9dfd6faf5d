#include "drivers/gpu/event.h"

#include <algorithm>

#include "drivers/gpu/context.h"

namespace kjit::drivers::gpu {

std::shared_ptr<const Relays::Relay> Relays::relay_for(const GpuContext& context, void* stream) {
  const std::lock_guard lock(mutex_);
  auto found = std::ranges::find(all_, stream, &Relay::source);
  if (found == all_.end()) {
    const GpuContext::RelaxedScope scope(context);
    found = std::ranges::find_if(all_, [&](const auto& relay) {
      return relay.use_count() == 1 && context.api.stream_query.function(relay->stream) == 0;
    });
  }
  if (found == all_.end()) {
    return all_.emplace_back(
        std::make_shared<Relay>(Relay{context.create_native_stream(), stream}));
  }
  (*found)->source = stream;
  return *found;
}

GpuEvent::GpuEvent(GpuContext& context, void* stream, unsigned flags)
    : EventImpl(context),
      capture(context.capture_of(stream)),
      gpu_(context),
      stream_(stream),
      event_(create_event(flags)) {
  if (gpu_.info().backend == Backend::hip && stream != nullptr && !capture) {
    relay_ = gpu_.relays.relay_for(gpu_, stream);
    relayed_ = create_event(vendor::event_without_timing);
  }
  record_again();
}

GpuEvent::NativeEvent GpuEvent::create_event(unsigned flags) const {
  void* event = nullptr;
  gpu_.call(gpu_.api.event_create, &event, flags);
  return {event, {&gpu_}};
}

void GpuEvent::Destroy::operator()(void* event) const {
  gpu->release([&] { gpu->call(gpu->api.event_destroy, event); });
}

void GpuEvent::record_again() {
  const GpuContext::RelaxedScope scope(gpu_);
  const Api& api = gpu_.api;
  api.call(api.event_record, event_.get(), stream_);
  if (!relay_) return;
  api.call(api.stream_wait, relay_->stream, event_.get(), 0U);
  api.call(api.event_record, relayed_.get(), relay_->stream);
}

void GpuEvent::synchronize() {
  if (!capture) gpu_.call(gpu_.api.event_synchronize, event());
}

bool GpuEvent::done() {
  if (capture) return true;
  const GpuContext::RelaxedScope scope(gpu_);
  const int status = gpu_.api.event_query.function(event());
  if (status != vendor::not_ready) gpu_.api.check(status, gpu_.api.event_query.name);
  return status == 0;
}

double GpuEvent::seconds_since(EventImpl& start) {
  const auto& first = static_cast<GpuEvent&>(start);
  if (capture || first.capture) {
    throw InvalidArgument("since: an event that was recorded in a capture has no time");
  }
  float milliseconds = 0;
  gpu_.call(gpu_.api.event_elapsed, &milliseconds, first.event_.get(), event_.get());
  return static_cast<double>(milliseconds) / 1e3;
}

}  // namespace kjit::drivers::gpu
