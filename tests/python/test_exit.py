"""A process ends with its own status, whatever its daemon threads are doing in kjit."""

import pytest

START = """
import itertools, threading, time
import kjit
import numpy as np

template = kjit.Template("template <int N> __global__ void k(int* x) { *x = N; }", "k")
a = kjit.ones(100_000)
"""
END = """
started = threading.Event()

def repeat():
    for n in itertools.count():
        started.set()
        work(n)

for _ in range(3):
    threading.Thread(target=repeat, daemon=True).start()
started.wait()
time.sleep(0.3)
"""
WORK = {
    "compiling": "work = lambda n: template.compile(n, target='sm_90')",
    "prewarming": "work = lambda n: kjit.prewarm(template, range(5000), targets=['sm_90'])",
    "computing": "work = lambda n: (a + a).numpy()\nwork(0)",
    "launching": "k = template.kernel(1)\nwork = lambda n: k.launch(1, 1, np.zeros(1, np.int32))",
    "in a callback": "work = kjit.fuse(lambda n: time.sleep(0.001))",
    "in a property": """
class Slow:
    __dlpack_device__ = property(lambda self: time.sleep(0.001) or (lambda: (1, 0)))
    __dlpack__ = np.zeros(1).__dlpack__
work = lambda n: kjit.from_dlpack(Slow())""",
}


@pytest.mark.parametrize("work", WORK)
def test_daemon_threads_dont_abort_the_exit(python, work):
    for _ in range(2):
        assert python(START + WORK[work] + END + "print('ended')") == "ended\n"
