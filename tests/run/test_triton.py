"""Triton's cache under `kcache run`, and after `kjit.cache_triton`."""

import shutil
import socket
import subprocess
import sys

import pytest
from machine import BUILD, CLIENTS, DEV, KCACHE, client

EXAMPLES = CLIENTS.parents[2] / "examples"
START = f"""
import os, sys, time
sys.path.append({str(EXAMPLES)!r})
from triton_server import *
"""


@pytest.fixture(autouse=True)
def release(machine, request):
    machine.variables["PYTHONPATH"] = DEV / getattr(request, "param", "triton")
    machine.variables["TRITON_DEFAULT_FP_FUSION"] = 1  # Or it warns.


both_releases = pytest.mark.parametrize("release", ["triton", "triton-old"], indirect=True)


def python(machine, script, start=START):
    return [sys.executable, machine.write("program.py", start + script)]


@pytest.mark.parametrize(("backend", "target"), [("cuda", "sm_80"), ("hip", "gfx90a")])
@both_releases
def test_a_kernel_is_one_entry_that_serves_a_new_home(machine, backend, target):
    machine.is_served(client("with_triton.py", backend, 256))
    (entry,) = machine.check(KCACHE, "ls", "--json").json
    assert (entry["file"], entry["entry"], entry["target"]) == ("triton", "softmax", target)
    assert machine.check(KCACHE, "top", "--json").json[0]["registers"] > 0
    forbidden = machine.forbid(client("with_triton.py", backend, 512))
    assert "'softmax' is not cached" in forbidden.err.splitlines()[-1]


@both_releases
def test_another_users_folder_hits(machine):
    script = "from triton_server import *; build(softmax, 256)"
    for user, run, counts in [("one", machine.run, (0, 1)), ("another", machine.forbid, (1, 0))]:
        shutil.copy(EXAMPLES / "triton_server.py", machine.write(f"{user}/main.py", script).parent)
        assert run([sys.executable, f"{user}/main.py"]).counts == counts


@both_releases
def test_a_launcher_module(machine):
    script = """
from triton.runtime.build import compile_module_from_src
source = '''#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "launcher", "It launches."};
PyMODINIT_FUNC PyInit_launcher(void) { return PyModule_Create(&module); }'''
print(compile_module_from_src(source, "launcher").__doc__)
"""
    assert machine.is_served(python(machine, script)).out == "It launches.\n"


@both_releases
def test_an_autotuning(machine):
    script = """
from types import SimpleNamespace
triton.runtime.driver.set_active(SimpleNamespace(get_current_target=lambda: GPUTarget("cuda", 80, 32)))
configs = [triton.Config({"BLOCK": block}) for block in (32, 64)]
tuner = triton.autotune(configs, key=["n"], cache_results=True, do_bench=print)(softmax)
def measure():
    tuner.configs_timings = {configs[0]: [2.0], configs[1]: [1.0]}
print(tuner.check_disk_cache((7,), configs, measure) and tuner.cache[7,].kwargs)
"""
    command = python(machine, script)
    assert machine.run(command).printed == (0, "False\n", "")
    assert machine.forbid(command).printed == (0, "{'BLOCK': 64}\n", "")


@pytest.mark.parametrize("fault", ["raise ValueError", "os.kill(os.getpid(), 9)"])
def test_a_failed_or_killed_compile_releases_those_who_wait(machine, fault):
    script = f"""
def fail(*arguments, **keywords):
    print("compiling", flush=True)
    time.sleep(2)
    {fault}
ASTSource.make_ir = fail
try:
    build(softmax, 256, GPUTarget("cuda", 80, 32))
except ValueError as error:
    kept = error
    input()
"""
    command = [KCACHE, "run", "--", *python(machine, script)]
    with machine.start(command, stdin=subprocess.PIPE) as first:
        assert first.stdout.readline() == "compiling\n"
        second = machine.run(client("with_triton.py", "cuda", 256), KJIT_WAIT_TIMEOUT="30")
        assert (second.err, second.counts) == ("", (0, 1))


def test_the_hits_of_a_pools_workers_are_counted(machine):
    assert machine.run([sys.executable, EXAMPLES / "triton_server.py", 2]).counts == (6, 6)
    assert [row["hits"] for row in machine.check(KCACHE, "top", "--json").json] == [3, 3]


def test_a_failed_compile_leaves_the_exit_status_alone(machine):
    script = """
ASTSource.make_ir = lambda *arguments, **keywords: sys.exit(3)
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
in_finalization = Slow()
build(softmax, 256)
"""
    assert machine.run(python(machine, script)).printed == (3, "", "")


@pytest.mark.parametrize("variable", ["ALWAYS_COMPILE", "KERNEL_OVERRIDE", "KERNEL_DUMP"])
def test_a_compile_that_is_being_debugged_is_not_stored(machine, variable):
    command = python(machine, "build(softmax, 256)")
    assert machine.run(command, **{f"TRITON_{variable}": 1}).status == 0
    assert machine.check(KCACHE, "ls", "--json").json == []


def test_an_entry_of_binaries_alone_does_not_serve_who_wants_the_ir(machine):
    command = python(machine, "print('ttir' in build(softmax, 256).asm)")
    assert machine.run(command, TRITON_STORE_BINARY_ONLY=1).out == "False\n"
    assert machine.run(command).out == "True\n"


def test_a_manager_that_is_named_after_the_import_is_used(machine):
    script = """
class Own(triton.runtime.cache.FileCacheManager):
    def put_group(self, *arguments):
        print("own")
os.environ["TRITON_CACHE_MANAGER"] = "__main__:Own"
build(softmax, 256)
"""
    assert machine.run(python(machine, script)).out == "own\n"


def test_a_finder_of_the_old_kind_is_passed_over(machine):
    start = f"""
import sys
class Old:
    find_module = staticmethod(lambda *arguments: None)
sys.meta_path.insert(1, Old)
{START}"""
    assert machine.run(python(machine, "build(softmax, 256)", start)).counts == (0, 1)


def test_a_read_only_folder_serves_what_triton_left_there(machine):
    machine.variables["TRITON_CACHE_DIR"] = machine.folder / "shipped"
    command = python(machine, "build(softmax, 256); build(softmax, 256)")
    machine.check(*command)
    mount = 'mount --bind -o ro shipped shipped && "$@"'
    ended = machine.forbid(["unshare", "-rm", "sh", "-c", mount, "sh", *command])
    assert (ended.status, ended.err.count("read-only")) == (0, 1)


def test_ranks_tune_at_the_same_time(machine):
    script = """
managers = [triton.runtime.cache.get_cache_manager("ab") for rank in range(2)]
print([manager.get_file("k.autotune.json") for manager in managers])
"""
    ended = machine.run(python(machine, script), KJIT_WAIT_TIMEOUT="5")
    assert ended.printed == (0, "[None, None]\n", "")


def test_eight_machines_with_one_redis_compile_each_kernel_once(machine):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = [
        DEV / "servers/usr/bin/redis-server",
        "--bind",
        "127.0.0.1",
        "--port",
        port,
        "--save",
        "",
    ]
    with machine.start(server) as redis:
        try:
            assert any("Ready to accept" in line for line in redis.stdout)
            machine.variables |= {
                "KJIT_REMOTE": f"redis://127.0.0.1:{port}",
                "KJIT_REMOTE_KEY": "k" * 32,
            }
            script = 'for i in $(seq 8); do HOME=$PWD/$i KJIT_CACHE_DIR=$i/cache "$@" >out$i & done; wait'
            command = ["sh", "-c", script, "sh", *client("with_triton.py", "cuda", 128, 256, 512)]
            served = machine.run(command, KJIT_REMOTE_TIMEOUT="30")
        finally:
            redis.kill()
    assert served.counts == (21, 3)
    assert len({path.read_text() for path in machine.folder.glob("out*")}) == 1


@pytest.mark.parametrize("first", ["", "import triton"], ids=["before its import", "after it"])
def test_one_call_does_the_same(machine, first):
    start = f"{first}\nimport kjit\nkjit.cache_triton()\nkjit.cache_triton()\n{START}"
    command = python(machine, "build(softmax, 256)", start)
    machine.variables["PYTHONPATH"] = f"{machine.variables['PYTHONPATH']}:{BUILD}/python"
    machine.check(*command)
    assert machine.check(*command, KJIT_COMPILE="forbid").err == ""
    assert len(machine.check(KCACHE, "ls", "--json").json) == 1


@pytest.mark.parametrize(
    "change", ["triton.__version__ = '4.0.0'", "del triton.runtime.cache.FileCacheManager"]
)
def test_a_release_that_it_does_not_know_gets_one_warning(machine, change):
    start = f"""
import kjit, triton
triton.knobs.cache.manager_class = None if "version" in {change!r} else triton.runtime.cache.FileCacheManager
{change}
kjit.cache_triton()
{START}"""
    machine.variables["PYTHONPATH"] = f"{machine.variables['PYTHONPATH']}:{BUILD}/python"
    ended = machine.check(*python(machine, "build(softmax, 256)", start), KJIT_COMPILE="forbid")
    assert ended.err.startswith("kjit: warning: triton keeps its own cache")
    assert ended.err.count("\n") == 1


def test_another_program_loads_nothing_and_keeps_its_sitecustomize(machine):
    folder = machine.write("site/sitecustomize.py", "print('customized')").parent
    script = (
        "import sys; print(sorted(sys.modules), 'libkjit-run' in open('/proc/self/maps').read())"
    )
    bare = machine.bare([sys.executable, "-c", script], PYTHONPATH=folder)
    served = machine.run([sys.executable, "-c", script], PYTHONPATH=folder)
    assert served.out.replace("'kjit_adapters', ", "") == bare.out
    assert bare.out.startswith("customized")
