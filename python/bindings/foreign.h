// Memory shared with other libraries.
#pragma once

#include <atomic>

#include "bindings.h"

namespace kjit::python {

/// Another library's array, as it describes itself.
struct Foreign {
  /// Nothing for an object that is no array. One that any GPU may reach is taken to be on `likely`,
  /// if that is one.
  static std::optional<Foreign> of(nb::handle object, const Runtime* likely);

  bool is_contiguous() const;
  bool is_reached_by(const Runtime& runtime) const;
  /// In place, with this thread's stream ordered after `stream`. With `keeps`, the array holds the
  /// owner until its work has ended.
  Array wrapped(const Runtime& on, bool keeps) const;
  /// A contiguous copy, on any device.
  Array copied(const Runtime& on) const;

  void* address;
  DType dtype;
  Extents shape;
  Extents strides;  ///< In elements.
  bool is_read_only;
  std::optional<Runtime> gpu;   ///< Nothing for host memory.
  std::shared_ptr<void> owner;  ///< May be dropped with or without the GIL.
  /// On a GPU, the elements are ready for work on this stream.
  std::optional<Stream> stream{};
  /// Whether that is its library's current stream, where the library goes on to use it.
  bool is_on_current_stream = false;
};

/// Set for good once an array of kjit's has shared GPU memory with another library. From then on,
/// any of that library's arrays may be one that kjit is using on its default stream.
inline std::atomic<bool> has_shared_gpu_memory{false};

/// `__dlpack_device__`, `__dlpack__` and `__cuda_array_interface__`.
void bind_exports(nb::class_<Array>& type);

std::optional<DType> dtype_where(const auto& matches) {
  for (int number = 1; number <= static_cast<int>(float8_e5m2); ++number) {
    if (matches(static_cast<DType>(number))) return static_cast<DType>(number);
  }
  return std::nullopt;
}

/// DLPack's `DLDeviceType`.
enum DlDevice { dl_cpu = 1, dl_cuda = 2, dl_opencl = 4, dl_rocm = 10, dl_cuda_managed = 13 };

/// DLPack's `DLDataTypeCode` for each dtype.
inline std::uint8_t dlpack_code(DType dtype) {
  constexpr std::array<std::uint8_t, 17> in_order{6, 0, 0, 0, 0, 1, 1,  1, 1,
                                                  2, 4, 2, 2, 5, 5, 10, 12};
  return in_order.at(static_cast<std::size_t>(dtype) - 1);
}

/// NumPy's `typestr` for each dtype. Those that it lacks are only bytes.
inline std::string type_string(DType dtype) {
  constexpr std::string_view in_order = "biiiiuuuufVffccVV";
  return (size_of(dtype) == 1 ? "|" : "<") +
         (in_order.at(static_cast<std::size_t>(dtype) - 1) + std::to_string(size_of(dtype)));
}

}  // namespace kjit::python
