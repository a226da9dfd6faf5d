// What nvcc makes visible to every kernel. The runtime's functions are host code.
#pragma once

#include "float.h"
#include "limits.h"
#include "math.h"
#include "new.h"
#include "stdint.h"
#include "stdlib.h"

// NVIDIA's own headers expect its types.
#ifdef __CUDACC_RTC__
#if __has_include(<driver_types.h>) && __has_include(<crt/host_defines.h>)
#include <driver_types.h>
#endif
#endif
