#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <bit>

#include "foreign.h"

// How other libraries see an Array's memory.
namespace kjit::python {
namespace {

using IntPair = std::pair<int, int>;

IntPair dlpack_device_of(const Array& array) {
  const DeviceInfo& device = array.runtime().device().info();
  if (device.backend == Backend::opencl) {
    return {device.is_cpu && device.reaches_host_memory ? dl_cpu : dl_opencl, 0};
  }
  return {device.backend == Backend::cuda ? dl_cuda : dl_rocm,
          std::stoi(device.id.substr(name_of(device.backend).size()))};
}

/// The first element, with this thread's stream ordered after all work on it.
char* first_element(const Array& array) {
  return static_cast<char*>(array.memory().address()) + array.offset() * element_bytes(array);
}

/// Makes the elements ready for the consumer, as DLPack's `stream` asks.
char* hand_over(const Array& array, std::optional<std::int64_t> stream) {
  const int kind = dlpack_device_of(array).first;
  if (kind == dl_cpu) {
    char* const address = first_element(array);
    array.runtime().stream().synchronize();
    return address;
  }
  has_shared_gpu_memory = true;
  if (stream == -1) return first_element(array);
  const bool is_default = !stream || *stream == (kind == dl_cuda ? 1 : 0);
  const UseStream scope(
      array.runtime().device().adopt_stream(is_default ? nullptr : std::bit_cast<void*>(*stream)));
  return first_element(array);
}

template <class... Access>
nb::object exporter_of(const Array& array, char* address) {
  const auto [kind, ordinal] = dlpack_device_of(array);
  const std::vector<std::size_t> shape(array.shape().begin(), array.shape().end());
  const nb::dlpack::dtype dtype{dlpack_code(array.dtype()),
                                static_cast<std::uint8_t>(8 * size_of(array.dtype())), 1};
  return nb::cast(nb::ndarray<nb::array_api, Access...>(address, shape.size(), shape.data(),
                                                        nb::cast(array), array.strides().data(),
                                                        dtype, kind, ordinal));
}

nb::object to_dlpack(Array array, std::optional<std::int64_t> stream,
                     std::optional<IntPair> max_version, std::optional<IntPair> dl_device,
                     std::optional<bool> copy) {
  const IntPair place = dlpack_device_of(array);
  if (dl_device && *dl_device != place) {
    if (dl_device->first != dl_cpu || copy == false) {
      throw nb::buffer_error("__dlpack__: the array is on another device; use to_device");
    }
    return call(nb::cast(array).attr("numpy")).attr("__dlpack__")("max_version"_a = max_version);
  }
  if (place.first == dl_opencl) {
    throw nb::buffer_error("__dlpack__: this OpenCL device's memory can't be shared");
  }
  const bool is_reserved = place.first == dl_cuda ? stream == 0 : stream == 1 || stream == 2;
  if (stream && (place.first == dl_cpu || is_reserved || *stream < -1)) {
    throw InvalidArgument("__dlpack__: " + std::to_string(*stream) +
                          " is no stream on this device");
  }
  if (copy == true) array = released([&] { return array.copy(); });
  if (array.is_read_only() && (!max_version || max_version->first < 1)) {
    throw nb::buffer_error("__dlpack__: before version 1, an array can't be marked read-only");
  }

  char* const address = released([&] { return hand_over(array, stream); });
  const nb::object exporter =
      array.is_read_only() ? exporter_of<nb::ro>(array, address) : exporter_of<>(array, address);
  return exporter.attr("__dlpack__")("max_version"_a = max_version);
}

nb::dict cuda_interface(const Array& array) {
  if (dlpack_device_of(array).first != dl_cuda) {
    throw nb::attribute_error("the array is not on a CUDA device");
  }
  has_shared_gpu_memory = true;
  const auto address =
      reinterpret_cast<std::uintptr_t>(released([&] { return first_element(array); }));
  const auto stream = reinterpret_cast<std::uintptr_t>(array.runtime().stream().native());
  nb::dict fields;
  fields["version"] = 3;
  fields["shape"] = tuple_of(array.shape());
  fields["strides"] =
      array.is_contiguous() ? nb::none() : nb::object(tuple_of(byte_strides(array)));
  fields["typestr"] = type_string(array.dtype());
  fields["data"] = nb::make_tuple(array.size() == 0 ? 0 : address, array.is_read_only());
  fields["stream"] = stream == 0 ? 1 : stream;
  return fields;
}

}  // namespace

void bind_exports(nb::class_<Array>& type) {
  type.def("__dlpack_device__", dlpack_device_of)
      .def("__dlpack__", to_dlpack, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none())
      .def_prop_ro("__cuda_array_interface__", cuda_interface,
                   nb::sig("def __cuda_array_interface__(self) -> dict[str, object]"));
}

}  // namespace kjit::python
