"""Runs PyOpenCL's own generated kernels, and one with a header: with_pyopencl.py INCLUDE_DIR"""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
x = cl.array.to_device(queue, np.arange(8, dtype=np.float32))
source = (
    '#include "factor.h"\nkernel void scale(global float* x) { x[get_global_id(0)] *= FACTOR; }'
)
cl.Program(queue.context, source).build([f"-I{sys.argv[1]}"]).scale(queue, (8,), None, x.data)
print((x + x).get())
