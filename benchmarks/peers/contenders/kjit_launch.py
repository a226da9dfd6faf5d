"""kjit's first result on the CPU device."""

from kjit import Template, asarray, float32

from . import Job


def obtain(job: Job) -> list[float]:
    template = Template.from_file(job.path, job.entry, include_dirs=job.include_dirs)
    kernel = template.kernel(device="cpu")
    x = asarray(range(1024), dtype=float32, device="cpu")
    y = asarray([1] * 1024, dtype=float32, device="cpu")
    kernel.launch(4, 256, 2.0, x, y)
    result: list[float] = y.tolist()
    return result
