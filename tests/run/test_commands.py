"""nvcc, ptxas and hipcc leave the same files, streams and status under kjit as without it."""

import os
import shutil
import sys

import pytest
from machine import KCACHE, KERNEL, NVCC, PTXAS, ends_soon, needs

SOURCE = "#include <factor.h>\n__global__ void scale(int* x) { int unused; *x *= FACTOR; }\n"
SEVERAL = "-gencode arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=[sm_90,compute_90]"
CUBIN = ["nvcc", "-cubin", "-arch=sm_90", "-Ifirst", "-Isecond", "k.cu"]


@pytest.fixture(autouse=True)
def project(machine):
    machine.write("k.cu", SOURCE)
    machine.write("second/factor.h", "#define FACTOR 3\n")


def taken(machine, names):
    """The files' bytes. The files are removed."""
    paths = [machine.folder / name for name in names]
    contents = [path.read_bytes() for path in paths]
    for path in paths:
        path.unlink()
    return contents


def is_restored(machine, command, *outputs, is_repeatable=True, **variables):
    bare, bare_files = machine.check(*command, **variables), taken(machine, outputs)
    cold, cold_files = machine.run(command, **variables), taken(machine, outputs)
    warm, warm_files = machine.forbid(command, **variables), taken(machine, outputs)
    assert cold.printed == warm.printed == bare.printed
    assert (cold.counts, warm.counts) == ((0, 1), (1, 0))
    assert warm_files == cold_files
    first = 0 if is_repeatable else 1
    assert cold_files[first:] == bare_files[first:]
    return warm_files


@pytest.mark.parametrize(
    ("options", "outputs"),
    [
        ("-cubin -arch=sm_90 -Xptxas --warn-on-spills", "k.cubin"),
        ("-ptx -arch compute_90 -o out.ptx", "out.ptx"),
        (f"-fatbin {SEVERAL} -odir second", "second/k.fatbin"),
        (f"-c {SEVERAL} -MD -MF deps.d -MT target", "k.o deps.d"),
        ("-dc -arch=sm_90 -MMD -o a.o", "a.o a.d"),
    ],
)
def test_nvcc(machine, options, outputs):
    command = [NVCC, *options.split(), "-Isecond", "k.cu"]
    is_restored(machine, command, *outputs.split(), is_repeatable=".o" not in outputs)


def test_ptxas(machine):
    machine.check(NVCC, "-ptx", "-arch=sm_90", "-Isecond", "k.cu")
    is_restored(
        machine, [PTXAS, "--gpu-name=sm_90", "-lineinfo", "k.ptx", "-o", "k.cubin"], "k.cubin"
    )


@pytest.mark.parametrize(
    ("options", "outputs"), [("--genco -o k.hsaco", "k.hsaco"), ("-c -MD -MF k.d", "k.o k.d")]
)
@needs("hipcc", shutil.which("hipcc"))
def test_hipcc(machine, options, outputs):
    machine.write("k.hip", "#include <hip/hip_runtime.h>\n" + SOURCE)
    command = ["hipcc", "--offload-arch=gfx90a", *options.split(), "-Isecond", "k.hip"]
    is_restored(machine, command, *outputs.split(), HIP_PLATFORM="amd")
    machine.write("second/factor.h", "#define FACTOR 4\n")
    assert machine.run(command, HIP_PLATFORM="amd").counts == (0, 1)


def test_an_option_file_counts_by_its_contents(machine):
    command = ["nvcc", "-cubin", "--options-file", "options.rsp", "k.cu"]
    cubins = []
    for architecture in ("sm_80", "sm_90"):
        machine.write("options.rsp", f'-I"{machine.folder}/second" -arch={architecture}\n')
        cubins += is_restored(machine, command, "k.cubin")
    assert cubins[0] != cubins[1]


def test_a_hit_starts_no_program(machine):
    script = f'#!/bin/sh\n[ -z "$BROKEN" ] && exec {shutil.which("gcc")} "$@"\n'
    machine.write("bin/gcc", script).chmod(0o755)
    command = [*CUBIN, "-ccbin", "bin"]
    assert machine.run(command).counts == (0, 1)
    assert machine.bare(command, BROKEN="1").status != 0
    served = machine.run(command, BROKEN="1")
    assert (served.status, served.counts) == (0, (1, 0))


def test_what_shapes_the_output_is_in_the_identity(machine):
    def is_new(**variables):
        served = machine.run(CUBIN, **variables)
        assert served.status == 0, served.err
        return served.counts == (0, 1)

    assert is_new()
    assert not is_new(UNRELATED="1")
    assert is_new(NVCC_APPEND_FLAGS="-DX")
    assert is_new(NVCC_PREPEND_FLAGS="-DY")
    assert is_new(CPATH="second")
    machine.write("second/factor.h", "#define FACTOR 4\n")
    assert is_new()
    machine.write("first/factor.h", "#define FACTOR 5\n")
    assert is_new()
    machine.write("first/cuda_runtime.h", "#include_next <cuda_runtime.h>\n")
    assert is_new()
    for version in (1, 2):
        host = machine.write(
            "bin/gcc", f'#!/bin/sh\nexec {shutil.which("gcc")} -DV={version} "$@"\n'
        )
        host.chmod(0o755)
        assert is_new(PATH=f"{host.parent}:{machine.variables['PATH']}")
    assert not is_new()


def test_a_tool_that_nvcc_calls_is_in_the_identity(machine):
    toolkit, real = machine.folder / "toolkit", NVCC.resolve().parents[1]
    (toolkit / "bin").mkdir(parents=True)
    for path in [*real.iterdir(), *(real / "bin").iterdir()]:
        if path.name not in ("bin", "nvcc", "ptxas"):
            (toolkit / path.relative_to(real)).symlink_to(path)
    command = [shutil.copy(NVCC, toolkit / "bin"), *CUBIN[1:]]
    cubins = []
    for level in (0, 3):
        machine.write("toolkit/bin/ptxas", f'#!/bin/sh\nexec {PTXAS} -O{level} "$@"\n').chmod(0o755)
        cubins += is_restored(machine, command, "k.cubin")
    assert cubins[0] != cubins[1]


def test_a_header_that_only_one_architecture_reads(machine):
    machine.write("k.cu", '#if __CUDA_ARCH__ == 800\n#include "old.h"\n#endif\n' + KERNEL)
    command = ["nvcc", "-fatbin", *SEVERAL.split(), "k.cu"]
    for text in ("__device__ int a;", "__device__ int b;"):
        machine.write("old.h", text)
        assert machine.run(command).counts == (0, 1)


def test_a_failure_is_the_commands_own(machine):
    machine.write("k.cu", "__global__ void k() { undeclared(); }")
    served = machine.run(CUBIN)
    assert served.printed == machine.bare(CUBIN).printed
    assert served.status != 0
    assert not (machine.folder / "k.cubin").exists()


def test_a_forbidden_miss_fails_with_the_reason(machine):
    served = machine.forbid(CUBIN)
    assert (served.status, served.out) == (1, "")
    assert "KJIT_COMPILE" in served.err


@pytest.mark.parametrize(
    ("arguments", "reasons"),
    [
        ("--version", []),
        ("-Isecond k.cu -shared -Xcompiler -fPIC -o k.so", ["links"]),
        ("-Isecond -M k.cu", ["only preprocesses"]),
        ("-Isecond -cubin k.cu --keep", ["has the option -keep"]),
        ("-cubin absent.cu", ["has an input that is not a readable file"]),
    ],
)
def test_other_uses_pass_through(machine, arguments, reasons):
    command = ["nvcc", *arguments.split()]
    served = machine.forbid(command)
    assert served.printed == machine.bare(command).printed
    assert served.reasons == reasons


@pytest.mark.parametrize(
    ("work", "limit"),
    [
        ("import time; time.sleep(600)", {"KJIT_COMPILE_TIMEOUT": "2s"}),
        ("import time; a = b'x' * (600 << 20); time.sleep(600)", {"KJIT_COMPILE_MEMORY": "300M"}),
    ],
    ids=["deadline", "memory"],
)
def test_the_limits_cover_what_the_command_starts(machine, work, limit):
    script = f'#!/bin/sh\n{sys.executable} -c "{work}" &\necho $! >{machine.folder}/pid\nwait\n'
    machine.write("bin/gcc", script).chmod(0o755)
    served = machine.run([*CUBIN, "-ccbin", "bin"], **limit)
    assert served.status == 1
    assert next(iter(limit)) in served.err
    assert ends_soon(int((machine.folder / "pid").read_text()))


def test_a_slow_command_prints_nothing_of_kjits(machine):
    slept = machine.folder / "slept"
    script = f'#!/bin/sh\nmkdir {slept} 2>/dev/null && sleep 11\nexec gcc "$@"\n'
    machine.write("bin/gcc", script).chmod(0o755)
    command = [*CUBIN, "-ccbin", "bin"]
    cold = machine.run(command)
    assert slept.exists()
    assert cold.counts == (0, 1)
    assert cold.printed == machine.bare(command).printed


@pytest.mark.parametrize("as_launcher", [False, True])
def test_a_cmake_project_builds_again_elsewhere_with_compiling_forbidden(machine, as_launcher):
    machine.variables["LIBRARY_PATH"] = os.pathsep.join(map(str, NVCC.parents[1].glob("lib*")))

    def build(folder, run):
        machine.write(
            f"{folder}/CMakeLists.txt",
            """
            cmake_minimum_required(VERSION 3.20)
            project(app CUDA)
            add_executable(app main.cu k.cu)
            target_include_directories(app PRIVATE include)
            """,
        )
        machine.write(f"{folder}/include/factor.h", "#define FACTOR 3\n")
        machine.write(f"{folder}/k.cu", SOURCE + "int factor() { return FACTOR; }")
        machine.write(f"{folder}/main.cu", "int factor(); int main() { return factor(); }")
        launcher = [f"-DCMAKE_CUDA_COMPILER_LAUNCHER={KCACHE};run;-q;--"] * as_launcher
        machine.check(
            *["cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_CUDA_ARCHITECTURES=90", *launcher],
            cwd=folder,
        )
        built = run(["ninja", "-C", f"{folder}/build"])
        assert built.status == 0, built.out
        assert machine.bare([machine.folder / folder / "build/app"]).status == 3
        return built

    build("one", machine.bare if as_launcher else machine.run)
    assert build("another", machine.forbid).counts == (2, 0)
    # The restored dependency files name this copy's headers.
    machine.write("another/include/factor.h", "#define FACTOR 4\n")
    assert machine.run(["ninja", "-C", "another/build"]).counts == (0, 1)
    assert machine.bare([machine.folder / "another/build/app"]).status == 4


def test_a_hit_leaves_a_hard_link_to_the_old_output(machine):
    machine.run(CUBIN)
    os.link(machine.write("k.cubin", "old"), machine.folder / "kept")
    assert machine.run(CUBIN).counts == (1, 0)
    assert (machine.folder / "kept").read_text() == "old"


def test_an_input_on_a_descriptor_goes_to_the_real_command(machine):
    served = machine.run(["sh", "-c", '"$@" -include /dev/fd/7 7<second/factor.h', "sh", *CUBIN])
    assert (served.status, served.reasons) == (0, ["names one of its own descriptors"])
