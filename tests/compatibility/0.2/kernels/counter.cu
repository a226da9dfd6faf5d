__device__ int total = 1;

template <int Step>
__global__ void bump() {
  total += Step;
}

extern "C" __global__ void fetch(int* out) { *out = total; }
