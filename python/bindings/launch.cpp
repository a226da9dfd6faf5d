#include "launch.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <memory_resource>
#include <variant>

#include "guests.h"

namespace kjit::python {
namespace {

/// An argument as far as it can be made with the GIL.
using Converted = std::variant<Argument, const Array*, Foreign, std::string>;

std::string bytes_of(auto number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::uint16_t bfloat16_bits(float x) {
  const auto bits = std::bit_cast<std::uint32_t>(x);
  return static_cast<std::uint16_t>(std::isnan(x) ? 0x7fc0
                                                  : (bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

class Converter {
 public:
  Converter(const Kernel& kernel, const Runtime& on)
      : binary_(kernel.binary()), kernel_(kernel.info()), on_(on) {}

  Converted convert(std::size_t index, nb::handle value) {
    index_ = index;
    // The kernel's own check reports a wrong count.
    if (index >= kernel_.parameters.size() || parameter().is_hidden()) return Argument(0);
    switch (parameter().kind) {
      case Parameter::Kind::pointer: return pointer(value);
      case Parameter::Kind::scalar: return number(value);
      case Parameter::Kind::local_memory:
        return Argument(LocalMemory{nb::cast<std::size_t>(value)});
      case Parameter::Kind::structure: return bytes(value);
      default:
        // A NumPy scalar tells its size, which the binary doesn't tie to a type.
        return value.is_none() || nb::hasattr(value, "__dlpack__") ||
                       nb::hasattr(value, "__cuda_array_interface__")
                   ? pointer(value)
                   : bytes(value);
    }
  }

 private:
  const Parameter& parameter() const { return kernel_.parameters[index_]; }

  [[noreturn]] void refuse(const std::string& got) const {
    PyErr_Clear();
    throw InvalidArgument("launch " + kernel_.name + ": " +
                          kjit::detail::argument_label(binary_, kernel_, index_) + " must be " +
                          parameter().str() + ", and is " + got);
  }

  Converted pointer(nb::handle value) const {
    if (const Array* array = array_or_null(value)) {
      if (!array->is_contiguous()) refuse("an array that is not contiguous");
      return array;
    }
    if (value.is_none()) return Argument(nullptr);
    if (PyLong_CheckExact(value.ptr())) refuse("an int; pass an array, or None");
    std::optional<Foreign> foreign = Foreign::of(value, &on_);
    if (!foreign) refuse("a " + type_of(value));
    if (!foreign->is_contiguous()) refuse("an array that is not contiguous");
    if (foreign->gpu && !foreign->is_reached_by(on_)) {
      refuse("on " + foreign->gpu->device().info().id + ", not on " + on_.device().info().id);
    }
    return *std::move(foreign);
  }

  /// Sets Python's error if it is no number.
  static std::complex<double> complex_of(nb::handle value) {
    const nb::object z =
        nb::hasattr(value, "__complex__") ? value.attr("__complex__")() : nb::borrow(value);
    if (!PyComplex_Check(z.ptr())) return PyFloat_AsDouble(z.ptr());
    return {PyComplex_RealAsDouble(z.ptr()), PyComplex_ImagAsDouble(z.ptr())};
  }

  Converted number(nb::handle value) const {
    const DType dtype = *parameter().dtype;
    if (dtype >= float8_e4m3) return bytes(value);
    if (dtype == bool_ && nb::hasattr(value, "dtype") && dtype_from(value.attr("dtype")) == bool_) {
      return Argument(static_cast<bool>(nb::bool_(value)));
    }
    if (dtype < float16) {
      const nb::object whole = nb::steal(PyNumber_Index(value.ptr()));
      if (!whole.is_valid()) refuse("a " + type_of(value));
      if (std::int64_t small = 0; nb::try_cast(whole, small)) return Argument(small);
      if (std::uint64_t large = 0; nb::try_cast(whole, large)) return Argument(large);
      refuse("an integer of more than 64 bits");
    }
    const std::complex<double> z =
        dtype >= complex64 ? complex_of(value) : PyFloat_AsDouble(value.ptr());
    if (PyErr_Occurred() != nullptr) refuse("a " + type_of(value));
    const auto real = static_cast<float>(z.real());
    switch (dtype) {
      case float32: return Argument(real);
      case float64: return Argument(z.real());
      case bfloat16: return bytes_of(bfloat16_bits(real));
      case complex64: return bytes_of(std::array{real, static_cast<float>(z.imag())});
      case complex128: return bytes_of(z);
      default: return bytes(python_function("struct", "pack")("e", z.real()));
    }
  }

  Converted bytes(nb::handle value) const {
    if (PyObject_CheckBuffer(value.ptr()) == 0) {
      refuse("a " + type_of(value) + "; pass bytes, a ctypes object or a NumPy scalar");
    }
    const auto copy = nb::steal<nb::bytes>(PyBytes_FromObject(value.ptr()));
    if (!copy.is_valid()) throw nb::python_error();
    return std::string(copy.c_str(), copy.size());
  }

  const Binary& binary_;
  const KernelInfo& kernel_;
  const Runtime& on_;
  std::size_t index_ = 0;
};

void start(const Kernel& kernel, const Runtime& on, const LaunchConfig& config,
           const std::pmr::vector<Converted>& converted) {
  std::pmr::vector<Buffer> buffers(converted.get_allocator());
  // Kept from one launch to the next, and taken out meanwhile, since a signal handler may launch.
  thread_local std::vector<Argument> spare;
  std::vector<Argument> arguments = std::move(spare);
  arguments.clear();
  Guests guests(on);
  buffers.reserve(converted.size());
  arguments.reserve(converted.size());
  for (const Converted& each : converted) {
    if (const auto* array = std::get_if<const Array*>(&each)) {
      arguments.emplace_back(buffers.emplace_back((*array)->buffer()));
    } else if (const auto* foreign = std::get_if<Foreign>(&each)) {
      const bool is_written = !kernel.info().parameters[arguments.size()].is_const;
      arguments.emplace_back(buffers.emplace_back(guests.admit(*foreign, is_written)));
    } else if (const auto* bytes = std::get_if<std::string>(&each)) {
      arguments.push_back(Argument::bytes(bytes->data(), bytes->size()));
    } else {
      arguments.push_back(std::get<Argument>(each));
    }
  }
  kernel.launch(config, arguments);
  spare = std::move(arguments);
  guests.copy_back();
}

/// The current streams of the libraries that the arguments come from, once each.
std::vector<Stream> current_streams_of(const std::pmr::vector<Converted>& converted) {
  std::vector<Stream> streams;
  for (const Converted& each : converted) {
    const auto* foreign = std::get_if<Foreign>(&each);
    if (foreign != nullptr && foreign->is_on_current_stream &&
        std::ranges::count(streams, foreign->stream) == 0) {
      streams.push_back(*foreign->stream);
    }
  }
  return streams;
}

/// Runs `start` on the first of the libraries' streams, unless this thread has chosen a stream of
/// its own, and makes the others wait for it.
void start_among(std::vector<Stream> streams, LaunchConfig& config, const auto& start) {
  std::optional<UseStream> scope;
  const Stream ours = config.stream->device().default_stream();
  if (config.stream == ours && streams[0] != ours) {
    config.stream = streams[0];
    scope.emplace(streams[0]);
    if (has_shared_gpu_memory && !streams[0].is_capturing()) {
      streams[0].wait(ours.record());
      streams.push_back(ours);
    }
  }
  start();
  for (const Stream& stream : streams) {
    if (stream != config.stream) stream.wait(config.stream->record());
  }
}

}  // namespace

void launch(const Kernel& kernel, const Runtime& on, LaunchConfig config, const nb::args& arguments,
            nb::handle stream, const std::vector<Array>& variables) {
  std::optional<UseStream> scope;
  config.stream = stream.is_none() ? on.stream() : stream_from(stream, on.device());
  if (!stream.is_none()) released([&] { scope.emplace(*config.stream); });

  Converter converter(kernel, on);
  std::array<std::byte, 4096> room;
  std::pmr::monotonic_buffer_resource arena(room.data(), room.size());
  std::pmr::vector<Converted> converted(&arena);
  converted.reserve(arguments.size());
  for (const nb::handle value : arguments) {
    converted.push_back(converter.convert(converted.size(), value));
  }
  const auto followers = stream.is_none() ? current_streams_of(converted) : std::vector<Stream>();
  const auto run = [&] {
    // Asking for its buffer orders the launch as a write to it.
    for (const Array& variable : variables) variable.buffer();
    start(kernel, on, config, converted);
  };
  released([&] { followers.empty() ? run() : start_among(followers, config, run); });
}

Dim3 extents_from(nb::handle value, const char* what) {
  if (std::int64_t x = 0; nb::try_cast(value, x)) return x;
  Extents given;
  if (!nb::try_cast(value, given) || given.empty() || given.size() > 3) {
    throw InvalidArgument(std::string("launch: the ") + what +
                          " must be one to three integers, not " + nb::repr(value).c_str());
  }
  given.resize(3, 1);
  return {given[0], given[1], given[2]};
}

}  // namespace kjit::python
