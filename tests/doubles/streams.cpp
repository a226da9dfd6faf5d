#include <algorithm>
#include <cstring>
#include <utility>

#include "gpu.h"

// Streams, events and graphs.
namespace doubles {
namespace {

enum CaptureMode { global, thread_local_only, relaxed };
thread_local CaptureMode capture_mode = global;

constexpr unsigned non_blocking = 1;
constexpr unsigned without_timing = 2;

}  // namespace

void Gpu::enqueue(Object& stream, Step step, const std::vector<Pointer>& uses) {
  if (Capture* const capture = blocking_capture(); capture && stream.kind == "default stream") {
    break_capture(*capture, "using the default stream");
  }
  Step checked = [this, uses, step = std::move(step)] {
    if (std::ranges::any_of(uses, [](const Pointer& used) { return used && used->is_destroyed; })) {
      violation(invalid_value, "freed memory that queued work was still to use");
    } else {
      step();
    }
  };
  if (!stream.capture) return stream.work.push_back(std::move(checked));
  if (stream.capture->is_broken) throw broken_capture;
  stream.capture->steps.push_back(std::move(checked));
}

void Gpu::run(Object& stream, const Point* until) {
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

void Gpu::query_stream(void* stream) {
  if (!find_uncaptured("stream", stream, "querying a stream")->work.empty()) throw not_ready;
}

void Gpu::record(void* event, void* stream) {
  const Pointer marker = find("event", event);
  const Pointer queue = find("stream", stream);
  const auto point = marker->point = std::make_shared<Point>(Point{queue});
  marker->capture = queue->capture;
  if (!queue->capture) enqueue(*queue, [point] { point->is_reached = true; });
}

void Gpu::wait(void* stream, void* event) {
  const Pointer marker = find("event", event);
  const Pointer queue = find("stream", stream);
  if (queue->capture && queue->capture != marker->capture) {
    break_capture(*queue->capture, "waiting for an event from outside");
  }
  if (marker->capture) {
    if (!is_going_on(marker->capture)) throw invalid_value;
    if (queue->kind == "default stream") {
      break_capture(*marker->capture, "joining the default stream");
    }
    queue->capture = marker->capture;
    return;
  }
  const std::shared_ptr<Point> point = marker->point;
  if (!point) return;
  if (rules_.events_follow_streams && point->stream->capture) {
    refuse(capture_isolation, "waited for an earlier event of a stream that is being captured");
  }
  enqueue(*queue, [point] { run(*point->stream, point.get()); });
}

Gpu::Point& Gpu::point_of(void* event, const std::string& call) {
  const Pointer marker = find_uncaptured("event", event, call);
  if (!marker->point) refuse(invalid_handle, call + " that was never recorded");
  if (const Object& stream = *marker->point->stream; rules_.events_follow_streams) {
    if (stream.is_destroyed) refuse(invalid_handle, call + " whose stream was destroyed");
    if (stream.capture) break_capture(*stream.capture, call + " of a captured stream");
  }
  return *marker->point;
}

void Gpu::synchronize_event(void* event) {
  const Point& point = point_of(event, "waiting for an event");
  run(*point.stream, &point);
}

void Gpu::query(void* event) {
  Point& point = point_of(event, "querying an event");
  if (++point.queries > 20) run(*point.stream, &point);  // Polling is waiting.
  if (!point.is_reached) throw not_ready;
}

void Gpu::elapsed(float* milliseconds, void* start, void* end) {
  for (void* const event : {start, end}) {
    const Pointer marker = find_uncaptured("event", event, "timing an event");
    if ((marker->flags & without_timing) != 0) refuse(invalid_handle, "timed an untimed event");
    if (!marker->point->is_reached) refuse(not_ready, "timed an event before it was reached");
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

Gpu::Capture* Gpu::blocking_capture() const {
  if (captures_.empty()) return nullptr;
  for (const auto& [handle, object] : objects_) {
    if (object->kind == "stream" && object->context == current_() && object->capture &&
        (object->flags & non_blocking) == 0) {
      return object->capture.get();
    }
  }
  return nullptr;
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
  // Events may still point to the capture, and must not keep the graph's objects.
  objects_[*graph]->capture = std::make_shared<Capture>(std::move(*capture));
}

void Gpu::describe_capture(void* stream, void* status, void* id) {
  const Pointer queue = find("stream", stream);
  if (queue->kind == "default stream" && blocking_capture() != nullptr) throw capture_implicit;
  const Capture* const capture = queue->capture.get();
  const int state = capture == nullptr ? 0 : capture->is_broken ? 2 : 1;
  std::memcpy(status, &state, sizeof state);
  if (state == 1 && id != nullptr) std::memcpy(id, &capture->id, sizeof capture->id);
}

void Gpu::captured_graph(void* stream, void** graph) {
  Capture* const capture = find("stream", stream)->capture.get();
  if (graph != nullptr && capture != nullptr && !capture->is_broken) *graph = capture;
}

void Gpu::keep_in_graph(void* graph, std::shared_ptr<void> object) {
  const auto capture = std::ranges::find(captures_, graph, &std::shared_ptr<Capture>::get);
  if (capture == captures_.end()) refuse(invalid_value, "gave a user object to no graph");
  (*capture)->user_objects.push_back(std::move(object));
}

void Gpu::instantiate(void** ready, void* graph) {
  const Pointer source = find("graph", graph);
  create("executable graph", ready);
  objects_[*ready]->capture = source->capture;
}

void Gpu::replay(void* ready, void* stream) {
  const std::shared_ptr<Capture> graph = find("executable graph", ready)->capture;
  for (const Step& step : graph->steps) enqueue(*find("stream", stream), step);
  enqueue(*find("stream", stream), [graph] {});
}

}  // namespace doubles
