#include <algorithm>
#include <cstring>
#include <utility>

#include "gpu.h"

// Streams, events and graphs.
namespace doubles {
namespace {

enum CaptureMode { global, thread_local_only, relaxed };
thread_local CaptureMode capture_mode = global;

}  // namespace

void Gpu::enqueue(Object& stream, Step step) {
  if (!stream.capture) return stream.work.push_back(std::move(step));
  if (stream.capture->is_broken) throw broken_capture;
  stream.capture->steps.push_back(std::move(step));
}

void Gpu::run(Object& stream, const Object* until) {
  while (!stream.work.empty() && (until == nullptr || !until->is_reached)) {
    const Step step = std::move(stream.work.front());
    stream.work.pop_front();
    step();
  }
}

void Gpu::run_all() {
  for (const auto& [handle, object] : objects_) {
    if (object->context == current_()) run(*object);
  }
  for (const Pointer& stream : destroyed_streams_) {
    if (stream->context == current_()) run(*stream);
  }
  std::erase_if(destroyed_streams_, [](const Pointer& stream) { return stream->work.empty(); });
  run(*find("stream", nullptr));
}

void Gpu::synchronize_device() {
  for (const auto& capture : captures_) {
    if (capture->context == current_()) break_capture(*capture, "waiting for the device");
  }
  run_all();
}

void Gpu::synchronize_stream(void* stream) {
  run(*find_uncaptured("stream", stream, "waiting for a stream"));
}

void Gpu::record(void* event, void* stream) {
  const Pointer marker = find("event", event);
  const Pointer queue = find("stream", stream);
  marker->stream = queue;
  marker->capture = queue->capture;
  if (!queue->capture) enqueue(*queue, [marker] { marker->is_reached = true; });
}

void Gpu::wait(void* stream, void* event) {
  const Pointer marker = find("event", event);
  const Pointer queue = find("stream", stream);
  if (queue->capture && queue->capture != marker->capture) {
    break_capture(*queue->capture, "waiting for an event from outside");
  }
  if (marker->capture) {
    if (!is_going_on(marker->capture)) throw invalid_value;
    if (stream == nullptr) break_capture(*marker->capture, "joining the default stream");
    queue->capture = marker->capture;
    return;
  }
  enqueue(*queue, [marker] {
    if (const Pointer other = marker->stream.lock()) run(*other, marker.get());
  });
}

void Gpu::synchronize_event(void* event) {
  const Pointer marker = find_uncaptured("event", event, "waiting for an event");
  if (const Pointer stream = marker->stream.lock()) run(*stream, marker.get());
}

void Gpu::query(void* event) {
  const Pointer marker = find_uncaptured("event", event, "querying an event");
  if (++marker->queries > 20) synchronize_event(event);  // Polling is waiting.
  if (!marker->is_reached) throw not_ready;
}

void Gpu::elapsed(float* milliseconds, void* start, void* end) {
  for (void* const event : {start, end}) {
    if (!find_uncaptured("event", event, "timing an event")->is_reached) {
      refuse(not_ready, "timed an event before it was reached");
    }
  }
  *milliseconds = 2;
}

void Gpu::exchange_capture_mode(void* mode) {
  const CaptureMode previous = capture_mode;
  std::memcpy(&capture_mode, mode, sizeof capture_mode);
  std::memcpy(mode, &previous, sizeof previous);
}

void Gpu::check_safe(const std::string& call) {
  if (capture_mode != relaxed && !captures_.empty()) break_capture(*captures_.front(), call);
}

void Gpu::break_capture(Capture& capture, const std::string& call) {
  capture.is_broken = true;
  refuse(not_in_capture, call + " broke a capture");
}

bool Gpu::is_going_on(const std::shared_ptr<Capture>& capture) const {
  return std::ranges::count(captures_, capture) != 0;
}

Gpu::Pointer Gpu::find_uncaptured(const char* kind, void* handle, const std::string& call) {
  check_safe(call);
  Pointer object = find(kind, handle);
  if (object->capture) break_capture(*object->capture, call);
  return object;
}

void Gpu::begin_capture(void* stream) {
  find("stream", stream)->capture =
      captures_.emplace_back(std::make_shared<Capture>(Capture{++captures_begun_, current_()}));
}

void Gpu::end_capture(void* stream, void** graph) {
  const std::shared_ptr<Capture> capture = find("stream", stream)->capture;
  std::erase(captures_, capture);
  for (const auto& [handle, object] : objects_) {
    if (object->kind == "stream" && object->capture == capture) object->capture = nullptr;
  }
  if (!capture || capture->is_broken) throw broken_capture;
  create("graph", graph);
  objects_[*graph]->capture = capture;
}

void Gpu::describe_capture(void* stream, void* status, void* id) {
  const Capture* const capture = find("stream", stream)->capture.get();
  const int state = capture == nullptr ? 0 : capture->is_broken ? 2 : 1;
  std::memcpy(status, &state, sizeof state);
  if (state == 1 && id != nullptr) std::memcpy(id, &capture->id, sizeof capture->id);
}

void Gpu::replay(void* graph, void* stream) {
  for (const Step& step : find("graph", graph)->capture->steps) {
    enqueue(*find("stream", stream), step);
  }
}

}  // namespace doubles
