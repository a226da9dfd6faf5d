// As much of the CUDA runtime as PyTorch needs for memory, streams and graphs, over the driver's
// double. Preloaded, it lets the real PyTorch run with no card. PyTorch's own kernels do nothing.
#include <cuda.h>
#include <cuda_runtime_api.h>

#include <bit>

#include "gpu.h"

namespace {

thread_local int current_device = 0;

/// The runtime makes its device's primary context current, and leaves it so.
void activate() {
  CUcontext context = nullptr;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, current_device);
  cuCtxSetCurrent(context);
}

/// The two APIs number their errors alike.
template <class... Parameters>
cudaError_t call(CUresult (*function)(Parameters...), std::type_identity_t<Parameters>... values) {
  activate();
  return static_cast<cudaError_t>(function(values...));
}

cudaError_t answer(auto* place, auto value) {
  if (place != nullptr) *place = value;
  return cudaSuccess;
}

CUdeviceptr device_pointer(const void* address) { return std::bit_cast<CUdeviceptr>(address); }

}  // namespace

// clang-format off
cudaError_t cudaGetLastError() { return cudaSuccess; }
cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
cudaError_t cudaDriverGetVersion(int* version) { return call(cuDriverGetVersion, version); }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, doubles::Gpu::devices); }
cudaError_t cudaGetDevice(int* device) { return answer(device, current_device); }
cudaError_t cudaSetDevice(int device) { current_device = device; activate(); return cudaSuccess; }
cudaError_t cudaDeviceSynchronize() { return call(cuCtxSynchronize); }
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) { answer(least, 0); return answer(greatest, -5); }
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { answer(free, doubles::Gpu::memory_bytes); return answer(total, doubles::Gpu::memory_bytes); }
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  return answer(properties, cudaDeviceProp{.name = "CUDA double", .totalGlobalMem = doubles::Gpu::memory_bytes, .warpSize = 32, .maxThreadsPerBlock = 1024, .major = 9, .multiProcessorCount = doubles::Gpu::multiprocessors});
}

cudaError_t cudaMalloc(void** address, size_t size) { return call(cuMemAlloc, reinterpret_cast<CUdeviceptr*>(address), size); }
cudaError_t cudaFree(void* address) { return address == nullptr ? cudaSuccess : call(cuMemFree, device_pointer(address)); }
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind, cudaStream_t stream) {
  if (kind == cudaMemcpyHostToDevice) return call(cuMemcpyHtoDAsync, device_pointer(to), from, size, stream);
  if (kind == cudaMemcpyDeviceToHost) return call(cuMemcpyDtoHAsync, to, device_pointer(from), size, stream);
  return call(cuMemcpyDtoDAsync, device_pointer(to), device_pointer(from), size, stream);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) { return call(cuStreamCreate, stream, flags); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return call(cuStreamSynchronize, stream); }
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) { return call(cuStreamWaitEvent, stream, event, flags); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) { return call(cuEventCreate, event, flags); }
cudaError_t cudaEventDestroy(cudaEvent_t event) { return call(cuEventDestroy, event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return call(cuEventRecord, event, stream); }
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) { return call(cuEventRecord, event, stream); }
cudaError_t cudaEventQuery(cudaEvent_t event) { return call(cuEventQuery, event); }

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) { return call(cuThreadExchangeStreamCaptureMode, reinterpret_cast<CUstreamCaptureMode*>(mode)); }
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) { return call(cuStreamBeginCapture, stream, static_cast<CUstreamCaptureMode>(mode)); }
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) { return call(cuStreamEndCapture, stream, graph); }
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) { return call(cuStreamIsCapturing, stream, reinterpret_cast<CUstreamCaptureStatus*>(status)); }
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id, cudaGraph_t*, const cudaGraphNode_t**, const cudaGraphEdgeData**, size_t*) {
  return call(cuStreamGetCaptureInfo, stream, reinterpret_cast<CUstreamCaptureStatus*>(status), reinterpret_cast<cuuint64_t*>(id), nullptr, nullptr, nullptr, nullptr);
}
cudaError_t cudaGraphGetNodes(cudaGraph_t, cudaGraphNode_t*, size_t* count) { return answer(count, size_t{1}); }
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* ready, cudaGraph_t graph, unsigned long long flags) { return call(cuGraphInstantiateWithFlags, ready, graph, flags); }
cudaError_t cudaGraphLaunch(cudaGraphExec_t ready, cudaStream_t stream) { return call(cuGraphLaunch, ready, stream); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t ready) { return call(cuGraphExecDestroy, ready); }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return call(cuGraphDestroy, graph); }

cudaError_t cudaLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t) { return cudaSuccess; }
// clang-format on
