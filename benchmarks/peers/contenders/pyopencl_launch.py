"""PyOpenCL's first result on the CPU device. On PoCL it leaves caching to the driver."""

import numpy as np
import pyopencl as cl

from . import Job


def obtain(job: Job) -> list[float]:
    cpus = [d for p in cl.get_platforms() for d in p.get_devices() if d.type & cl.device_type.CPU]
    context = cl.Context(cpus[:1])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, job.source()).build([f"-I{each}" for each in job.include_dirs])
    x, y = np.arange(1024, dtype=np.float32), np.ones(1024, dtype=np.float32)
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(context, flags, hostbuf=each) for each in (x, y)]
    cl.Kernel(program, job.entry)(queue, (1024,), (256,), np.float32(2), *buffers)
    cl.enqueue_copy(queue, y, buffers[1])
    result: list[float] = y.tolist()
    return result
