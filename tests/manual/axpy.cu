template <class T, int N>
__global__ void axpy(T a, const T* x, T* y, long n) {
  const long first = (long(blockIdx.x) * blockDim.x + threadIdx.x) * N;
  for (long i = first; i < first + N && i < n; ++i) y[i] += a * x[i];
}
