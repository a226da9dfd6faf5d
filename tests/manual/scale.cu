template <class T, int Items>
__global__ void scale(T a, const T* x, T* y, long n) {
  const long first = (long(blockIdx.x) * blockDim.x + threadIdx.x) * Items;
  for (long i = first; i < first + Items && i < n; ++i) y[i] = a * x[i];
}
