"""Other programs' entries in bundles, the remote tier, `kcache`'s commands and replays."""

import json

import pytest
from machine import KCACHE, NVCC, NVRTC_13_5, rtc

SOURCE = '#include "factor.h"\n__global__ void scale(int* x) { *x *= FACTOR; }\n'


@pytest.fixture
def include(machine):
    machine.write("k.cu", SOURCE)
    return f"-I{machine.write('include/factor.h', '#define FACTOR 3').parent}"


@pytest.fixture(params=["nvrtc", "nvcc"])
def compile_for(request, include):
    """Gives a command for an architecture, and further options."""
    if request.param == "nvrtc":
        return lambda name, *more: rtc(SOURCE, options=[f"-arch={name}", include, *more])
    return lambda name, *more: ["nvcc", "-cubin", f"-arch={name}", include, *more, "k.cu"]


def test_a_bundle_serves_a_new_machine(machine, compile_for):
    first = machine.run(compile_for("sm_90"))
    machine.check(KCACHE, "export", "b.kjit")
    machine.check(KCACHE, "verify", "b.kjit")
    served = machine.forbid(compile_for("sm_90"), KJIT_CACHE_DIR="new", KJIT_BUNDLES="b.kjit")
    assert (served.printed, served.counts) == (first.printed, (1, 0))


def test_the_remote_tier_serves_a_new_machine(machine, compile_for):
    machine.variables |= {
        "KJIT_REMOTE": f"file://{machine.folder}/store",
        "KJIT_REMOTE_KEY": "k" * 32,
    }
    first = machine.run(compile_for("sm_90"))
    served = machine.forbid(compile_for("sm_90"), KJIT_CACHE_DIR="new")
    assert (served.printed, served.counts) == (first.printed, (1, 0))


def test_entries_are_listed_shown_and_purged(machine, compile_for, request):
    machine.run(compile_for("sm_90"))
    (entry,) = machine.check(KCACHE, "ls", "-t", "sm_90", "-e", "scale", "--json").json
    assert entry["file"] == request.node.callspec.params["compile_for"]
    assert machine.check(KCACHE, "show", entry["key"], "--source", "-").out == SOURCE
    shown = machine.check(KCACHE, "show", entry["key"]).out
    assert "-arch=sm_90" in shown
    assert "factor.h" in shown
    machine.check(KCACHE, "show", entry["key"], "-o", "shown.cubin")
    assert (machine.folder / "shown.cubin").read_bytes().startswith(b"\x7fELF")
    machine.check(KCACHE, "purge", "-e", "scale")
    assert machine.run(compile_for("sm_90")).counts == (0, 1)


def test_a_replay_builds_with_a_newer_compiler(machine, include):
    machine.run(rtc(SOURCE, include))
    newer = rtc(SOURCE, include, library=NVRTC_13_5)
    assert machine.forbid(newer).json["status"] == 6
    replay = [KCACHE, "prewarm", "--from", "cache", "--json"]
    assert machine.check(*replay, KJIT_NVRTC=NVRTC_13_5).json["compiled"] == 1
    served = machine.forbid(newer)
    assert (served.printed, served.counts) == (machine.bare(newer).printed, (1, 0))


def test_a_replay_retargets_a_call_that_differs_only_in_its_architecture(machine, compile_for):
    machine.run(compile_for("sm_80"), KJIT_CACHE_DIR="old")
    machine.run(compile_for("sm_80", "-DARCH=80"), KJIT_CACHE_DIR="old")
    replay = machine.bare([KCACHE, "prewarm", "--from", "old", "-t", "sm_90", "--json"])
    assert json.loads(replay.out)["compiled"] == 1
    assert "may depend on its architecture" in replay.err
    served = machine.forbid(compile_for("sm_90"))
    assert (served.printed, served.counts) == (machine.bare(compile_for("sm_90")).printed, (1, 0))


def test_a_replay_finds_the_nvcc_behind_a_script(machine, include):
    script = machine.write("bin/nvcc", f'#!/bin/sh\nexec {NVCC} "$@"\n')
    script.chmod(0o755)
    machine.variables["PATH"] = f"{script.parent}:{machine.variables['PATH']}"
    command = ["nvcc", "-cubin", "-arch=sm_90", include, "k.cu"]
    machine.run(command, KJIT_CACHE_DIR="old")
    machine.check(KCACHE, "prewarm", "--from", "old")
    assert machine.forbid(command).counts == (1, 0)
