#include "gpu.h"

#include <algorithm>
#include <cstring>

namespace doubles {
namespace {

bool runs_on(const Image& image, const std::string& device) {
  if (!device.starts_with("sm_")) {
    const std::string processor = image.architecture.substr(0, image.architecture.find(':'));
    return device.starts_with(processor + ':') &&
           device.find(image.architecture.substr(processor.size())) != device.npos;
  }
  if (!image.architecture.starts_with("sm_")) return false;
  const int code = std::stoi(image.architecture.substr(3));
  const int card = std::stoi(device.substr(3));
  return code <= card && (image.is_ptx || code / 10 == card / 10);
}

}  // namespace

Gpu::Gpu(std::string architecture, int version, unsigned shared_without_opt_in,
         std::function<int()> current_device)
    : control{.architecture = std::move(architecture),
              .driver_version = version,
              .current_device = std::move(current_device)},
      shared_without_opt_in_(shared_without_opt_in) {
  for (Pointer& stream : default_streams_) stream = std::make_shared<Object>();
}

Status Gpu::violation(Status status, const std::string& what) {
  const std::lock_guard lock(mutex_);
  control.violations.push_back(what);
  return status;
}

Gpu::Pointer Gpu::make(const char* kind) {
  if (control.current_device() < 0) {
    violation(no_context, std::string("no context is current, for a new ") + kind);
    return nullptr;
  }
  return std::make_shared<Object>(Object{kind, control.current_device()});
}

Gpu::Pointer Gpu::find(const char* kind, void* handle) {
  const int device = control.current_device();
  if (device >= 0 && handle == nullptr && std::string_view(kind) == "stream") {
    return default_streams_.at(static_cast<std::size_t>(device));
  }
  const auto found = objects_.find(handle);
  if (found != objects_.end() && found->second->kind == kind && found->second->device == device)
    return found->second;
  violation(invalid_handle, std::string("not a live ") + kind + " of the current context");
  return nullptr;
}

Status Gpu::create(const char* kind, void** handle) {
  const std::lock_guard lock(mutex_);
  const Pointer object = make(kind);
  if (!object) return no_context;
  objects_[*handle = object.get()] = object;
  ++control.live[kind];
  return ok;
}

bool Gpu::has_pending_work() const {
  const int device = control.current_device();
  return !default_streams_.at(static_cast<std::size_t>(device))->work.empty() ||
         std::ranges::any_of(objects_, [&](const auto& o) {
           return o.second->device == device && !o.second->work.empty();
         });
}

Status Gpu::destroy(const char* kind, void* handle) {
  const std::lock_guard lock(mutex_);
  const Pointer object = handle != nullptr ? find(kind, handle) : nullptr;
  if (!object) return violation(invalid_handle, std::string("destroyed a bad ") + kind);
  if ((object->kind == "module" || object->kind == "allocation") && has_pending_work()) {
    return violation(invalid_value, "destroyed a " + object->kind + " that pending work may use");
  }
  run(*object);
  std::erase_if(objects_, [&](const auto& o) {
    return o.second == object || o.second->module.lock() == object;
  });
  --control.live[kind];
  return ok;
}

Status Gpu::allocate(void** address, std::size_t size) {
  const std::lock_guard lock(mutex_);
  if (size == 0) return violation(invalid_value, "allocated nothing");
  std::size_t wanted = size;
  for (const auto& [handle, held] : objects_)
    wanted += held->kind == "allocation" ? held->bytes.size() : 0;
  if (wanted > control.capacity) return out_of_memory;
  const Pointer object = make("allocation");
  if (!object) return no_context;
  object->bytes.reserve(32);  // On the heap, and so aligned.
  object->bytes.assign(size, '\xcd');
  objects_[*address = object->bytes.data()] = object;
  ++control.live["allocation"];
  return ok;
}

Status Gpu::free(void* address) { return destroy("allocation", address); }

bool Gpu::is_device_memory(const void* address, std::size_t size) {
  const auto holds = [&](const std::string& bytes) {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(bytes.data());
    return offset < bytes.size() && size <= bytes.size() - offset;
  };
  return std::ranges::any_of(objects_, [&](const auto& o) {
    return holds(o.second->bytes) ||
           std::ranges::any_of(o.second->image.variables,
                               [&](const auto& v) { return holds(v.second); });
  });
}

Status Gpu::copy(void* to, const void* from, std::size_t size, void* stream, bool to_device,
                 bool from_device) {
  const std::lock_guard lock(mutex_);
  const Pointer queue = find("stream", stream);
  if (!queue) return invalid_handle;
  if (is_device_memory(to, size) != to_device || is_device_memory(from, size) != from_device) {
    return violation(invalid_value, "copied outside an allocation, or the wrong way");
  }
  queue->work.emplace_back([=] { std::memcpy(to, from, size); });
  return ok;
}

Status Gpu::fill(void* to, unsigned char value, std::size_t size, void* stream) {
  const std::lock_guard lock(mutex_);
  const Pointer queue = find("stream", stream);
  if (!queue || !is_device_memory(to, size))
    return violation(invalid_value, "filled outside an allocation");
  queue->work.emplace_back([=] { std::memset(to, value, size); });
  return ok;
}

void Gpu::run(Object& stream, const Object* until) {
  while (!stream.work.empty() && (until == nullptr || !until->is_reached)) {
    const auto step = std::move(stream.work.front());
    stream.work.pop_front();
    step();
  }
}

Status Gpu::synchronize_stream(void* stream) {
  const std::lock_guard lock(mutex_);
  const Pointer queue = find("stream", stream);
  if (queue) run(*queue);
  return queue ? ok : invalid_handle;
}

Status Gpu::synchronize_device() {
  const std::lock_guard lock(mutex_);
  for (const auto& [handle, object] : objects_) {
    if (object->device == control.current_device()) run(*object);
  }
  return synchronize_stream(nullptr);
}

Status Gpu::record(void* event, void* stream) {
  const std::lock_guard lock(mutex_);
  const Pointer marker = find("event", event);
  const Pointer queue = find("stream", stream);
  if (!marker || !queue) return invalid_handle;
  marker->stream = queue;
  queue->work.emplace_back([marker] { marker->is_reached = true; });
  return ok;
}

Status Gpu::wait(void* stream, void* event) {
  const std::lock_guard lock(mutex_);
  const Pointer marker = find("event", event);
  const Pointer queue = find("stream", stream);
  if (!marker || !queue) return invalid_handle;
  queue->work.emplace_back([marker] {
    if (const Pointer other = marker->stream.lock()) run(*other, marker.get());
  });
  return ok;
}

Status Gpu::synchronize_event(void* event) {
  const std::lock_guard lock(mutex_);
  const Pointer marker = find("event", event);
  if (const Pointer stream = marker ? marker->stream.lock() : nullptr) run(*stream, marker.get());
  return marker ? ok : invalid_handle;
}

Status Gpu::query(void* event) {
  const std::lock_guard lock(mutex_);
  const Pointer marker = find("event", event);
  if (marker && ++marker->queries > 20) return synchronize_event(event);  // Polling is waiting.
  return !marker ? invalid_handle : marker->is_reached ? ok : not_ready;
}

Status Gpu::elapsed(float* milliseconds, void* start, void* end) {
  if (query(start) != ok || query(end) != ok)
    return violation(not_ready, "timed an event before it was reached");
  *milliseconds = 2;
  return ok;
}

Status Gpu::load(void** module, const void* bytes) {
  const std::lock_guard lock(mutex_);
  ++control.loads;
  if (control.refuse_next_loads > 0) {
    --control.refuse_next_loads;
    return invalid_image;
  }
  auto image = Image::read(bytes);
  if (!image) return violation(invalid_image, "loaded a damaged binary");
  if (!runs_on(*image, control.architecture))
    return violation(wrong_architecture, "loaded " + image->architecture);
  if (image->ptx_version > control.driver_version)
    return violation(ptx_too_new, "loaded PTX newer than the driver");
  const Status status = create("module", module);
  if (status == ok) objects_[*module]->image = std::move(*image);
  return status;
}

Status Gpu::function(void** handle, void* module, const char* name) {
  const std::lock_guard lock(mutex_);
  const Pointer owner = find("module", module);
  if (!owner || !owner->image.kernels.contains(name))
    return violation(not_found, std::string("no kernel ") + name);
  const Pointer object = make("function");
  object->module = owner;
  object->name = name;
  objects_[*handle = object.get()] = object;
  return ok;
}

Status Gpu::variable(void** address, std::size_t* size, void* module, const char* name) {
  const std::lock_guard lock(mutex_);
  const Pointer owner = find("module", module);
  if (!owner || !owner->image.variables.contains(name))
    return violation(not_found, std::string("no variable ") + name);
  *address = owner->image.variables[name].data();
  *size = owner->image.variables[name].size();
  return ok;
}

Status Gpu::static_shared(int* bytes, void* function) {
  const std::lock_guard lock(mutex_);
  const Pointer object = find("function", function);
  if (object)
    *bytes = static_cast<int>(object->module.lock()->image.kernels[object->name].shared_bytes);
  return object ? ok : invalid_handle;
}

Status Gpu::allow_shared(void* function, int bytes) {
  const std::lock_guard lock(mutex_);
  const Pointer object = find("function", function);
  if (object) object->dynamic_shared = static_cast<unsigned>(bytes);
  return object ? ok : invalid_handle;
}

Status Gpu::launch(void* function, LaunchRecord record, void* stream, void** values) {
  const std::lock_guard lock(mutex_);
  const Pointer object = find("function", function);
  const Pointer queue = find("stream", stream);
  if (!object || !queue) return invalid_handle;
  Image& image = object->module.lock()->image;
  const Image::Kernel& kernel = image.kernels[object->name];
  if (std::ranges::count(record.grid, 0U) > 0 || std::ranges::count(record.block, 0U) > 0) {
    return violation(invalid_value, "launched an empty grid or block");
  }
  if (record.shared + kernel.shared_bytes > shared_without_opt_in_ &&
      record.shared > object->dynamic_shared) {
    return violation(invalid_value, "used large shared memory without opting in");
  }
  for (const auto& [position, place] : kernel.parameters) {
    record.parameters.resize(place.first + place.second);
    std::memcpy(record.parameters.data() + place.first, values[position], place.second);
  }
  for (auto& [name, bytes] : image.variables) record.variables[name] = bytes.data();

  for (const auto& [part, emulation] : control.kernels) {
    if (object->name.find(part) == std::string::npos) continue;
    if (emulation.parameter_bytes != record.parameters.size())
      return violation(invalid_value, "wrong parameter layout");
    queue->work.emplace_back([run = emulation.run, record] { run(record); });
  }
  ++control.launches;
  control.last_launch = std::move(record);
  return ok;
}

}  // namespace doubles
