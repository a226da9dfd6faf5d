"""Real, unchanged clients give their bare results cold, and again with compiling forbidden."""

import os
import shutil
import sys
from ctypes.util import find_library

import pytest
from machine import CUDA, DEV, client, needs


@pytest.fixture
def include(machine):
    folders = [DEV / "cupy", DEV / "clients", os.environ["PYTHONPATH"]]
    machine.variables |= {"PYTHONPATH": os.pathsep.join(map(str, folders)), "CUDA_PATH": CUDA}
    return machine.write("include/factor.h", "#define FACTOR 3\n").parent


def test_cupy_follows_a_headers_edit(machine, include):
    command = client("with_cupy.py", include, 2)
    before = machine.is_served(command, compiles=3).out  # CuPy starts with an empty program.
    machine.write("include/factor.h", "#define FACTOR 4\n")
    served = machine.run(command)
    assert served.counts == (1, 2)
    assert served.out == machine.bare(command).out != before


def test_cupy_hits_from_a_moved_environment(machine, include):
    first = machine.run(client("with_cupy.py", include, 1))
    moved = shutil.copytree(DEV / "cupy", machine.folder / "moved")
    served = machine.forbid(
        client("with_cupy.py", include.rename(machine.folder / "elsewhere"), 1),
        PYTHONPATH=f"{moved}:{machine.variables['PYTHONPATH']}",
    )
    assert (served.out, served.counts) == (first.out, (2, 0))


def test_sixteen_processes_compile_each_kernel_once(machine, include):
    script = 'for i in $(seq 16); do "$@" >out$i & done; wait'
    served = machine.run(["sh", "-c", script, "sh", *client("with_cupy.py", include, 4)])
    assert served.counts == (75, 5)
    assert len({path.read_text() for path in machine.folder.glob("out*")}) == 1


@pytest.mark.usefixtures("include")
def test_cuda_core_compiles_and_links(machine):
    machine.is_served(client("with_cuda_core.py"), compiles=3)


def test_pyopencl(machine, include):
    # Its own loader doesn't know conda's drivers.
    if os.path.isdir(vendors := f"{sys.prefix}/etc/OpenCL/vendors"):
        machine.variables["OCL_ICD_VENDORS"] = vendors
    assert "42." in machine.is_served(client("with_pyopencl.py", include), compiles=2).out


@needs("CLBlast", find_library("clblast"))
def test_clblast(machine):
    program = machine.cc("clblast.c", "-l:libclblast.so.1", "-lOpenCL")
    assert machine.is_served([program]).out == "11 22 33\n"
