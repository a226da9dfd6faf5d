// The CUDA driver's entry points. The header gives them their types and their versioned names.
#include <cuda.h>

#include <bit>
#include <cstdio>

#include "gpu.h"

namespace {

using namespace doubles;

std::array<Context, Gpu::devices> primary_contexts{
    {{.device = 0, .id = 1}, {.device = 1, .id = 2}}};

/// It has no destructor, since the driver is still called after a thread's objects have ended.
struct ContextStack {
  bool empty() const { return size == 0; }
  CUcontext back() const { return items.at(size - 1); }
  void push_back(CUcontext context) { items.at(size++) = context; }
  void pop_back() { --size; }

  std::array<CUcontext, 16> items;
  std::size_t size;
};
thread_local ContextStack context_stack;
static_assert(std::is_trivially_destructible_v<ContextStack>);

bool is_initialized = false;
constexpr int most_shared = 227 << 10;

Gpu& gpu = *new Gpu("sm_90", 13000, {.shared_without_opt_in = 48 << 10}, [] {
  return context_stack.empty() ? nullptr : reinterpret_cast<Context*>(context_stack.back());
});

CUresult result(Status status) { return static_cast<CUresult>(status); }
CUresult call(auto operation, const auto&... arguments) {
  return result(gpu.call(operation, arguments...));
}
template <class T>
void** out(T* handle) {
  return reinterpret_cast<void**>(handle);
}
void* address(CUdeviceptr pointer) { return std::bit_cast<void*>(pointer); }

CUresult answer(auto* place, auto value) {
  if (!is_initialized) return result(gpu.violation(invalid_value, "called before cuInit"));
  *place = value;
  return CUDA_SUCCESS;
}

}  // namespace

// clang-format off
extern "C" Control* kjit_double_control() { return &gpu.control; }
// For Python, which can't reach into a Control. `run` gets the bytes of the kernel's arguments.
extern "C" void kjit_double_emulate(const char* kernel, size_t bytes, void (*run)(const char*)) { gpu.control.kernels[kernel] = {bytes, [run](const LaunchRecord& launch) { run(launch.parameters.data()); }}; }
extern "C" const char* kjit_double_first_violation() { return gpu.control.violations.empty() ? nullptr : gpu.control.violations[0].c_str(); }

CUresult cuInit(unsigned flags) { is_initialized = flags == 0 && gpu.control.start_status == 0; return static_cast<CUresult>(gpu.control.start_status); }
// NVRTC asks for the driver's private functions, for its cache, and does without them.
CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }
CUresult cuDriverGetVersion(int* version) { return answer(version, gpu.control.driver_version); }
CUresult cuDeviceGetCount(int* count) { return answer(count, Gpu::devices); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return answer(device, ordinal); }
CUresult cuDeviceGetName(char* name, int size, CUdevice) { std::snprintf(name, static_cast<size_t>(size), "CUDA double"); return CUDA_SUCCESS; }
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { gpu.uuid(uuid->bytes, device); return CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return answer(bytes, Gpu::memory_bytes); }
CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : error == CUDA_ERROR_INVALID_IMAGE ? "CUDA_ERROR_INVALID_IMAGE" : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  const int capability = std::stoi(gpu.control.architecture.substr(3));
  switch (which) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return answer(value, 1024);
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return answer(value, 64);
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return answer(value, INT32_MAX);
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return answer(value, 65535);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return answer(value, 48 << 10);
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return answer(value, most_shared);
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return answer(value, 32);
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, int{Gpu::multiprocessors});
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, capability / 10);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(value, capability % 10);
    default: return result(gpu.violation(invalid_value, "asked for an unexpected attribute"));
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) { return answer(context, reinterpret_cast<CUcontext>(&primary_contexts.at(static_cast<size_t>(device)))); }
CUresult cuCtxGetCurrent(CUcontext* context) { return answer(context, context_stack.empty() ? nullptr : context_stack.back()); }
CUresult cuCtxSetCurrent(CUcontext context) {
  if (!context_stack.empty()) context_stack.pop_back();
  return cuCtxPushCurrent(context);
}
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned* flags, int* is_active) { *flags = 0; *is_active = 1; return CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice* device) { return context_stack.empty() ? result(gpu.violation(no_context, "asked for the device of no context")) : answer(device, gpu.control.current_device()); }
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) { return answer(id, reinterpret_cast<const Context*>(context)->id); }
CUresult cuCtxPushCurrent(CUcontext context) {
  if (reinterpret_cast<const Context*>(context)->is_destroyed) return result(gpu.violation(no_context, "used a destroyed context"));
  context_stack.push_back(context);
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  if (context_stack.empty()) return result(gpu.violation(no_context, "popped an empty stack"));
  *context = context_stack.back();
  context_stack.pop_back();
  return CUDA_SUCCESS;
}
CUresult cuCtxSynchronize() { return call(&Gpu::synchronize_device); }

CUresult cuMemAlloc(CUdeviceptr* pointer, size_t size) { return call(&Gpu::allocate, out(pointer), size); }
CUresult cuMemFree(CUdeviceptr pointer) { return call(&Gpu::free, address(pointer)); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) { return call(&Gpu::copy, address(to), from, size, stream, true, false); }
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) { return call(&Gpu::copy, to, address(from), size, stream, false, true); }
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) { return call(&Gpu::copy, address(to), address(from), size, stream, true, true); }
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) { return call(&Gpu::fill, address(to), value, size, stream); }
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* which, void** values, CUdeviceptr pointer) {
  const int device = gpu.holder_of(address(pointer));
  for (unsigned i = 0; i < count; ++i) {
    switch (which[i]) {
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: answer(static_cast<int*>(values[i]), device < 0 ? 0 : CU_MEMORYTYPE_DEVICE); break;
      case CU_POINTER_ATTRIBUTE_IS_MANAGED: answer(static_cast<int*>(values[i]), 0); break;
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: answer(static_cast<int*>(values[i]), device); break;
      default: return result(gpu.violation(invalid_value, "asked for an unexpected attribute"));
    }
  }
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { return call(&Gpu::create_stream, out(stream), flags); }
CUresult cuStreamDestroy(CUstream stream) { return call(&Gpu::destroy, "stream", stream); }
CUresult cuStreamSynchronize(CUstream stream) { return call(&Gpu::synchronize_stream, stream); }
CUresult cuStreamQuery(CUstream stream) { return call(&Gpu::query_stream, stream); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) { return call(&Gpu::wait, stream, event); }
CUresult cuEventCreate(CUevent* event, unsigned flags) { return call(&Gpu::create_event, out(event), flags); }
CUresult cuEventDestroy(CUevent event) { return call(&Gpu::destroy, "event", event); }
CUresult cuEventRecord(CUevent event, CUstream stream) { return call(&Gpu::record, event, stream); }
CUresult cuEventSynchronize(CUevent event) { return call(&Gpu::synchronize_event, event); }
CUresult cuEventQuery(CUevent event) { return call(&Gpu::query, event); }
CUresult cuEventElapsedTime(float* time, CUevent start, CUevent end) { return call(&Gpu::elapsed, time, start, end); }

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) { return call(&Gpu::begin_capture, stream); }
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) { return call(&Gpu::end_capture, stream, out(graph)); }
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) { return call(&Gpu::describe_capture, stream, status, nullptr); }
CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph*, const CUgraphNode**, const CUgraphEdgeData**, size_t*) { return call(&Gpu::describe_capture, stream, status, id); }
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) { Gpu::exchange_capture_mode(mode); return CUDA_SUCCESS; }
CUresult cuGraphInstantiateWithFlags(CUgraphExec* ready, CUgraph graph, unsigned long long) { return call(&Gpu::instantiate, out(ready), graph); }
CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) { return call(&Gpu::replay, ready, stream); }
CUresult cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destroy, unsigned references, unsigned flags) {
  if (references != 1 || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) return result(gpu.violation(invalid_value, "made an unexpected user object"));
  return answer(object, reinterpret_cast<CUuserObject>(new std::shared_ptr<void>(data, destroy)));
}
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned references, unsigned flags) {
  if (references != 1 || flags != CU_GRAPH_USER_OBJECT_MOVE) return result(gpu.violation(invalid_value, "kept a reference to a user object"));
  const std::unique_ptr<std::shared_ptr<void>> moved(reinterpret_cast<std::shared_ptr<void>*>(object));
  return call(&Gpu::keep_in_graph, graph, *moved);
}
CUresult cuGraphExecDestroy(CUgraphExec ready) { return call(&Gpu::destroy, "executable graph", ready); }
CUresult cuGraphDestroy(CUgraph graph) { return call(&Gpu::destroy, "graph", graph); }

// Every driver also has the first version of each call, and older ones have no other of these.
#undef cuEventElapsedTime
#undef cuStreamGetCaptureInfo
extern "C" CUresult cuEventElapsedTime(float* time, CUevent start, CUevent end) { return cuEventElapsedTime_v2(time, start, end); }
extern "C" CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id) { return call(&Gpu::describe_capture, stream, status, id); }
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph, const CUgraphNode**, size_t*) {
  const CUresult described = cuStreamGetCaptureInfo(stream, status, id);
  return described != CUDA_SUCCESS ? described : call(&Gpu::captured_graph, stream, out(graph));
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) { return call(&Gpu::load, out(module), image); }
CUresult cuModuleUnload(CUmodule module) { return call(&Gpu::destroy, "module", module); }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) { return call(&Gpu::function, out(function), module, name); }
CUresult cuModuleGetGlobal(CUdeviceptr* pointer, size_t* size, CUmodule module, const char* name) { return call(&Gpu::variable, out(pointer), size, module, name); }
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction, int threads, size_t) { return answer(blocks, static_cast<int>(Gpu::occupancy(static_cast<unsigned>(threads)))); }

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  if (which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) return answer(value, 1024);
  if (which == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) return call(&Gpu::static_shared, value, function);
  return result(gpu.violation(invalid_value, "asked for an unexpected attribute"));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int value) {
  if (which == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED && value == 1) return call(&Gpu::allow_large_clusters, function);
  int used = 0;
  call(&Gpu::static_shared, &used, function);
  if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && used + value <= most_shared) return call(&Gpu::allow_shared, function, value);
  return result(gpu.violation(invalid_value, "set an unexpected attribute, or too much shared memory"));
}

CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, CUstream stream, void** values, void**) {
  return call(&Gpu::launch, f, LaunchRecord{{gx, gy, gz}, {bx, by, bz}, shared}, stream, values);
}
CUresult cuLaunchCooperativeKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, CUstream stream, void** values) {
  return call(&Gpu::launch, f, LaunchRecord{{gx, gy, gz}, {bx, by, bz}, shared, {}, true}, stream, values);
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* c, CUfunction f, void** values, void**) {
  LaunchRecord record{{c->gridDimX, c->gridDimY, c->gridDimZ}, {c->blockDimX, c->blockDimY, c->blockDimZ}, c->sharedMemBytes};
  for (const CUlaunchAttribute* a = c->attrs; a != c->attrs + c->numAttrs; ++a) {
    if (a->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) record.cluster = {a->value.clusterDim.x, a->value.clusterDim.y, a->value.clusterDim.z};
    if (a->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) record.cooperative = a->value.cooperative != 0;
    if (a->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) record.dependent = a->value.programmaticStreamSerializationAllowed != 0;
  }
  return call(&Gpu::launch, f, record, c->hStream, values);
}
// clang-format on
