#include "c_api/boundary.h"

using namespace kjit;
using namespace kjit::c_api;

namespace {

/// The owner of adopted memory, which tells the host when it goes.
struct Loan {
  ~Loan() {
    if (release != nullptr) release(data);
  }
  void (*release)(void*) = nullptr;
  void* data = nullptr;
};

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
