#pragma once

#define KJIT_VERSION_MAJOR 0
#define KJIT_VERSION_MINOR 2
#define KJIT_VERSION_PATCH 0
/// One number for comparisons. Kernel code sees the same macro.
#define KJIT_VERSION (KJIT_VERSION_MAJOR * 10000 + KJIT_VERSION_MINOR * 100 + KJIT_VERSION_PATCH)
