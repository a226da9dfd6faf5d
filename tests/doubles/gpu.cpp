#include "gpu.h"

#include <algorithm>
#include <cstring>

// Handles and memory.
namespace doubles {

Gpu::Gpu(std::string architecture, int version, Rules rules,
         std::function<const Context*()> current)
    : control{.architecture = std::move(architecture),
              .driver_version = version,
              .current_device = [this] { return current_() != nullptr ? current_()->device : -1; }},
      rules_(rules),
      current_(std::move(current)) {}

Status Gpu::violation(Status status, const std::string& what) {
  const std::lock_guard lock(mutex_);
  control.violations.push_back(what);
  return status;
}

void Gpu::uuid(char* bytes, int device) const {
  std::memset(bytes, 0, 16);
  bytes[15] = static_cast<char>((control.first_device + device) % devices);
}

void Gpu::check_context() {
  if (current_() == nullptr) refuse(no_context, "no context is current");
  if (control.fault != 0) throw static_cast<Status>(control.fault);
}

Gpu::Pointer Gpu::make(const char* kind) const {
  return std::make_shared<Object>(Object{kind, current_()});
}

Gpu::Pointer Gpu::find(const char* kind, void* handle) {
  if (reinterpret_cast<std::uintptr_t>(handle) <= 1 && std::string_view(kind) == "stream") {
    return default_streams_.try_emplace(current_(), make("default stream")).first->second;
  }
  const auto found = objects_.find(handle);
  if (found == objects_.end() || found->second->kind != kind ||
      found->second->context != current_())
    refuse(invalid_handle, std::string("not a live ") + kind + " of the current context");
  return found->second;
}

void Gpu::create(const char* kind, void** handle) {
  const Pointer object = make(kind);
  objects_[*handle = object.get()] = object;
  ++control.live[kind];
}

void Gpu::create_stream(void** handle, unsigned flags) {
  create("stream", handle);
  objects_[*handle]->flags = flags;
}

void Gpu::create_event(void** handle, unsigned flags) {
  create("event", handle);
  objects_[*handle]->flags = flags;
}

void Gpu::destroy(const char* kind, void* handle) {
  if (handle == nullptr) refuse(invalid_handle, std::string("destroyed a null ") + kind);
  const Pointer object = find(kind, handle);
  if (object->kind == "module") check_safe("unloading");
  object->is_destroyed = true;
  if (!object->work.empty()) destroyed_streams_.push_back(object);
  std::erase_if(objects_, [&](const auto& o) {
    return o.second == object || o.second->module.lock() == object;
  });
  --control.live[kind];
}

void Gpu::allocate(void** address, std::size_t size) {
  check_safe("allocating");
  if (size == 0) refuse(invalid_value, "allocated nothing");
  std::size_t wanted = size;
  for (const auto& [handle, held] : objects_) {
    wanted += held->kind == "allocation" ? held->bytes.size() : 0;
  }
  if (wanted > control.capacity) throw out_of_memory;
  const Pointer object = make("allocation");
  object->bytes.reserve(32);  // On the heap, and so aligned.
  object->bytes.assign(size, '\xcd');
  objects_[*address = object->bytes.data()] = object;
  ++control.live["allocation"];
}

void Gpu::free(void* address) {
  check_safe("freeing");
  if (rules_.free_waits) run_all();
  destroy("allocation", address);
}

Gpu::Pointer Gpu::holder(const void* address, std::size_t size) const {
  const auto holds = [&](const std::string& bytes) {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(bytes.data());
    return offset < bytes.size() && size <= bytes.size() - offset;
  };
  for (const auto& [handle, object] : objects_) {
    const auto is_variable = [&](const auto& variable) { return holds(variable.second); };
    if (holds(object->bytes) || std::ranges::any_of(object->image.variables, is_variable)) {
      return object;
    }
  }
  return nullptr;
}

int Gpu::holder_of(const void* address) {
  const std::lock_guard lock(mutex_);
  const Pointer object = holder(address, 1);
  return object != nullptr ? object->context->device : -1;
}

void Gpu::copy(void* to, const void* from, std::size_t size, void* stream, bool to_device,
               bool from_device) {
  if ((holder(to, size) != nullptr) != to_device ||
      (holder(from, size) != nullptr) != from_device) {
    refuse(invalid_value, "copied outside an allocation, or the wrong way");
  }
  enqueue(*find("stream", stream), [=] { std::memcpy(to, from, size); },
          {holder(to, size), holder(from, size)});
}

void Gpu::fill(void* to, unsigned char value, std::size_t size, void* stream) {
  if (holder(to, size) == nullptr) refuse(invalid_value, "filled outside an allocation");
  enqueue(*find("stream", stream), [=] { std::memset(to, value, size); }, {holder(to, size)});
}

}  // namespace doubles
