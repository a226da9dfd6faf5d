"""The compile path and disk cache behind `cupy.RawModule`, with its `name_expressions`.

`RawModule` needs a GPU, so this calls the function beneath it, with two things taken out: a memo
that asks for the current device, and the loading of the cubin. Both only save CuPy time.
"""

from types import SimpleNamespace

from cupy._core.core import assemble_cupy_compiler_options
from cupy.cuda import compiler

from . import Job
from .parallel import map_programs


class UnloadedModule:
    """Keeps the cubin that CuPy would hand to the driver."""

    def load(self, cubin: bytes) -> None:
        self.code = cubin

    def _set_mapping(self, mapping: dict[str, str]) -> None:
        self.mapping = mapping


compiler.function = SimpleNamespace(Module=UnloadedModule)
compiler._get_arch_for_options_for_nvrtc = compiler._get_arch_for_options_for_nvrtc.__wrapped__


def obtain(job: Job) -> list[UnloadedModule]:
    source, architecture = job.source(), job.target.removeprefix("sm_")
    options = assemble_cupy_compiler_options(tuple(f"-I{each}" for each in job.include_dirs))

    def module_for(names: list[str]) -> UnloadedModule:
        module: UnloadedModule = compiler._compile_module_with_cache(
            source, options, arch=architecture, name_expressions=names
        )
        return module

    return map_programs(module_for, job)
