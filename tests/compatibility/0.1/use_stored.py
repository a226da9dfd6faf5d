"""Runs a stored kernel, which must come from the tier that the argument names."""

import sys

import kjit
import numpy as np

kernel = kjit.Template.from_file("scale.cu", "scale").kernel(kjit.int32, 2, device="cpu")
x = np.array([1, 2], np.int32)
kernel.launch(1, 2, x)
kjit.synchronize()
assert (x.tolist(), kernel.binary.origin) == ([6, 12], sys.argv[1])
