// A matrix transpose for a CPU device. Each thread moves a tile of `rows` by `columns`, in strips
// of STRIP columns, and neighbouring threads take tiles along the input's rows or down its columns.
template <class T, int STRIP>
__global__ void transpose(const T* in, T* out, long n, int rows, int columns, bool along_rows) {
  const long tile = blockIdx.x;
  const long across = n / columns, down = n / rows;
  const long top = rows * (along_rows ? tile / across : tile % down);
  const long left = columns * (along_rows ? tile % across : tile / down);
  for (long strip = left; strip < left + columns; strip += STRIP) {
    for (long row = top; row < top + rows; ++row) {
#pragma unroll
      for (int i = 0; i < STRIP; ++i) out[(strip + i) * n + row] = in[row * n + strip + i];
    }
  }
}
