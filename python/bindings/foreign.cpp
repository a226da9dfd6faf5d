#include "foreign.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <algorithm>
#include <bit>

namespace kjit::python {
namespace {

/// Keeps something whose end needs the GIL.
template <class Held>
std::shared_ptr<Held> holding(Held held) {
  return {new Held(std::move(held)), [](Held* kept) {
            if (!nb::is_alive()) return;
            const AcquireGil acquire;
            delete kept;
          }};
}

Runtime gpu_named(const char* backend, int ordinal) {
  return runtime_from(nb::cast(backend + std::to_string(ordinal)));
}

/// Takes a capsule, or an object with host memory.
template <class... Access>
std::optional<Foreign> imported(nb::handle source, const std::optional<Runtime>& gpu) {
  auto tensor = holding(nb::ndarray<Access...>());
  if (!nb::try_cast(source, *tensor, false)) return std::nullopt;
  const nb::dlpack::dtype given = tensor->dtype();
  const auto dtype = dtype_where([&](DType each) {
    return given.code == dlpack_code(each) && given.bits == 8 * size_of(each) && given.lanes == 1;
  });
  if (!dtype) {
    throw InvalidArgument("kjit has no dtype for DLPack's code " + std::to_string(given.code) +
                          " of " + std::to_string(given.bits) + " bits");
  }
  const std::size_t rank = tensor->ndim();
  return Foreign{const_cast<void*>(static_cast<const void*>(tensor->data())),
                 *dtype,
                 {tensor->shape_ptr(), tensor->shape_ptr() + rank},
                 {tensor->stride_ptr(), tensor->stride_ptr() + rank},
                 sizeof...(Access) != 0,
                 gpu,
                 tensor};
}

std::optional<Foreign> imported_as_allowed(nb::handle source, const std::optional<Runtime>& gpu) {
  auto writable = imported<>(source, gpu);
  return writable ? std::move(writable) : imported<nb::ro>(source, gpu);
}

/// PyTorch exports no tensor that autograd follows, and keeps lazy signs to itself.
nb::object exportable(nb::handle object) {
  if (!nb::hasattr(object, "requires_grad") || !nb::hasattr(object, "resolve_neg")) {
    return nb::borrow(object);
  }
  return call(call(call(object.attr("detach")).attr("resolve_conj")).attr("resolve_neg"));
}

nb::object capsule_of(nb::handle object, nb::handle stream) {
  const nb::object method = object.attr("__dlpack__");
  try {
    return call(method, "stream"_a = stream, "max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    return call(method, "stream"_a = stream);
  }
}

std::optional<Foreign> through_dlpack(nb::handle object, const Runtime& gpu) {
  // PyTorch and CuPy tell their current stream, and leave the ordering to us.
  const nb::object known = call(python_function("kjit._frameworks", "export"), exportable(object));
  const Stream stream = known.is_none() ? gpu.stream() : stream_from(known[1], gpu.device());
  // DLPack calls the default stream 1 on CUDA, and 0 on ROCm.
  auto number = reinterpret_cast<std::uintptr_t>(stream.native());
  if (number == 0 && gpu.device().info().backend == Backend::cuda) number = 1;
  const nb::object capsule = known.is_none() ? capsule_of(object, nb::cast(number)) : known[0];

  std::optional<Foreign> foreign = imported_as_allowed(capsule, gpu);
  if (foreign) {
    foreign->stream = stream;
    foreign->is_on_current_stream = !known.is_none();
  }
  return foreign;
}

/// The GPU that an array with `__dlpack_device__` is on. Nothing for host memory.
std::optional<Runtime> dlpack_gpu_of(nb::handle object) {
  const nb::object place = call(object.attr("__dlpack_device__"));
  const auto kind = nb::cast<int>(nb::int_(place[0]));
  if (kind == dl_opencl) throw InvalidArgument("DLPack's OpenCL memory can't be shared");
  if (kind != dl_cuda && kind != dl_cuda_managed && kind != dl_rocm) return std::nullopt;
  return gpu_named(kind == dl_rocm ? "hip" : "cuda", nb::cast<int>(place[1]));
}

/// NumPy's `__array_interface__`, or the CUDA one that follows it.
Foreign through_interface(nb::handle object, const nb::dict& fields, std::optional<Runtime> gpu) {
  const auto given = [&](const char* name) {
    return fields.contains(name) && !fields[name].is_none();
  };
  const DType dtype = dtype_from(nb::getattr(object, "dtype", fields["typestr"]));
  if (given("mask")) throw InvalidArgument("an array with a mask can't be shared");

  const auto [address, is_read_only] = nb::cast<std::pair<std::uintptr_t, bool>>(fields["data"]);
  Foreign foreign{std::bit_cast<void*>(address),
                  dtype,
                  nb::cast<Extents>(fields["shape"]),
                  {},
                  is_read_only,
                  std::move(gpu),
                  holding(nb::borrow(object))};
  const auto size = static_cast<std::int64_t>(size_of(dtype));
  foreign.strides.assign(foreign.shape.size(), size);
  for (std::size_t axis = foreign.shape.size(); axis-- > 1;) {
    foreign.strides[axis - 1] = foreign.strides[axis] * foreign.shape[axis];
  }
  if (given("strides")) foreign.strides = nb::cast<Extents>(fields["strides"]);
  for (std::int64_t& stride : foreign.strides) {
    if (stride % size != 0) throw InvalidArgument("the array's strides are not whole elements");
    stride /= size;
  }
  if (foreign.strides.size() != foreign.shape.size()) {
    throw InvalidArgument("the array's shape and strides differ in length");
  }
  if (foreign.gpu && given("stream")) {
    foreign.stream = stream_from(fields["stream"], foreign.gpu->device());
  }
  return foreign;
}

/// `__cuda_array_interface__` names no device, so the driver is asked.
Runtime gpu_holding(const nb::dict& fields, const Runtime* likely) {
  const Backend backend = likely != nullptr ? likely->device().info().backend : Backend::opencl;
  if (backend == Backend::hip) return *likely;
  const auto* address = std::bit_cast<void*>(nb::cast<std::uintptr_t>(fields["data"][0]));
  if (const auto ordinal = released([&] { return kjit::detail::cuda_ordinal_holding(address); })) {
    return gpu_named("cuda", *ordinal);
  }
  return backend == Backend::cuda ? *likely : gpu_named("cuda", 0);
}

/// The offset of the lowest element from the first, and how many elements there are from it to the
/// highest.
std::pair<std::int64_t, std::size_t> span_of(const Foreign& array) {
  if (std::ranges::count(array.shape, 0) != 0) return {0, 0};
  std::int64_t low = 0;
  std::int64_t high = 0;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    (array.strides[axis] < 0 ? low : high) += array.strides[axis] * (array.shape[axis] - 1);
  }
  return {low, high - low + 1};
}

char* element_at(const Foreign& array, std::int64_t offset) {
  return static_cast<char*>(array.address) +
         offset * static_cast<std::int64_t>(size_of(array.dtype));
}

void gather(const Foreign& array, std::size_t axis, std::int64_t offset, std::string& bytes) {
  if (axis == array.shape.size()) {
    bytes.append(element_at(array, offset), size_of(array.dtype));
    return;
  }
  for (std::int64_t i = 0; i < array.shape[axis]; ++i) {
    gather(array, axis + 1, offset + i * array.strides[axis], bytes);
  }
}

std::optional<Foreign> through_buffer(nb::handle object, bool has_dlpack) {
  // A NumPy scalar's buffer doesn't always tell its type, and a ctypes array's has no strides.
  nb::object source = nb::borrow(object);
  if (!has_dlpack) {
    source = nb::hasattr(object, "__array__") ? call(object.attr("__array__"))
                                              : python_function("builtins", "memoryview")(object);
  }
  if (auto foreign = imported_as_allowed(source, std::nullopt)) return foreign;
  if (!nb::hasattr(source, "__array_interface__")) return std::nullopt;
  return through_interface(source, nb::cast<nb::dict>(source.attr("__array_interface__")),
                           std::nullopt);
}

}  // namespace

std::optional<Foreign> Foreign::of(nb::handle object, const Runtime* likely) {
  // Where it lives comes first: CuPy's and JAX's arrays have the buffer protocol on a GPU too.
  const bool has_dlpack = nb::hasattr(object, "__dlpack_device__");
  if (has_dlpack) {
    if (const auto gpu = dlpack_gpu_of(object)) return through_dlpack(object, *gpu);
  } else if (nb::hasattr(object, "__cuda_array_interface__")) {
    const auto fields = nb::cast<nb::dict>(object.attr("__cuda_array_interface__"));
    return through_interface(object, fields, gpu_holding(fields, likely));
  }
  if (PyObject_CheckBuffer(object.ptr()) != 0) {
    if (auto foreign = through_buffer(object, has_dlpack)) return foreign;
  }
  if (!has_dlpack && nb::hasattr(object, "__array_interface__")) {
    return through_interface(object, nb::cast<nb::dict>(object.attr("__array_interface__")),
                             std::nullopt);
  }
  if (!has_dlpack) return std::nullopt;
  return imported_as_allowed(capsule_of(exportable(object), nb::none()), std::nullopt);
}

bool Foreign::is_contiguous() const {
  std::int64_t expected = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != expected) return span_of(*this).second == 0;
  }
  return true;
}

bool Foreign::is_reached_by(const Runtime& runtime) const {
  return gpu ? gpu->device() == runtime.device() : runtime.device().info().reaches_host_memory;
}

Array Foreign::wrapped(const Runtime& on, bool keeps) const {
  if (stream && *stream != on.stream()) on.stream().wait(stream->record());
  const auto [low, count] = span_of(*this);
  const Buffer memory = on.device().adopt_memory(element_at(*this, low), dtype, count);
  return Array::wrap(is_read_only ? memory.read_only() : memory, shape, strides, -low, on,
                     keeps ? owner : nullptr);
}

Array Foreign::copied(const Runtime& on) const {
  if (gpu) return wrapped(*gpu, true).copy_to(on);
  if (is_contiguous()) return Array::from_host(address, shape, dtype, on);
  Array array = empty(shape, dtype, on);
  std::string bytes;
  bytes.reserve(array.buffer().bytes());
  gather(*this, 0, 0, bytes);
  array.buffer().write(bytes.data(), bytes.size(), on.stream());
  return array;
}

}  // namespace kjit::python
