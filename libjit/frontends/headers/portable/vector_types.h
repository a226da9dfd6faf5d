#pragma once

#include "../standard/cuda_runtime.h"
