// HIP's entry points. The header gives them their types.
#define __HIP_PLATFORM_AMD__  // NOLINT(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>

#include <cstdio>

#include "gpu.h"

namespace {

using namespace doubles;

thread_local int current = 0;

Gpu& gpu = *new Gpu("gfx90a:sramecc+:xnack-", 50221153, 64 << 10, [] { return current; });

hipError_t result(Status status) { return static_cast<hipError_t>(status); }
template <class T>
void** out(T* handle) {
  return reinterpret_cast<void**>(handle);
}

hipError_t answer(auto* place, auto value) {
  *place = value;
  return hipSuccess;
}

}  // namespace

// clang-format off
extern "C" Control* kjit_double_control() { return &gpu.control; }

hipError_t hipInit(unsigned) { return hipSuccess; }
hipError_t hipDriverGetVersion(int* version) { return answer(version, gpu.control.driver_version); }
hipError_t hipGetDeviceCount(int* count) { return answer(count, Gpu::devices); }
hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) { return answer(device, ordinal); }
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t) { std::snprintf(name, static_cast<size_t>(size), "HIP double gfx000"); return hipSuccess; }
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t) { return answer(bytes, Gpu::memory_bytes); }
const char* hipGetErrorName(hipError_t error) { return error == hipErrorOutOfMemory ? "hipErrorOutOfMemory" : "hipErrorUnknown"; }
hipError_t hipGetDevice(int* device) { return answer(device, current); }
hipError_t hipSetDevice(int device) { return answer(&current, device); }
hipError_t hipDeviceSynchronize() { return result(gpu.synchronize_device()); }

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  *properties = {};
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", gpu.control.architecture.c_str());
  return hipDeviceGetName(properties->name, sizeof properties->name, device);
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t which, int) {
  switch (which) {
    case hipDeviceAttributeMaxThreadsPerBlock:
    case hipDeviceAttributeMaxBlockDimX:
    case hipDeviceAttributeMaxBlockDimY:
    case hipDeviceAttributeMaxBlockDimZ: return answer(value, 1024);
    case hipDeviceAttributeMaxGridDimX:
    case hipDeviceAttributeMaxGridDimY:
    case hipDeviceAttributeMaxGridDimZ: return answer(value, INT32_MAX);
    case hipDeviceAttributeMaxSharedMemoryPerBlock: return answer(value, 64 << 10);
    case hipDeviceAttributeWarpSize: return answer(value, 64);
    case hipDeviceAttributeMultiprocessorCount: return answer(value, 110);
    default: return result(gpu.violation(invalid_value, "asked for an unexpected attribute"));
  }
}

hipError_t hipMalloc(void** pointer, size_t size) { return result(gpu.allocate(pointer, size)); }
hipError_t hipFree(void* pointer) { return result(gpu.free(pointer)); }
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t size, hipStream_t stream) { return result(gpu.copy(to, from, size, stream, true, false)); }
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t size, hipStream_t stream) { return result(gpu.copy(to, from, size, stream, false, true)); }
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t size, hipStream_t stream) { return result(gpu.copy(to, from, size, stream, true, true)); }
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t size, hipStream_t stream) { return result(gpu.fill(to, value, size, stream)); }

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned) { return result(gpu.create("stream", out(stream))); }
hipError_t hipStreamDestroy(hipStream_t stream) { return result(gpu.destroy("stream", stream)); }
hipError_t hipStreamSynchronize(hipStream_t stream) { return result(gpu.synchronize_stream(stream)); }
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned) { return result(gpu.wait(stream, event)); }
hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus* status) { return answer(status, gpu.control.is_capturing ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone); }
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) { return result(gpu.create("event", out(event))); }
hipError_t hipEventDestroy(hipEvent_t event) { return result(gpu.destroy("event", event)); }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { return result(gpu.record(event, stream)); }
hipError_t hipEventSynchronize(hipEvent_t event) { return result(gpu.synchronize_event(event)); }
hipError_t hipEventQuery(hipEvent_t event) { return result(gpu.query(event)); }
hipError_t hipEventElapsedTime(float* time, hipEvent_t start, hipEvent_t end) { return result(gpu.elapsed(time, start, end)); }

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) { return result(gpu.load(out(module), image)); }
hipError_t hipModuleUnload(hipModule_t module) { return result(gpu.destroy("module", module)); }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) { return result(gpu.function(out(function), module, name)); }
hipError_t hipModuleGetGlobal(hipDeviceptr_t* pointer, size_t* size, hipModule_t module, const char* name) { return result(gpu.variable(pointer, size, module, name)); }
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t, int threads, size_t) { return answer(blocks, 2048 / threads); }

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute which, hipFunction_t function) {
  if (which == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return answer(value, 1024);
  if (which == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) return result(gpu.static_shared(value, function));
  return result(gpu.violation(invalid_value, "asked for an unexpected attribute"));
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, hipStream_t stream, void** values, void**) {
  if (std::uint64_t{gx} * bx > UINT32_MAX) return result(gpu.violation(invalid_value, "the grid's threads pass 32 bits"));
  return result(gpu.launch(f, {{gx, gy, gz}, {bx, by, bz}, shared}, stream, values));
}
// clang-format on
