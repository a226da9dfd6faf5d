// The header of `float16` as a template argument, under hipcc.
#include <hip/hip_fp16.h>
