"""`kcache run` as the parent of a command, and what it does when kjit can't work."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
from machine import BUILD, KCACHE, ends_soon, rtc

RUN = [KCACHE, "run", "--"]
QUIET = [KCACHE, "run", "-q", "--"]


@pytest.mark.parametrize("run", [RUN, QUIET], ids=["summary", "quiet"])
@pytest.mark.parametrize(
    ("script", "status"), [("exit 7", 7), ("kill -TERM $$", -15), ("kill -KILL $$", -9)]
)
def test_it_ends_as_the_command_does(machine, run, script, status):
    assert machine.bare([*run, "sh", "-c", script]).status == status


def test_a_command_that_cant_start_has_a_shells_status(machine):
    ended = machine.bare([*RUN, "no-such-program"])
    assert (ended.status, "'no-such-program'" in ended.err.splitlines()[0]) == (127, True)
    assert machine.bare([*RUN, machine.write("text", "")]).status == 126
    assert machine.bare([KCACHE, "run"]).status == 2


def test_arguments_input_and_output_pass_untouched(machine):
    words = ["", "--help", "--", "-q", "a b", "$HOME", "[x,y]", "%s\n"]
    script = "import sys; print(sys.argv[1:], sys.stdin.read())"
    process = machine.start([*RUN, sys.executable, "-c", script, *words], stdin=subprocess.PIPE)
    out, err = process.communicate("typed")
    assert (out, err) == (f"{words} typed\n", "kcache: 0 hits, 0 compiles, 0 ms saved\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGHUP])
def test_a_signal_reaches_the_commands_handler(machine, number):
    script = f"""
import signal, sys, time
signal.signal({number:d}, lambda *_: sys.exit(42))
print(flush=True)
for _ in range(600):  # Python runs a handler only after a sleep that began just as its signal came.
    time.sleep(0.1)
"""
    with machine.start([*RUN, sys.executable, "-c", script]) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(30) == 42


def test_the_command_has_the_terminal_and_gets_ctrl_c_once(machine):
    script = """
import os, signal, time
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
print("foreground", os.tcgetpgrp(0) == os.getpgrp(), flush=True)
while not seen:
    time.sleep(0.01)
time.sleep(0.3)
print("interrupts", len(seen))
"""
    child, terminal = pty.fork()
    if child == 0:
        os.execv(KCACHE, [*map(str, RUN), sys.executable, "-c", script])
    with os.fdopen(terminal) as screen:
        assert screen.readline() == "foreground True\n"
        os.write(terminal, b"\x03")
        assert "interrupts 1" in screen.readline()
        assert os.waitpid(child, 0)[1] == 0


def test_the_summary_and_the_report(machine):
    script = ["sh", "-c", '"$@" && "$@" && nvcc -E -x cu /dev/null; nvcc -M k.cu', "sh", *rtc()]
    machine.write("k.cu", "")
    ended = machine.bare([KCACHE, "run", "--report", "r.json", "--", *script])
    line = r"kcache: 1 hit, 1 compile in .*, .* saved; not cached: nvcc only preprocesses \(1\)\n"
    assert re.fullmatch(line, ended.err)
    report = json.loads((machine.folder / "r.json").read_text())
    assert report.pop("seconds_saved") == report.pop("seconds_compiling") > 0
    uncached = [{"tool": "nvcc", "reason": "only preprocesses", "count": 1}]
    assert report == {"hits": 1, "compiles": 1, "uncached": uncached}


def test_a_nested_run_counts_in_both(machine):
    outer = machine.run([*RUN, *rtc()])
    assert outer.counts == (0, 1)
    assert outer.err.startswith("kcache: 0 hits, 1 compile")


def test_env_does_the_same(machine):
    machine.check("sh", "-c", 'eval "$(kcache env)" && "$@"', "sh", *rtc())
    assert machine.forbid(rtc()).counts == (1, 0)


def test_clients_caches_are_off_unless_the_user_chose(machine):
    variables = machine.run(["env"], CUPY_CACHE_IN_MEMORY="0").out.splitlines()
    assert {
        "CUPY_CACHE_IN_MEMORY=0",
        "PYOPENCL_NO_CACHE=1",
        "PYCUDA_DISABLE_CACHE=1",
        "CCACHE=0",
    } <= set(variables)


def test_an_unusable_cache_costs_one_warning(machine):
    served = machine.run(rtc(), KJIT_CACHE_DIR=machine.write("file", "") / "cache")
    assert served.out == machine.bare(rtc()).out
    assert served.err.count("warning") == 1


@pytest.mark.parametrize(
    "lost", ["kjit-worker", "libkjit-run.so", "libkjit-interposer.so", "libkjit-tracer.so"]
)
def test_a_broken_installation_costs_a_real_compile_and_one_warning(machine, lost):
    ignored = shutil.ignore_patterns("*spirv")
    workers = shutil.copytree(BUILD / "libexec/kjit", machine.folder / "workers", ignore=ignored)
    (workers / lost).write_text("damaged")
    command = rtc()
    if "tracer" in lost:
        command = ["sh", "-c", "nvcc -ptx k.cu && cat k.ptx"]
        machine.write("k.cu", "__global__ void k() {}")
    served = machine.run(command, KJIT_WORKER_DIR=workers)
    assert (served.status, served.out) == (0, machine.bare(command).out)
    assert served.err.count("warning") == 1, served.err


def test_a_setting_that_the_program_breaks_costs_one_warning(machine):
    served = machine.run(["env", "KJIT_CACHE_MAX_SIZE=much", *rtc()])
    assert served.out == machine.bare(rtc()).out
    assert re.fullmatch(r"kjit: warning: .*KJIT_CACHE_MAX_SIZE.*\n", served.err)


def test_no_worker_outlives_a_killed_program(machine):
    hung = machine.write("bin/gcc", f"#!/bin/sh\necho $$ >{machine.folder}/pid\nexec sleep 600\n")
    hung.chmod(0o755)
    machine.write("k.cu", "")
    pid = machine.folder / "pid"
    with machine.start([*RUN, "nvcc", "-cubin", "-ccbin", "bin", "k.cu"]) as process:
        while not (pid.exists() and pid.read_text()):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert ends_soon(int(pid.read_text()))


def test_doctor_tries_the_mechanism(machine):
    ignored = shutil.ignore_patterns("*spirv")
    workers = shutil.copytree(BUILD / "libexec/kjit", machine.folder / "workers", ignore=ignored)

    def fault():
        doctor = machine.bare([KCACHE, "doctor", "--json"], KJIT_WORKER_DIR=workers)
        return json.loads(doctor.out)["run"]["fault"]

    assert fault() is None
    (workers / "libkjit-run.so").write_text("damaged")
    assert "libkjit-run.so" in fault()
