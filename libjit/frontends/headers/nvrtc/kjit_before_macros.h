// CCCL must have seen that its compiler is NVRTC before a source's `__GNUC__` or `__NVCC__` is
// defined.
#if __has_include(<cuda/std/__cccl/compiler.h>)
#include <cuda/std/__cccl/compiler.h>
#endif
