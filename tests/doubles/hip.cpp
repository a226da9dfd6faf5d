// HIP's entry points. The header gives them their types.
#define __HIP_PLATFORM_AMD__  // NOLINT(bugprone-reserved-identifier)
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "gpu.h"

namespace {

using namespace doubles;

constexpr std::array<Context, Gpu::devices> contexts{
    {{.device = 0, .id = 1}, {.device = 1, .id = 2}}};
thread_local int current = 0;
thread_local hipError_t last_error = hipSuccess;

// The runtime's static objects end with the process, and a call after that crashes.
bool has_ended = false;

constexpr Gpu::Rules rules{.shared_without_opt_in = 64 << 10,
                           .keeps_images = true,
                           .free_waits = true,
                           .events_follow_streams = true};

Gpu& gpu = *new Gpu("gfx90a:sramecc+:xnack-", 50221153, rules, [] {
  if (has_ended) std::abort();
  return &contexts.at(static_cast<std::size_t>(current));
});

hipError_t result(Status status) {
  if (status != ok && status != not_ready) last_error = static_cast<hipError_t>(status);
  return static_cast<hipError_t>(status);
}
hipError_t call(auto operation, const auto&... arguments) {
  return result(gpu.call(operation, arguments...));
}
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

hipError_t hipInit(unsigned) {
  std::atexit([] { has_ended = true; });
  return static_cast<hipError_t>(gpu.control.start_status);
}
hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
hipError_t hipDriverGetVersion(int* version) { return answer(version, gpu.control.driver_version); }
hipError_t hipGetDeviceCount(int* count) { return answer(count, Gpu::devices); }
hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) { return answer(device, ordinal); }
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t) { std::snprintf(name, static_cast<size_t>(size), "HIP double gfx000"); return hipSuccess; }
hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device) { gpu.uuid(uuid->bytes, device); return hipSuccess; }
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t) { return answer(bytes, Gpu::memory_bytes); }
const char* hipGetErrorName(hipError_t error) { return error == hipErrorOutOfMemory ? "hipErrorOutOfMemory" : "hipErrorUnknown"; }
hipError_t hipGetDevice(int* device) { return answer(device, current); }
hipError_t hipSetDevice(int device) { return answer(&current, device); }
hipError_t hipDeviceSynchronize() { return call(&Gpu::synchronize_device); }

#undef hipGetDeviceProperties  // HIP 6 renames it in the header, and still exports it.
extern "C" hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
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
    case hipDeviceAttributeMaxGridDimX: return answer(value, INT32_MAX);
    case hipDeviceAttributeMaxGridDimY:
    case hipDeviceAttributeMaxGridDimZ: return answer(value, 65535);
    case hipDeviceAttributeMaxSharedMemoryPerBlock: return answer(value, 64 << 10);
    case hipDeviceAttributeWarpSize: return answer(value, 64);
    case hipDeviceAttributeMultiprocessorCount: return answer(value, int{Gpu::multiprocessors});
    default: return result(gpu.violation(invalid_value, "asked for an unexpected attribute"));
  }
}

hipError_t hipMalloc(void** pointer, size_t size) { return call(&Gpu::allocate, pointer, size); }
hipError_t hipFree(void* pointer) { return call(&Gpu::free, pointer); }
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t size, hipStream_t stream) { return call(&Gpu::copy, to, from, size, stream, true, false); }
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t size, hipStream_t stream) { return call(&Gpu::copy, to, from, size, stream, false, true); }
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t size, hipStream_t stream) { return call(&Gpu::copy, to, from, size, stream, true, true); }
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t size, hipStream_t stream) { return call(&Gpu::fill, to, value, size, stream); }

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned flags) { return call(&Gpu::create_stream, out(stream), flags); }
hipError_t hipStreamDestroy(hipStream_t stream) { return call(&Gpu::destroy, "stream", stream); }
hipError_t hipStreamSynchronize(hipStream_t stream) { return call(&Gpu::synchronize_stream, stream); }
hipError_t hipStreamQuery(hipStream_t stream) { return call(&Gpu::query_stream, stream); }
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned) { return call(&Gpu::wait, stream, event); }
hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) { return call(&Gpu::create_event, out(event), flags); }
hipError_t hipEventDestroy(hipEvent_t event) { return call(&Gpu::destroy, "event", event); }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { return call(&Gpu::record, event, stream); }
hipError_t hipEventSynchronize(hipEvent_t event) { return call(&Gpu::synchronize_event, event); }
hipError_t hipEventQuery(hipEvent_t event) { return call(&Gpu::query, event); }
hipError_t hipEventElapsedTime(float* time, hipEvent_t start, hipEvent_t end) { return call(&Gpu::elapsed, time, start, end); }

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode) { return call(&Gpu::begin_capture, stream); }
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) { return call(&Gpu::end_capture, stream, out(graph)); }
hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) { return call(&Gpu::describe_capture, stream, status, nullptr); }
hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus* status, unsigned long long* id) { return call(&Gpu::describe_capture, stream, status, id); }
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) { Gpu::exchange_capture_mode(mode); return hipSuccess; }
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* ready, hipGraph_t graph, unsigned long long) { return call(&Gpu::instantiate, out(ready), graph); }
hipError_t hipGraphLaunch(hipGraphExec_t ready, hipStream_t stream) { return call(&Gpu::replay, ready, stream); }
hipError_t hipGraphExecDestroy(hipGraphExec_t ready) { return call(&Gpu::destroy, "executable graph", ready); }
hipError_t hipGraphDestroy(hipGraph_t graph) { return call(&Gpu::destroy, "graph", graph); }

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) { return call(&Gpu::load, out(module), image); }
hipError_t hipModuleUnload(hipModule_t module) { return call(&Gpu::destroy, "module", module); }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) { return call(&Gpu::function, out(function), module, name); }
hipError_t hipModuleGetGlobal(hipDeviceptr_t* pointer, size_t* size, hipModule_t module, const char* name) { return call(&Gpu::variable, pointer, size, module, name); }
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, hipFunction_t, int threads, size_t) { return answer(blocks, static_cast<int>(Gpu::occupancy(static_cast<unsigned>(threads)))); }

hipError_t hipFuncGetAttribute(int* value, hipFunction_attribute which, hipFunction_t function) {
  if (which == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return answer(value, 1024);
  if (which == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) return call(&Gpu::static_shared, value, function);
  return result(gpu.violation(invalid_value, "asked for an unexpected attribute"));
}

hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, hipStream_t stream, void** values, void**) {
  if (std::uint64_t{gx} * bx > UINT32_MAX) return result(gpu.violation(invalid_value, "the grid's threads pass 32 bits"));
  return call(&Gpu::launch, f, LaunchRecord{{gx, gy, gz}, {bx, by, bz}, shared}, stream, values);
}
// clang-format on
