// Also <stdio.h> and <string.h>: what kernels can use of all three is built in.
#pragma once

#include "stddef.h"

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

namespace std {
using ::abs;
using ::labs;
using ::llabs;
using ::memcpy;
using ::memset;
using ::printf;
}  // namespace std
