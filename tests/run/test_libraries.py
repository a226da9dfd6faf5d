"""NVRTC, hipRTC and nvJitLink answer under kjit as they do without it."""

import re

import pytest
from machine import (
    HIPRTC,
    HIPRTC_6,
    KERNEL,
    NVJITLINK,
    NVRTC,
    NVRTC_12,
    NVRTC_13_5,
    client,
    needs,
    rtc,
)

TEMPLATE = """
#include "given.h"
template <int N> __global__ void k(int* p) { int unused; *p = N * GIVEN; }
__device__ int counter;
"""
REQUEST = {"headers": {"given.h": "#define GIVEN 2\n"}, "names": ["k<7>", "&counter"]}
WITH_HEADER = '#include "factor.h"\n__global__ void scale(int* x) { *x *= FACTOR; }\n'
needs_hiprtc_6 = pytest.mark.skipif(not HIPRTC_6.exists(), reason="it needs micromamba")
EACH_LIBRARY = [NVRTC, HIPRTC, pytest.param(HIPRTC_6, marks=needs_hiprtc_6)]


@pytest.mark.parametrize("library", [NVRTC, NVRTC_12, NVRTC_13_5])
@pytest.mark.parametrize("option", ["--use_fast_math", "-dlto", "-rdc=true", "-lineinfo"])
def test_every_output_of_nvrtc(machine, library, option):
    answers = machine.is_served(rtc(TEMPLATE, option, library=library, **REQUEST)).json
    assert answers["k<7>"] == "_Z1kILi7EEvPi"
    assert "unused" in answers["ProgramLog"]


@needs("hipRTC 5, whose code is the same in each run", "libamdhip64" in str(HIPRTC))
def test_every_output_of_hiprtc(machine):
    command = rtc(TEMPLATE, library=HIPRTC, **REQUEST | {"names": ["k<7>"]})
    assert machine.is_served(command).json["k<7>"] == "_Z1kILi7EEvPi"


@pytest.mark.parametrize(
    "request_", [{"source": "__global__ void k() { undeclared(); }"}, {"options": ["--no-such"]}]
)
def test_a_failure_is_the_librarys_own_and_is_not_kept(machine, request_):
    command = rtc(**request_)
    bare = machine.bare(command)
    assert bare.json["status"] != 0
    for _ in range(2):
        served = machine.run(command)
        assert served.printed == bare.printed
        assert served.report["hits"] == 0


@pytest.mark.parametrize("library", EACH_LIBRARY)
def test_an_edited_or_shadowed_header_takes_effect(machine, library):
    (machine.folder / "first").mkdir()
    command = rtc(WITH_HEADER, "-Ifirst", f"-I{machine.folder}/second", library=library)
    codes = []
    for folder, factor in [("second", 3), ("second", 5), ("first", 7)]:
        machine.write(f"{folder}/factor.h", f"#define FACTOR {factor}\n")
        cold, warm = machine.run(command), machine.forbid(command)
        assert (cold.json["status"], cold.counts, warm.counts) == (0, (0, 1), (1, 0))
        assert warm.out == cold.out
        codes.append(cold.out)
    assert len(set(codes)) == 3


@pytest.mark.parametrize("library", EACH_LIBRARY)
def test_a_header_in_a_folder_that_was_missing_shadows(machine, library):
    source = WITH_HEADER.replace("factor.h", "deep/factor.h")
    command = rtc(source, "-Ifirst", f"-I{machine.folder}/second", "-Ithird", library=library)
    for factor, folder in enumerate(["third", "second", "first"]):
        machine.write(f"{folder}/deep/factor.h", f"#define FACTOR {factor}\n")
        assert (machine.run(command).counts, machine.run(command).counts) == ((0, 1), (1, 0))


@pytest.mark.parametrize("library", EACH_LIBRARY)
def test_a_forbidden_miss_is_a_failed_compile_that_says_why(machine, library):
    header = machine.write("include/factor.h", "#define FACTOR 3\n")
    command = rtc(WITH_HEADER, f"-I{header.parent}", library=library)
    machine.run(command)
    header.write_text("#define FACTOR 4\n")
    answers = machine.forbid(command).json
    assert answers["status"] == 6
    assert re.search(r"factor\.h.*KJIT_COMPILE", answers["ProgramLog"])


def test_a_crash_of_the_compiler_is_a_failed_compile(machine):
    command = rtc("#pragma clang __debug crash", library=HIPRTC)
    assert machine.bare(command).status < 0
    answers = machine.run(command).json
    assert answers["status"] == 6
    assert "kjit: error:" in answers["ProgramLog"]


def test_the_deadline_ends_a_compile(machine):
    slow = """template <int N, class T> struct A { static const int v = A<N - 1, T*>::v + A<N - 1, T[1]>::v; };
              template <class T> struct A<0, T> { static const int v = 1; };
              __global__ void k(int* x) { *x = A<30, int>::v; }"""
    answers = machine.run(rtc(slow), KJIT_COMPILE_TIMEOUT="1s").json
    assert answers["status"] == 6
    assert "KJIT_COMPILE_TIMEOUT" in answers["ProgramLog"]


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (rtc(KERNEL + "__device__ char year = __DATE__[7];"), "uses __DATE__"),
        (rtc(again=["--gpu-architecture=sm_80"]), "compiles one program twice"),
        (rtc(ask=["never_added"]), "calls nvrtcGetLoweredName"),
    ],
    ids=["date", "twice", "unknown name"],
)
def test_what_kjit_cant_serve_goes_to_the_library_and_is_counted(machine, command, reason):
    served = machine.run(command)
    assert served.printed == machine.bare(command).printed
    assert set(served.reasons) == {reason}


def test_a_precompiled_header_is_left_to_the_library(machine):
    served = machine.forbid(rtc(KERNEL, "--pch"))
    assert served.json["status"] == 0
    assert served.report["uncached"] == [
        {"tool": "nvrtc", "reason": "has the option -pch", "count": 1}
    ]


class TestNvJitLink:
    @pytest.fixture
    def link(self, machine):
        sources = {
            "caller": '__device__ int f(int); extern "C" __global__ void k(int* x) { *x = f(*x); }',
            "callee": "__device__ int f(int x) { return 3 * x; }",
        }
        for name, source in sources.items():
            ptx = machine.bare(rtc(source, "-rdc=true")).json["PTX"]
            machine.write(f"{name}.ptx", ptx.rstrip("\0"))
        return machine.cc("link.c", f"-l:{NVJITLINK.name}")

    def test_a_link_is_served(self, machine, link):
        assert "ELF" in machine.is_served([link, "caller.ptx", "callee.ptx"]).out

    def test_a_changed_input_misses(self, machine, link):
        command = [link, "caller.ptx", "callee.ptx"]
        before = machine.run(command)
        callee = machine.folder / "callee.ptx"
        callee.write_text(callee.read_text().replace(", 3;", ", 5;"))
        assert machine.is_served(command).out != before.out

    @pytest.mark.parametrize("files", [["caller.ptx"], ["bad.ptx"], ["absent.ptx"], []])
    def test_it_fails_where_and_as_the_library_does(self, machine, link, files):
        machine.write("bad.ptx", ".version 8.0\n.target sm_90\nnonsense\n")
        assert machine.run([link, *files]).printed == machine.bare([link, *files]).printed


def test_a_stale_program_has_those_that_followed_it_compiled_ahead(machine):
    command = client("many_programs.py", NVRTC, 4)
    machine.write("factor.h", "#define FACTOR 100\n")
    assert machine.run(command).counts == (0, 4)
    machine.write("factor.h", "#define FACTOR 200\n")
    served = machine.run([*command, 8])
    assert served.printed == machine.bare(command).printed
    assert served.counts == (0, 4)
