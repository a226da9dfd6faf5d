"""A call hits from another folder, unless a path shapes its output."""

import tempfile
from pathlib import Path

import pytest
from machine import HIPRTC, rtc

PLAIN = '#include "factor.h"\n__global__ void k(int* x) { int unused; *x *= FACTOR; }\n'
HEADER = "#define FACTOR 3\n"
# The source, its header and an option.
SHAPED = {
    "line information": (PLAIN, HEADER, "-lineinfo"),
    "an assertion": (PLAIN.replace("int unused;", "assert(*x);"), HEADER, "-DX"),
    "a hidden assertion": (
        PLAIN,
        "__device__ int f(int* x) { assert(*x); return 3; }\n#define FACTOR f(x)\n",
        "-DX",
    ),
    "its name in a macro": (PLAIN, '#define FACTOR printf("%s", __FILE__)\n', "-DX"),
    "a letter of its name": (
        PLAIN.replace("FACTOR", "__FILE__[sizeof __FILE__ - 5]"),
        HEADER,
        "-DX",
    ),
    "a letter of its name, in a macro": (
        PLAIN,
        "#define FACTOR __FILE__[sizeof __FILE__ - 5]\n",
        "-DX",
    ),
    "a message that is folded": (
        PLAIN.replace("FACTOR", "OUTER"),
        "#define INNER (__FILE__[sizeof __FILE__ - 5] + __LINE__)\n#define OUTER \\\n INNER\n",
        "-DX",
    ),
    "a built-in function": (
        PLAIN.replace("FACTOR", "last(__builtin_FILE())"),
        "__device__ constexpr int last(const char* s) { return s[4] ? last(s + 1) : *s; }\n",
        "-DX",
    ),
    "an assertion in LTO IR": (PLAIN.replace("int unused;", "assert(*x);"), HEADER, "-dlto"),
}


def place(machine, name, source=PLAIN, header=HEADER):
    machine.write(f"{name}/include/factor.h", header)
    return machine.write(f"{name}/src/{name}.cu", source)


def in_library(path, *options, **request):
    return rtc(path.read_text(), f"-I{path.parents[1]}/include", *options, name=path, **request)


def in_command(path, *options):
    """Prints the PTX."""
    command = ["nvcc", "-ptx", "-arch=sm_90", f"-I{path.parents[1]}/include", *options, path]
    return ["sh", "-c", '"$@" -o "$0" && cat "$0"', path.with_suffix(".ptx"), *command]


@pytest.mark.parametrize("call", [in_library, in_command])
def test_a_moved_and_renamed_source_hits_with_its_own_name_in_the_log(machine, call):
    machine.run(call(place(machine, "one")), cwd="one")
    command = call(place(machine, "another"))
    served = machine.forbid(command, cwd="another")
    assert served.printed == machine.bare(command, cwd="another").printed
    assert "another.cu" in served.out + served.err
    assert served.counts == (1, 0)


def test_hiprtc_hits_from_another_folder(machine):
    first = machine.run(in_library(place(machine, "one"), library=HIPRTC))
    served = machine.forbid(in_library(place(machine, "another"), library=HIPRTC))
    assert (served.counts, served.json["Code"]) == ((1, 0), first.json["Code"])


@pytest.mark.parametrize("call", [in_library, in_command])
@pytest.mark.parametrize("case", SHAPED)
def test_a_path_that_shapes_the_output_is_never_anothers(machine, call, case):
    source, header, option = SHAPED[case]
    if call is in_command:
        source = "#include <assert.h>\n#include <stdio.h>\n" + source
        option = option.replace("-dlto", "-DX")
    machine.run(call(place(machine, "one", source, header), option))
    machine.is_served(call(place(machine, "another", source, header), option))


def test_the_same_paths_with_other_headers_miss(machine):
    machine.run(in_library(place(machine, "one")))
    machine.is_served(in_library(place(machine, "another", header="#define FACTOR 4\n")))


def test_a_relative_folder_follows_the_current_one(machine):
    place(machine, "one")
    place(machine, "another", header="#define FACTOR 4\n")
    machine.run(rtc(PLAIN, "-Iinclude"), cwd="one")
    machine.is_served(rtc(PLAIN, "-Iinclude"), cwd="another")


def test_objects_from_equal_sources_link_together(machine):
    source = "static __device__ int v;\nnamespace { __global__ void k() { ++v; } }\nstatic auto* p = k;\n"
    for relocatable in ([], ["-rdc=true"]):
        for name in ("a", "b"):
            machine.write(f"{name}.cu", source)
            assert (
                machine.run(["nvcc", "-c", *relocatable, "-Xcompiler=-fPIC", f"{name}.cu"]).status
                == 0
            )
        machine.check(
            "nvcc",
            "-shared",
            "-cudart=none",
            "--cudadevrt=none",
            "-Xcompiler=-fPIC",
            "a.o",
            "b.o",
            "-o",
            "both.so",
        )


def test_a_folder_in_a_variable_does_not_move_with_the_source(machine):
    header = place(machine, "one").with_name("more") / "factor.h"
    for name in ("one", "another"):
        machine.write(f"{name}/src/more/factor.h", HEADER)
        machine.write(f"{name}/src/k.cu", PLAIN)
    first, second = (
        ["nvcc", "-ptx", machine.folder / name / "src/k.cu"] for name in ("one", "another")
    )
    machine.run(first, CPATH=header.parent)
    header.write_text("#define FACTOR 4\n")
    assert machine.run(second, CPATH=header.parent).counts == (0, 1)


@pytest.mark.parametrize("call", [in_library, in_command])
def test_headers_in_shared_memory_are_tracked(machine, call):
    source = machine.write("src/k.cu", PLAIN)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for factor in (3, 4):
            Path(folder, "factor.h").write_text(f"#define FACTOR {factor}\n")
            machine.is_served(call(source, f"-I{folder}"))


def test_a_header_in_a_folder_of_programs_shadows(machine):
    command = in_command(source := place(machine, "one"))
    machine.variables["PATH"] += f":{source.parent}"
    machine.run(command)
    source.with_name("factor.h").write_text("#define FACTOR 4\n")
    machine.is_served(command)


@pytest.mark.parametrize("mode", ["-ptx", "-c"])
def test_a_dependency_file_has_its_own_target(machine, mode):
    for name in ("a", "b"):
        machine.write(f"{name}.cu", "__global__ void k() {}")
        machine.run(["nvcc", mode, "-MD", f"{name}.cu"])
    assert (machine.folder / "b.d").read_text().startswith("b.o : b.cu")


def test_a_name_that_is_a_word_of_the_log_leaves_that_word(machine):
    source = "__global__ void k() { int unused; }"
    machine.run(rtc(source, name="variable"))
    assert machine.run(rtc(source, name="b.cu")).out == machine.bare(rtc(source, name="b.cu")).out
