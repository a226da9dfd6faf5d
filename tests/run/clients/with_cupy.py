"""Compiles as `cupy.RawModule` does, less what needs a GPU: with_cupy.py INCLUDE_DIR COUNT"""

import hashlib
import sys
from types import SimpleNamespace

from cupy._core.core import assemble_cupy_compiler_options
from cupy.cuda import compiler


class Module:
    def load(self, cubin):
        print(hashlib.sha256(cubin).hexdigest())

    def _set_mapping(self, mapping):
        self.mapping = mapping
        print(mapping)


compiler.function = SimpleNamespace(Module=Module)
compiler._get_arch_for_options_for_nvrtc = compiler._get_arch_for_options_for_nvrtc.__wrapped__

SOURCE = """
#include <cupy/complex.cuh>
#include "factor.h"
template <int N> __global__ void scale(complex<float>* x) { x[threadIdx.x] *= N * FACTOR; }
"""
options = assemble_cupy_compiler_options((f"-I{sys.argv[1]}",))
for n in range(int(sys.argv[2])):
    compiler._compile_module_with_cache(
        SOURCE, options, arch="90", name_expressions=[f"scale<{n}>"]
    )
