"""The same result from NumPy, which has no kernel to obtain."""

import numpy as np

from . import Job


def obtain(job: Job) -> list[float]:
    x, y = np.arange(1024, dtype=np.float32), np.ones(1024, dtype=np.float32)
    result: list[float] = (2 * x + y).tolist()
    return result
