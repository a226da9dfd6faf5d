#include <cute/arch/copy_sm90_tma.hpp>
#include <cute/tensor.hpp>

// Loads a tile with the Tensor Memory Accelerator, and writes it out transposed.
__global__ void tma_copy(const __grid_constant__ cute::TmaDescriptor map, float* out) {
  using namespace cute;
  __shared__ alignas(128) float tile[32 * 32];
  __shared__ alignas(8) uint64_t barrier;
  if (threadIdx.x == 0) {
    initialize_barrier(barrier, 1);
    set_barrier_transaction_bytes(barrier, sizeof tile);
    SM90_TMA_LOAD_2D::copy(&map, &barrier, 0, tile, 0, 0);
  }
  __syncthreads();
  wait_barrier(barrier, 0);
  const auto view = make_tensor(make_smem_ptr(tile), make_layout(make_shape(Int<32>{}, Int<32>{})));
  for (int i = 0; i < 32; ++i) out[threadIdx.x * 32 + i] = view(threadIdx.x, i);
}
