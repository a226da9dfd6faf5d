"""NVRTC or hipRTC, called directly. Nothing is cached."""

import ctypes
from collections.abc import Callable

from . import Job
from .parallel import map_in_processes, map_programs


def compiler_for(job: Job) -> Callable[[list[str]], bytes]:
    library = ctypes.CDLL(job.library)
    if job.target.startswith("sm_"):
        prefix, product, architecture = "nvrtc", "CUBIN", "--gpu-architecture="
    else:
        prefix, product = "hiprtc", "Code"
        architecture = "--gpu-architecture=" if ".so.5" in job.library else "--offload-arch="
    folders = job.include_dirs + job.toolkit_dirs
    options = [architecture + job.target, "-std=c++17", *(f"-I{each}" for each in folders)]
    source = job.source().encode()

    def call(function: str, *arguments: object) -> None:
        if status := getattr(library, prefix + function)(*arguments):
            raise RuntimeError(f"{prefix}{function} returned {status}")

    def fetch(program: ctypes.c_void_p, what: str) -> bytes:
        size = ctypes.c_size_t()
        call(f"Get{what}Size", program, ctypes.byref(size))
        data = ctypes.create_string_buffer(size.value)
        call(f"Get{what}", program, data)
        return data.raw

    def compile_program(names: list[str]) -> bytes:
        program = ctypes.c_void_p()
        call("CreateProgram", ctypes.byref(program), source, b"bare.cu", 0, None, None)
        for name in names:
            call("AddNameExpression", program, name.encode())
        array = (ctypes.c_char_p * len(options))(*map(str.encode, options))
        if getattr(library, prefix + "CompileProgram")(program, len(options), array):
            raise RuntimeError(fetch(program, "ProgramLog").decode())
        code = fetch(program, product)
        call("DestroyProgram", ctypes.byref(program))
        return code

    return compile_program


def obtain(job: Job) -> list[bytes]:
    if job.uses_processes:
        return map_in_processes(compiler_for(job), job)
    return map_programs(compiler_for(job), job)
