// In place of one of Thrust's containers or algorithms, which run on the host.
#pragma once

#include "standard.h"

#if defined(__CUDACC_RTC__) && __has_include(<thrust/functional.h>)
#include <thrust/functional.h>
#include <thrust/pair.h>
#include <thrust/tuple.h>
#if __has_include(<thrust/detail/minmax.h>)
#include <thrust/detail/minmax.h>
#else
#include <cuda/std/__algorithm/max.h>
#include <cuda/std/__algorithm/min.h>
THRUST_NAMESPACE_BEGIN
using ::cuda::std::max;
using ::cuda::std::min;
THRUST_NAMESPACE_END
#endif
#else
namespace thrust {}
#endif
