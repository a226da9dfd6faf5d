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
enum Status : int {
  ok = 0,
  invalid_value = 1,
  out_of_memory = 2,
  invalid_image = 200,
  no_context = 201,
  wrong_architecture = 209,
  ptx_too_new = 222,
  invalid_handle = 400,
  not_found = 500,
  not_ready = 600,
  cooperative_too_large = 720,
  not_in_capture = 900,
  broken_capture = 901,
  capture_isolation = 905,
  capture_implicit = 906
};

/// Two devices that behave as the vendors' manuals say, at their strictest. Work runs only when
/// something waits for it, so a missing wait shows. Any misuse is recorded as a violation.
class Gpu {
 public:
  static constexpr int devices = 2;
  static constexpr std::size_t memory_bytes = 1 << 30;
  static constexpr unsigned multiprocessors = 132;
  static constexpr unsigned occupancy(unsigned block_threads) { return 2048 / block_threads; }

  /// Where the two drivers differ. HIP's rules are those of its source, `hipamd/src`.
  struct Rules {
    unsigned shared_without_opt_in;
    bool keeps_images;           ///< A loaded binary's bytes must stay where they were.
    bool free_waits;             ///< CUDA's manual says only that it may.
    bool events_follow_streams;  ///< Asking about an event looks at the stream that it came from.
  };

  Gpu(std::string architecture, int version, Rules rules, std::function<const Context*()> current);

  /// Runs one of the operations below, which fail by throwing a Status.
  Status call(auto operation, const auto&... arguments) {
    const std::lock_guard lock(mutex_);
    try {
      check_context();
      (this->*operation)(arguments...);
    } catch (const Status status) {
      return status;
    }
    return static_cast<Status>(control.fault);
  }

  void allocate(void** address, std::size_t size);
  void free(void* address);
  void copy(void* to, const void* from, std::size_t size, void* stream, bool to_device,
            bool from_device);
  void fill(void* to, unsigned char value, std::size_t size, void* stream);

  void create(const char* kind, void** handle);
  void create_stream(void** handle, unsigned flags);
  void create_event(void** handle, unsigned flags);
  void destroy(const char* kind, void* handle);
  void synchronize_device();
  void synchronize_stream(void* stream);
  void query_stream(void* stream);
  void record(void* event, void* stream);
  void wait(void* stream, void* event);
  void synchronize_event(void* event);
  void query(void* event);
  void elapsed(float* milliseconds, void* start, void* end);

  /// Every capture is in the global mode, which forbids the most.
  void begin_capture(void* stream);
  void end_capture(void* stream, void** graph);
  void describe_capture(void* stream, void* status, void* id);
  /// The handle serves only `keep_in_graph`.
  void captured_graph(void* stream, void** graph);
  /// The object lasts as long as the graph, its executables and their launches.
  void keep_in_graph(void* graph, std::shared_ptr<void> object);
  void instantiate(void** ready, void* graph);
  void replay(void* ready, void* stream);

  void load(void** module, const void* bytes);
  void function(void** handle, void* module, const char* name);
  void variable(void** address, std::size_t* size, void* module, const char* name);
  void static_shared(int* bytes, void* function);
  void allow_shared(void* function, int bytes);
  void allow_large_clusters(void* function);
  void launch(void* function, LaunchRecord record, void* stream, void** values);

  // These need no context.
  static void exchange_capture_mode(void* mode);
  void uuid(char* bytes, int device) const;
  /// The device whose memory has this address, or -1.
  int holder_of(const void* address);
  Status violation(Status status, const std::string& what);

  Control control;

 private:
  using Step = std::function<void()>;
  struct Capture {
    unsigned long long id;
    const Context* context;
    bool is_broken = false;
    std::vector<Step> steps;
    std::vector<std::shared_ptr<void>> user_objects;
  };
  struct Object;
  struct Point {
    std::shared_ptr<Object> stream;
    bool is_reached = false;
    int queries = 0;
  };
  struct Object {
    std::string kind;
    const Context* context = nullptr;
    std::deque<Step> work;             // A stream's.
    std::shared_ptr<Capture> capture;  // What a stream is in, an event was in, or a graph holds.
    bool is_destroyed = false;
    unsigned flags = 0;            // A stream's or an event's.
    std::shared_ptr<Point> point;  // Where an event was last recorded.
    Image image;                   // A module's.
    const char* source = nullptr;
    std::weak_ptr<Object> module;  // A function's.
    std::string name;
    unsigned dynamic_shared = 0;
    unsigned largest_cluster = 8;
    std::string bytes;  // An allocation's.
  };
  using Pointer = std::shared_ptr<Object>;

  [[noreturn]] void refuse(Status status, const std::string& what) {
    throw violation(status, what);
  }
  void check_context();
  Pointer make(const char* kind) const;
  /// Refuses one that isn't alive and of the current context.
  Pointer find(const char* kind, void* handle);
  Pointer holder(const void* address, std::size_t size) const;

  /// The step is a violation if any of the memory that it `uses` has been freed by then.
  void enqueue(Object& stream, Step step, const std::vector<Pointer>& uses = {});
  static void run(Object& stream, const Point* until = nullptr);
  void run_all();

  /// Refuses a call if any capture is going on, and this thread's mode isn't relaxed.
  void check_safe(const std::string& call);
  [[noreturn]] void break_capture(Capture& capture, const std::string& call);
  bool is_going_on(const std::shared_ptr<Capture>& capture) const;
  Pointer find_uncaptured(const char* kind, void* handle, const std::string& call);
  /// For a query or a wait on the host.
  Point& point_of(void* event, const std::string& call);
  /// The capture of a stream that is ordered with the default one, which then can't be used.
  Capture* blocking_capture() const;

  const Rules rules_;
  const std::function<const Context*()> current_;
  std::recursive_mutex mutex_;
  std::map<const void*, Pointer> objects_;
  std::map<const Context*, Pointer> default_streams_;
  std::vector<Pointer> destroyed_streams_;  // Their work goes on.
  std::vector<std::shared_ptr<Capture>> captures_;
  unsigned long long captures_begun_ = 0;
};

}  // namespace doubles
