#pragma once

#include "../../kjit/hip_names.h"
#include "../../kjit/warp_without_masks.h"
