#include <algorithm>
#include <bit>
#include <future>
#include <map>
#include <thread>

#include "bindings.h"

namespace kjit::python {
namespace {

using namespace std::chrono_literals;

/// The `with stream:` blocks that this thread is in.
thread_local std::vector<std::unique_ptr<UseStream>> stream_scopes;

/// No event stands for all of a device's streams, so another thread makes the driver's call.
void wait_for_device(const Runtime& runtime) {
  runtime.synchronize();
  std::packaged_task<void()> task([device = runtime.device()] { device.synchronize(); });
  std::future<void> done = task.get_future();
  std::thread(std::move(task)).detach();
  while (done.wait_for(50ms) != std::future_status::ready) {
    if (should_stop()) throw Cancelled("the wait was interrupted");
  }
  done.get();
  runtime.synchronize();  // Lets go of the memory that other streams were using.
}

/// By the name that each was asked for. The GIL guards it.
std::map<std::string, Runtime>& opened() {
  static auto& runtimes = *new std::map<std::string, Runtime>;
  return runtimes;
}

void synchronize(nb::handle device) {
  const auto runtimes = device.is_none() ? open_runtimes() : std::vector{runtime_from(device)};
  released([&] {
    for (const Runtime& runtime : runtimes) wait_for_device(runtime);
  });
}

std::uintptr_t number_of(void* handle) { return reinterpret_cast<std::uintptr_t>(handle); }

template <class T>
auto info(T DeviceInfo::* field) {
  return [field](const Runtime& runtime) { return runtime.device().info().*field; };
}

void bind_device(nb::module_& module) {
  nb::class_<Runtime>(module, "Device",
                      "A GPU or the CPU, with the pool that its arrays come from.")
      .def(
          "__init__",
          [](Runtime* self, const std::string& name) {
            new (self) Runtime(runtime_from(nb::cast(name)));
          },
          "name"_a = "auto", "Opens `cpu`, `cuda0`, `hip1`, `opencl0:0` or `auto`.")
      .def_prop_ro("id", info(&DeviceInfo::id), "What opens it again.")
      .def_prop_ro("name", info(&DeviceInfo::name), "The vendor's name for it.")
      .def_prop_ro("target", info(&DeviceInfo::architecture), "What its kernels are compiled for.")
      .def_prop_ro("is_cpu", info(&DeviceInfo::is_cpu), "Whether it is the host's processor.")
      .def_prop_ro("memory_bytes", info(&DeviceInfo::memory_bytes), "The size of its memory.")
      .def_prop_ro("compute_units", info(&DeviceInfo::compute_units), "Multiprocessors or cores.")
      .def_prop_ro("stream", &Runtime::stream, "Where this thread's work on it goes.")
      .def("limit_memory", &Runtime::limit_memory, "bytes"_a, nb::call_guard<ReleaseGil>(),
           "Caps the memory of its arrays and of the pool behind them.")
      .def("release_idle_memory", &Runtime::release_idle_memory, nb::call_guard<ReleaseGil>(),
           "Gives the pool's idle memory back.")
      .def(
          "stats",
          [](const Runtime& self) {
            const RuntimeStats stats = self.stats();
            return dict_of({{"launches", nb::cast(stats.launches)},
                            {"allocations", nb::cast(stats.allocations)},
                            {"bytes_in_use", nb::cast(stats.bytes_in_use)},
                            {"bytes_idle", nb::cast(stats.bytes_idle)}});
          },
          nb::sig("def stats(self) -> dict[str, int]"), "Its arrays' launches and memory.")
      .def(
          "__eq__", [](const Runtime& a, const Runtime& b) { return a.device() == b.device(); },
          nb::is_operator(), nb::sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__",
           [](const Runtime& self) { return nb::hash(nb::cast(self.device().info().id)); })
      .def("__repr__",
           [](const Runtime& self) { return "kjit.Device('" + self.device().info().id + "')"; })
      .def(
          "__reduce__",
          [](const Runtime& self) {
            return nb::make_tuple(nb::type<Runtime>(), nb::make_tuple(self.device().info().id));
          },
          nb::sig("def __reduce__(self) -> tuple[object, ...]"));

  module.def("_device", runtime_from, "device"_a.none());
  module.def(
      "devices",
      [] {
        std::vector<std::string> ids;
        for (DeviceInfo& each : released([] { return Device::list(); })) {
          ids.push_back(std::move(each.id));
        }
        return ids;
      },
      "The id of every device that works.");
  module.def(
      "synchronize", synchronize, "device"_a = nb::none(),
      nb::sig("def synchronize(device: Device | str | None = None) -> None"),
      "Waits for all work on a device, or on every one in use, and raises if a kernel failed.");
}

void bind_streams(nb::module_& module) {
  nb::class_<Event>(module, "Event", "A point in a stream's work.")
      .def(
          "synchronize", [](const Event& self) { released([&] { self.synchronize(); }); },
          "Waits for it.")
      .def("done", &Event::done, "Whether the work before it has ended.")
      .def(
          "since",
          [](const Event& self, const Event& start) {
            return released([&] { return self.since(start).count(); });
          },
          "start"_a, "The device's seconds from `start` to this event. Waits for both.");

  nb::class_<Stream>(module, "Stream",
                     "Work that runs in order. Inside `with stream:`, this thread's launches and "
                     "array operations go to it.")
      .def(
          "__init__",
          [](Stream* self, nb::handle device, nb::handle adopt) {
            const Device on = runtime_from(device).device();
            new (self) Stream(adopt.is_none() ? on.create_stream() : stream_from(adopt, on));
          },
          "device"_a = nb::none(), nb::kw_only(), "adopt"_a = nb::none(),
          nb::sig("def __init__(self, device: Device | str | None = None, *, adopt: object = None) "
                  "-> None"),
          "A new stream, or one that stands for another library's stream or native handle.")
      .def(
          "synchronize",
          [](const Stream& self) {
            released([&] {
              const UseStream scope(self);
              Runtime(self.device()).synchronize();
            });
          },
          "Waits for the work so far, and raises if a kernel failed.")
      .def(
          "record",
          [](const Stream& self) {
            return released([&] { return runtime::Fusion::flush(), self.record(); });
          },
          "Marks the end of the work so far.")
      .def("wait", &Stream::wait, "event"_a, "Later work starts after the event.")
      .def_prop_ro(
          "native", [](const Stream& self) { return number_of(self.native()); },
          "The CUstream, hipStream_t or cl_command_queue.")
      .def("__enter__",
           [](const Stream& self) {
             released([&] { stream_scopes.push_back(std::make_unique<UseStream>(self)); });
             return self;
           })
      .def(
          "__exit__",
          [](const Stream&, const nb::args&) {
            if (!stream_scopes.empty()) released([] { stream_scopes.pop_back(); });
          },
          nb::sig("def __exit__(self, *exception: object) -> None"));
}

}  // namespace

Runtime runtime_from(nb::handle device) {
  if (nb::isinstance<Runtime>(device)) return nb::cast<Runtime>(device);
  const std::string name = device.is_none() ? "auto" : nb::str(device).c_str();
  if (const auto known = opened().find(name); known != opened().end()) return known->second;
  Runtime runtime = released([&] { return Runtime(Device::open(name)); });
  return opened().emplace(name, std::move(runtime)).first->second;
}

std::vector<Runtime> open_runtimes() {
  std::vector<Runtime> runtimes;
  for (const auto& [name, runtime] : opened()) {
    if (std::ranges::count(runtimes, runtime.device(), &Runtime::device) == 0) {
      runtimes.push_back(runtime);
    }
  }
  return runtimes;
}

Stream stream_from(nb::handle stream, const Device& device) {
  if (nb::isinstance<Stream>(stream)) return nb::cast<Stream>(stream);
  nb::object handle = nb::borrow(stream);
  if (nb::hasattr(stream, "__cuda_stream__")) handle = call(stream.attr("__cuda_stream__"))[1];
  for (const char* name : {"cuda_stream", "ptr", "int_ptr"}) {
    if (nb::hasattr(handle, name)) handle = handle.attr(name);
  }
  std::uintptr_t number = 0;
  if (!nb::try_cast(handle, number)) {
    throw nb::type_error(("a stream or a native handle is needed, not " + type_of(stream)).c_str());
  }
  return device.adopt_stream(std::bit_cast<void*>(number));
}

void bind_devices(nb::module_& module) {
  bind_streams(module);
  bind_device(module);
}

}  // namespace kjit::python
