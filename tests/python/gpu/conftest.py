"""Other frameworks on a CUDA or HIP device. scripts/test-torch runs these tests on the CUDA driver's
double, and scripts/gpu-check on a card."""

import ctypes
import os
import struct

import kjit
import pytest

SLOW_COPY = """
extern "C" __global__ void slow_copy(const int* from, int* to) {
#ifndef KJIT_BACKEND_OPENCL
  for (long long start = clock64(); clock64() - start < 100000000;) {}
#endif
  *to = *from;
}"""


@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def emulate_slow_copy(arguments):
    source, destination = struct.unpack("PP", ctypes.string_at(arguments, 16))
    ctypes.memmove(destination, source, 4)


@pytest.fixture(scope="session")
def gpu():
    """The kind of device under test: `cuda`, `hip`, or for a rehearsal `cpu`."""
    return os.environ.get("TESTED_DEVICE", "cuda")


@pytest.fixture
def slow_copy(gpu):
    """Gives, for a device's ordinal, a kernel that copies one integer after long enough for a missing
    wait to show. On the double, which runs work only when it is waited for, it shows at once."""
    driver = ctypes.CDLL("libcuda.so.1") if gpu == "cuda" else None
    is_double = hasattr(driver, "kjit_double_emulate")
    if is_double:
        driver.kjit_double_emulate(b"slow_copy", ctypes.c_size_t(16), emulate_slow_copy)
        driver.kjit_double_first_violation.restype = ctypes.c_char_p
    template = kjit.Template(SLOW_COPY, "slow_copy")
    yield lambda ordinal=0: template.kernel(device=gpu if gpu == "cpu" else f"{gpu}{ordinal}")
    kjit.synchronize()
    if is_double:
        assert driver.kjit_double_first_violation() is None
