"""However a program reaches its compiler, and whatever else is in its process."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from machine import BUILD, CLIENTS, KERNEL, NVRTC, NVRTC_12, needs, rtc

LINKED = f"-l:{NVRTC.name}"
needs_jemalloc = needs(
    "a jemalloc that is not conda's", not Path(sys.prefix, "conda-meta").exists()
)
ROUTES = {
    "linked": ([LINKED], []),
    "bound at once": ([LINKED, "-Wl,-z,now"], []),
    "without a PLT": ([LINKED, "-fno-plt"], []),
    "not position-independent": ([LINKED, "-fno-pic", "-no-pie"], []),
    "opened by name": (["-DOPEN"], [NVRTC.name]),
    "opened by path": (["-DOPEN"], [NVRTC.resolve()]),
    "by version": ([f'-DVERSIONED="{NVRTC.name}"'], [NVRTC.name]),
    "with AddressSanitizer": ([LINKED, "-fsanitize=address"], []),
    "with ThreadSanitizer": ([LINKED, "-fsanitize=thread"], []),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_c_program_is_served(machine, route):
    options, arguments = ROUTES[route]
    assert "scale" in machine.is_served([machine.cc("rtc.c", *options), *arguments]).out


@needs("HIP's headers", shutil.which("hipcc"))
def test_a_program_that_links_hiprtc_is_served(machine):
    program = machine.cc("rtc.c", "-DHIP", "-D__HIP_PLATFORM_AMD__", "-lamdhip64")
    assert "scale" in machine.is_served([program]).out


def test_a_deep_bound_plugin_is_served_each_time_that_it_is_loaded(machine):
    plugin = machine.cc("rtc.c", "-DPLUGIN", "-shared", "-fPIC", LINKED, output="plugin.so")
    command = [machine.cc("host.c"), plugin]
    served = machine.run(command)
    assert served.printed == machine.bare(command).printed
    assert served.counts == (1, 1)


def test_a_renamed_copy_is_served(machine):
    for builtins in NVRTC_12.parent.glob("libnvrtc-builtins.so*"):
        (machine.folder / builtins.name).symlink_to(builtins)
    copy = shutil.copy(NVRTC_12, machine.folder / "libnvrtc-5b2c9e1f.so.12")
    machine.is_served(rtc(library=copy))


def test_two_major_versions_each_compile_their_own(machine):
    command = [machine.cc("rtc.c", "-DOPEN"), NVRTC_12, NVRTC]
    folders = f"{NVRTC.parent}:{NVRTC_12.parent}"
    ptx = machine.is_served(command, compiles=2, LD_LIBRARY_PATH=folders).out
    assert ptx.index("release 12.9") < ptx.index("release 13.")


def test_an_allocator_that_cant_be_audited_runs_uncached(machine):
    source = """
        void* __libc_malloc(unsigned long);
        _Thread_local volatile long calls;
        void* malloc(unsigned long size) { return ++calls, __libc_malloc(size); }
    """
    machine.check(
        "cc", "-shared", "-fPIC", machine.write("allocator.c", source), "-o", "allocator.so"
    )
    command = ["env", f"LD_PRELOAD={machine.folder}/allocator.so", *rtc()]
    ended = machine.run(command)
    assert (ended.status, ended.out) == (0, machine.check(*command).out)
    assert ended.err.count("are not cached") == 1


@needs_jemalloc
def test_linked_jemalloc(machine):
    machine.is_served([machine.cc("rtc.c", LINKED, "-Wl,--no-as-needed", "-l:libjemalloc.so.2")])


@needs_jemalloc
def test_preloaded_jemalloc(machine):
    machine.is_served(rtc(), LD_PRELOAD="libjemalloc.so.2")


def python(machine, script):
    start = f"""
import os, sys
sys.path.insert(0, {str(CLIENTS)!r})
from rtc import compile_request
def build(n):
    return compile_request({str(NVRTC)!r}, {KERNEL!r}.replace("3", str(n)), ["-arch=sm_90"])["CUBIN"]
"""
    return [sys.executable, machine.write("program.py", start + script)]


def test_a_forked_child_and_its_parent_both_go_on_compiling(machine):
    script = """
print(build(1), flush=True)
if child := os.fork():
    os.waitpid(child, 0)
print(build(2 + bool(child)), flush=True)
"""
    machine.is_served(python(machine, script), compiles=3, PYTHONWARNINGS="ignore:This process")


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(machine, method):
    script = f"""
import multiprocessing
if __name__ == "__main__":
    with multiprocessing.get_context({method!r}).Pool(3) as pool:
        print(pool.map(build, range(6)))
"""
    machine.is_served(python(machine, script), compiles=6)


def test_threads_that_ask_together_compile_once(machine):
    script = """
from concurrent.futures import ThreadPoolExecutor
print(set(ThreadPoolExecutor(8).map(build, [7] * 8)))
"""
    command = python(machine, script)
    served = machine.run(command)
    assert served.printed == machine.bare(command).printed
    assert served.counts == (7, 1)


def test_a_program_that_uses_kjit_itself(machine):
    script = f"""
import kjit
print(kjit.Template({KERNEL!r}, "scale").compile(target="sm_90").code[:4], build(1))
print(kjit.sum(kjit.ones(4, device="cpu")))
"""
    command = python(machine, script)
    served = machine.run(command, PYTHONPATH=BUILD / "python")
    assert served.printed == machine.bare(command, PYTHONPATH=BUILD / "python").printed
    assert (served.status, served.counts) == (0, (0, 1))


def test_a_program_that_closes_all_descriptors_keeps_its_files_and_the_cache(machine):
    script = """
import time
print(build(1), flush=True)
os.closerange(3, 1000)
files = [open(f"file{i}", "w+") for i in range(20)]
time.sleep(2.5)  # For kjit's work in the background.
if os.fork() == 0:
    os._exit(0)
print(build(2), [file.read() for file in files])
"""
    machine.is_served(python(machine, script), compiles=2)


@needs_jemalloc
def test_a_program_that_is_started_again_keeps_its_command_line(machine):
    program = machine.cc("rtc.c", "-DOPEN", "-Wl,--no-as-needed", "-l:libjemalloc.so.2")
    loader = re.search(r"/\S*ld-linux\S*", machine.check("ldd", program).out)[0]
    machine.is_served([loader, program, NVRTC])
