#pragma once

#define __HIP__ 1
#define __HIPCC__ 1
#define __HIP_DEVICE_COMPILE__ 1

#include "../../kjit/hip_names.h"
