#include "base/text.h"
#include "c_api/boundary.h"

using namespace kjit;
using namespace kjit::c_api;

namespace {

std::optional<Stream> stream_of(const kjit_stream* stream) {
  return stream != nullptr ? std::optional(stream->value) : std::nullopt;
}

Dim3 extents_of(const int64_t* given, int32_t rank, const char* name) {
  if (rank < 1 || rank > 3) {
    throw InvalidArgument(concat("the rank is ", rank, "; set it to 1, 2 or 3"));
  }
  for (int32_t i = rank; i < 3; ++i) {
    if (given[i] != 0 && given[i] != 1) {
      throw InvalidArgument(concat(name, '[', i, "] is ", given[i], ", but the rank is ", rank));
    }
  }
  return {given[0], rank > 1 ? given[1] : 1, rank > 2 ? given[2] : 1};
}

/// The owner of adopted memory, which tells the host when it goes.
struct Loan {
  ~Loan() {
    if (release != nullptr) release(data);
  }
  void (*release)(void*) = nullptr;
  void* data = nullptr;
};

Argument argument_of(const kjit_argument& given, std::size_t number) {
  switch (given.kind) {
    case KJIT_INT: return given.value.i64;
    case KJIT_UINT: return given.value.u64;
    case KJIT_FLOAT: return given.value.f32;
    case KJIT_DOUBLE: return given.value.f64;
    case KJIT_BUFFER: return required(given.value.buffer, "an argument's buffer")->value;
    case KJIT_ADDRESS: return const_cast<void*>(given.value.address);
    case KJIT_STRUCT:
      return Argument::bytes(required(given.value.address, "an argument's struct"), given.bytes);
    case KJIT_LOCAL_MEMORY: return LocalMemory{given.bytes};
    default: throw InvalidArgument(concat("argument ", number, " has no valid kind"));
  }
}

}  // namespace

kjit_status kjit_device_open(const char* name, kjit_device** device) {
  return create(__func__, device, [&] { return Device::open(name != nullptr ? name : "auto"); });
}

kjit_status kjit_device_adopt(int32_t backend, void* context, void* id, kjit_device** device) {
  return create(__func__, device, [&] {
    return Device::adopt(enumerator(backend, Backend::opencl, "back end"), context, id);
  });
}

kjit_status kjit_device_native(const kjit_device* device, void** context) {
  return guarded(__func__,
                 [&] { *KJIT_REQUIRED(context) = KJIT_REQUIRED(device)->value.native(); });
}

kjit_status kjit_device_target(const kjit_device* device, const char** target) {
  return guarded(__func__,
                 [&] { *KJIT_REQUIRED(target) = KJIT_REQUIRED(device)->target.str().c_str(); });
}

kjit_status kjit_device_synchronize(const kjit_device* device) {
  return guarded(__func__, [&] { KJIT_REQUIRED(device)->value.synchronize(); });
}

void kjit_device_destroy(kjit_device* device) { delete device; }

kjit_status kjit_stream_create(const kjit_device* device, kjit_stream** stream) {
  return create(__func__, stream, [&] { return KJIT_REQUIRED(device)->value.create_stream(); });
}

kjit_status kjit_stream_adopt(const kjit_device* device, void* native, kjit_stream** stream) {
  return create(__func__, stream,
                [&] { return KJIT_REQUIRED(device)->value.adopt_stream(native); });
}

kjit_status kjit_stream_native(const kjit_stream* stream, void** native) {
  return guarded(__func__, [&] { *KJIT_REQUIRED(native) = KJIT_REQUIRED(stream)->value.native(); });
}

kjit_status kjit_stream_synchronize(const kjit_stream* stream) {
  return guarded(__func__, [&] { KJIT_REQUIRED(stream)->value.synchronize(); });
}

void kjit_stream_destroy(kjit_stream* stream) { delete stream; }

kjit_status kjit_buffer_allocate(const kjit_device* device, const char* dtype, size_t count,
                                 kjit_buffer** buffer) {
  return create(__func__, buffer, [&] {
    return KJIT_REQUIRED(device)->value.allocate(parse_dtype(KJIT_REQUIRED(dtype)), count);
  });
}

kjit_status kjit_buffer_adopt(const kjit_device* device, void* address, const char* dtype,
                              size_t count, void (*release)(void*), void* data,
                              kjit_buffer** buffer) {
  return create(__func__, buffer, [&] {
    const auto loan = release != nullptr ? std::make_shared<Loan>() : nullptr;
    Buffer adopted = KJIT_REQUIRED(device)->value.adopt_memory(
        address, parse_dtype(KJIT_REQUIRED(dtype)), count, loan);
    if (loan) {  // Only now, since a failure leaves the memory with the host.
      loan->release = release;
      loan->data = data;
    }
    return adopted;
  });
}

kjit_status kjit_buffer_adopt_cl(const kjit_device* device, void* cl_memory, const char* dtype,
                                 kjit_buffer** buffer) {
  return create(__func__, buffer, [&] {
    return KJIT_REQUIRED(device)->value.adopt_cl_memory(cl_memory,
                                                        parse_dtype(KJIT_REQUIRED(dtype)));
  });
}

kjit_status kjit_buffer_native(const kjit_buffer* buffer, void** address, void** cl_memory) {
  return guarded(__func__, [&] {
    *KJIT_REQUIRED(address) = KJIT_REQUIRED(buffer)->value.address();
    *KJIT_REQUIRED(cl_memory) = buffer->value.cl_memory();
  });
}

kjit_status kjit_buffer_write(const kjit_buffer* buffer, const void* host, size_t bytes,
                              const kjit_stream* stream) {
  return guarded(__func__, [&] {
    KJIT_REQUIRED(buffer)->value.write(bytes > 0 ? KJIT_REQUIRED(host) : host, bytes,
                                       stream_of(stream));
  });
}

kjit_status kjit_buffer_read(const kjit_buffer* buffer, void* host, size_t bytes,
                             const kjit_stream* stream) {
  return guarded(__func__, [&] {
    KJIT_REQUIRED(buffer)->value.read(bytes > 0 ? KJIT_REQUIRED(host) : host, bytes,
                                      stream_of(stream));
  });
}

void kjit_buffer_destroy(kjit_buffer* buffer) { delete buffer; }

kjit_status kjit_kernel_get(kjit_engine* engine, const kjit_template* source,
                            const char* specialization, const kjit_device* device,
                            kjit_kernel** kernel) {
  return create(__func__, kernel, [&] {
    return KJIT_REQUIRED(engine)->value.kernel(KJIT_REQUIRED(source)->value,
                                               Specialization::parse(text_or_empty(specialization)),
                                               KJIT_REQUIRED(device)->value);
  });
}

kjit_status kjit_kernel_native(const kjit_kernel* kernel, void** function) {
  return guarded(__func__,
                 [&] { *KJIT_REQUIRED(function) = KJIT_REQUIRED(kernel)->value.native(); });
}

void kjit_kernel_destroy(kjit_kernel* kernel) { delete kernel; }

kjit_status kjit_launch(const kjit_kernel* kernel, const kjit_launch_config* config,
                        const kjit_argument* arguments, size_t count) {
  return guarded(__func__, [&] {
    const kjit_launch_config given = read_struct(KJIT_REQUIRED(config));
    std::vector<Argument> list;
    list.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      list.push_back(argument_of(KJIT_REQUIRED(arguments)[i], i + 1));
    }
    KJIT_REQUIRED(kernel)->value.launch({.grid = extents_of(given.grid, given.rank, "grid"),
                                         .block = extents_of(given.block, given.rank, "block"),
                                         .shared = given.shared,
                                         .stream = stream_of(given.stream)},
                                        list);
  });
}
