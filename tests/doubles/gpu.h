#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "control.h"
#include "image.h"

namespace doubles {

/// The numbers that CUDA and HIP share.
enum Status {
  ok = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_image = 200,
  no_context = 201,
  wrong_architecture = 209,
  ptx_too_new = 222,
  invalid_handle = 400,
  not_found = 500,
  not_ready = 600
};

/// Two devices that behave as the vendors' manuals say, at their strictest. Work runs only when
/// something waits for it, so a missing wait shows. Any misuse is recorded as a violation.
class Gpu {
 public:
  static constexpr int devices = 2;
  static constexpr std::size_t memory_bytes = 1 << 30;

  Gpu(std::string architecture, int version, unsigned shared_without_opt_in,
      std::function<int()> current_device);

  Status allocate(void** address, std::size_t size);
  Status free(void* address);
  Status copy(void* to, const void* from, std::size_t size, void* stream, bool to_device,
              bool from_device);
  Status fill(void* to, unsigned char value, std::size_t size, void* stream);

  Status create(const char* kind, void** handle);
  Status destroy(const char* kind, void* handle);
  Status synchronize_device();
  Status synchronize_stream(void* stream);
  Status record(void* event, void* stream);
  Status wait(void* stream, void* event);
  Status synchronize_event(void* event);
  Status query(void* event);
  Status elapsed(float* milliseconds, void* start, void* end);

  Status load(void** module, const void* bytes);
  Status function(void** handle, void* module, const char* name);
  Status variable(void** address, std::size_t* size, void* module, const char* name);
  Status static_shared(int* bytes, void* function);
  Status allow_shared(void* function, int bytes);
  Status launch(void* function, LaunchRecord record, void* stream, void** values);

  Status violation(Status status, const std::string& what);
  Control control;

 private:
  struct Object {
    std::string kind;
    int device = 0;
    std::deque<std::function<void()>> work;  // A stream's.
    bool is_reached = false;                 // An event's.
    int queries = 0;
    std::weak_ptr<Object> stream;
    Image image;                   // A module's.
    std::weak_ptr<Object> module;  // A function's.
    std::string name;
    unsigned dynamic_shared = 0;
    std::string bytes;  // An allocation's.
  };
  using Pointer = std::shared_ptr<Object>;

  Pointer make(const char* kind);
  /// Null, after recording a violation, unless it is alive and of the current device.
  Pointer find(const char* kind, void* handle);
  bool is_device_memory(const void* address, std::size_t size);
  bool has_pending_work() const;
  static void run(Object& stream, const Object* until = nullptr);

  const unsigned shared_without_opt_in_;
  std::recursive_mutex mutex_;
  std::map<const void*, Pointer> objects_;
  std::array<Pointer, devices> default_streams_;
};

}  // namespace doubles
