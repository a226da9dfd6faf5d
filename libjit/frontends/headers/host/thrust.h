// In place of one of Thrust's containers or algorithms, which run on the host.
#pragma once

#include "standard.h"

#if defined(__CUDACC_RTC__) && __has_include(<thrust/functional.h>)
#include <thrust/functional.h>
#include <thrust/pair.h>
#include <thrust/tuple.h>
#else
namespace thrust {}
#endif
