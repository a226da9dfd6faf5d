// Sums each row of a matrix, with one block to a row.
template <class T, class Shape>
__global__ void row_sums(const T* matrix, T* sums) {
  constexpr int columns = Shape::extent(1);
  __shared__ T partial[64];

  T sum = 0;
  for (int i = threadIdx.x; i < columns; i += 64) sum += matrix[blockIdx.x * columns + i];
  partial[threadIdx.x] = sum;
  for (int step = 32; step > 0; step /= 2) {
    __syncthreads();
    if (threadIdx.x < step) partial[threadIdx.x] += partial[threadIdx.x + step];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}
