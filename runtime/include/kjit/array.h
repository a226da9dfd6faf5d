#pragma once

// The array runtime. docs/arrays.md is its manual.
#include <kjit/array/array.h>
#include <kjit/array/custom.h>
#include <kjit/array/functions.h>
#include <kjit/array/fuse.h>
#include <kjit/array/linear.h>
#include <kjit/array/random.h>
#include <kjit/array/runtime.h>
#include <kjit/array/selection.h>
