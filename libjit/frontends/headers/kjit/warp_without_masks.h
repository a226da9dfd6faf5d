// The warp functions of old CUDA and of HIP, in terms of those with masks.
#pragma once

#define __shfl(...) __shfl_sync(__KJIT_CONVERGED, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(__KJIT_CONVERGED, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(__KJIT_CONVERGED, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(__KJIT_CONVERGED, __VA_ARGS__)
#define __ballot(...) __ballot_sync(__KJIT_CONVERGED, __VA_ARGS__)
#define __any(...) __any_sync(__KJIT_CONVERGED, __VA_ARGS__)
#define __all(...) __all_sync(__KJIT_CONVERGED, __VA_ARGS__)
