"""What `kcache` shows of where the time and the space go."""

import json
import re
import sys

import pytest
from machine import BUILD, DEV, HIPRTC, KCACHE, rtc
from prometheus_client.parser import text_string_to_metric_families

SMALL = "template <int N> __global__ void small(float* x) { x[threadIdx.x] *= N; }"
SPILLING = """
extern "C" __global__ void __launch_bounds__(1024) spilling(float* x) {
  float a[200], sum = 0;
  _Pragma("unroll") for (int i = 0; i < 200; ++i) a[i] = x[i * threadIdx.x];
  __syncthreads();
  _Pragma("unroll") for (int i = 0; i < 200; ++i) sum += a[i] * a[199 - i] * x[i];
  x[threadIdx.x] = sum;
}"""
ODD = 'a "b"\\ \x1b[2J\n%s'


@pytest.fixture
def kcache(machine):
    machine.write("small.cu", SMALL)
    machine.write("spilling.cu", SPILLING)
    return lambda line, *more, **variables: machine.check(KCACHE, *line.split(), *more, **variables)


def script(machine, name, text, **variables):
    path = machine.write(name, "import kjit\n" + text)
    return machine.check(sys.executable, "-u", path, PYTHONPATH=BUILD / "python", **variables)


def prewarm(machine, kcache, count):
    values = list(range(count))
    machine.write(
        "m.toml",
        f'targets = ["sm_90"]\nkernel = [{{file = "small.cu", entry = "small", args = [{values}]}}]',
    )
    kcache("prewarm m.toml -j 1")


def test_a_batchs_sizes_add_up(machine, kcache):
    prewarm(machine, kcache, 24)
    entries = kcache("ls --json").json
    binaries = set()
    for entry in entries:
        kcache(f"show {entry['key']} -o out")
        binaries.add((machine.folder / "out").read_bytes())
    assert len(binaries) < 24
    total = sum(map(len, binaries))
    assert sum(entry["bytes"] for entry in entries) == total
    assert total < kcache("top --json").json[0]["bytes"] < kcache("stats --json").json["bytes"]
    kcache("export b.kjit")
    for purge in ("purge -t sm_90", "purge --all", "purge --max-size 1"):
        assert kcache(f"{purge} -n --json").json["bytes"] == total
        assert kcache(f"{purge} --json").json["bytes"] == total
        assert kcache("import b.kjit --json").json["bytes"] == total


def test_the_sizes_of_a_long_list_add_up(machine, kcache):
    fill = "for i in range(600): kjit.cached('plans', str(i), lambda: bytes(1000 + min(i, 300)))"
    script(machine, "fill.py", fill)
    kcache("export b.kjit")
    sizes = [entry["bytes"] for entry in kcache("ls --json").json]
    smallest_whole = min(size for size in sizes if size >= 1000)
    total = sum(range(smallest_whole, smallest_whole + 301))
    assert sum(sizes) == sum(entry["bytes"] for entry in kcache("ls b.kjit --json").json) == total
    assert kcache("purge --all --json").json["bytes"] == total


def test_top_groups_sorts_and_filters(machine, kcache):
    kcache("compile spilling.cu -t sm_90")
    for target in ("sm_90", "gfx90a", "sm_90", "sm_90"):
        kcache(f"compile small.cu -e small -a 2 -t {target}")
    for name in ("writer.py", "reader.py"):
        script(machine, name, "kjit.cached('plans', 'k', lambda: bytes(500_000))")

    def top(options, *fields):
        return [
            tuple(row[field] for field in fields) for row in kcache(f"top --json {options}").json
        ]

    assert top("--sort hits", "name", "entries", "hits") == [
        ("small", 2, 2),
        ("plans", 1, 1),
        ("spilling.cu", 1, 0),
    ]
    assert top("--sort size", "name", "registers")[0] == ("plans", None)
    assert top("", "compile_seconds") == sorted(top("", "compile_seconds"), reverse=True)
    ((compiling, saved),) = top("-t sm_90 -e small", "compile_seconds", "saved_seconds")
    assert saved == pytest.approx(2 * compiling)
    assert dict(top("--by target", "name", "entries")) == {"sm_90": 2, "gfx90a": 1, "any": 1}
    assert {name.split()[0] for (name,) in top("--by compiler", "name")} == {
        "NVRTC",
        "hipRTC",
        "cached",
    }
    by_program = {("kcache", 3, 2), ("writer.py", 1, 0), ("reader.py", 0, 1)}
    assert set(top("--by program", "name", "entries", "hits")) == by_program

    assert kcache("stats --json").json["hit_rate"] == pytest.approx(3 / 7)
    assert "42.8%" in kcache("stats").out
    zeroed = kcache("stats --zero --json").json
    assert (zeroed["entries"], zeroed["compiles"], zeroed["hit_rate"]) == (4, 0, None)
    assert set(top("", "hits")) == {(0,)}
    assert machine.bare([KCACHE, "top", "--by", "colour"]).status == 2


@pytest.mark.parametrize(
    ("target", "instruction"),
    [
        ("sm_90", "STL"),
        ("gfx90a", "_store_dword"),
        ("compute_90", "st.global"),
        ("spirv64", "OpStore"),
    ],
)
def test_show_gives_spills_and_assembly(machine, kcache, target, instruction):
    machine.variables["PATH"] += f":{DEV}/triton/triton/backends/nvidia/bin"
    spilling = kcache(f"compile spilling.cu -t {target} --json").json["key"]
    small = kcache(f"compile small.cu -e small -a 2 -t {target} --json").json["key"]
    assembly = kcache(f"show {spilling} --assembly").out
    assert instruction in assembly
    spills = [
        kcache(f"show {key} --json").json["kernels"][0]["spills"] for key in (spilling, small)
    ]
    if target == "sm_90":
        assert spills == [len(re.findall(r"\b(STL|LDL)\b", assembly)), 0]
    # hipRTC 6 compiles this kernel without spills.
    spilling_targets = ("sm_90", "gfx90a") if "libamdhip64" in str(HIPRTC) else ("sm_90",)
    assert (spills[0] > 0, spills[1]) == (target in spilling_targets, 0)
    assert kcache("top -e small --json").json[0]["spills"] in (0, None)


def test_a_missing_disassembler_is_named(machine, kcache):
    key = kcache("compile spilling.cu -t spirv64 --json").json["key"]
    ended = machine.bare([KCACHE, "show", key, "--assembly"], PATH="/none")
    assert (ended.status, "spirv-dis is not on PATH" in ended.err) == (1, True)


def test_misses_say_who_and_why(machine, kcache):
    machine.write("k.cu", '#include "k.h"\n__global__ void k(int* x) { *x = N; }')
    for value in (1, 2):
        machine.write("k.h", f"#define N {value}")
        kcache("compile k.cu -e k -t sm_90")
    kcache("compile k.cu -e k -t sm_90 -D M=1")
    machine.write("job.sh", "nvcc -ptx k.cu")
    machine.forbid(["sh", "job.sh"])
    forbidden, define, header, first = kcache("misses --json").json
    assert (forbidden["program"], forbidden["name"]) == ("job.sh", "nvcc's 'k'")
    assert (define["cause"], "define M" in define["detail"]) == ("new", True)
    assert (header["cause"], "k.h' has changed" in header["detail"]) == ("header", True)
    assert (first["program"], first["cause"], first["detail"]) == ("kcache", "new", "")
    assert len(kcache("misses --limit 2").out.splitlines()) == 3


def test_the_record_of_misses_is_bounded(machine, kcache):
    script(machine, "many.py", "for i in range(1100): kjit.cached('plans', str(i), bytes)")
    misses = kcache("misses --limit 5000 --json").json
    assert (len(misses), "'1099'" in misses[0]["name"]) == (1000, True)


def test_why_prefers_the_same_vendor_and_says_what_would_run(kcache):
    request = "small.cu -e small -a 2 -t"
    for target in ("sm_80", "sm_90", "gfx90a"):
        kcache(f"compile {request} {target}")
    assert "'sm_80', whose binary would run on sm_86" in kcache(f"why {request} sm_86").out
    assert re.search(r"has 'sm_.0'\n", kcache(f"why {request} sm_75").out)
    kcache("compile small.cu -e small -a 3 -t gfx90a")
    assert "gfx" not in kcache("why small.cu -e small -a 3 -t sm_90").out


def test_a_trace_has_every_process_and_their_waits(machine):
    slow = "import time; kjit.cached('plans', 'k', lambda: time.sleep(1) or b'')"
    machine.write("rank.py", "import kjit\n" + slow)
    job = f'{sys.executable} rank.py & {sys.executable} rank.py; wait; cd /; "$@"'
    command = [KCACHE, "run", "--trace", "trace.json", "--", "sh", "-c", job, "sh", *rtc()]
    machine.write("trace.json", "an old trace")
    machine.check(*command, PYTHONPATH=BUILD / "python")
    events = json.loads((machine.folder / "trace.json").read_text())
    names = sorted(event["args"]["name"] for event in events if event["ph"] == "M")
    assert names == ["rank.py", "rank.py", "rtc.py"]
    built, compiled = (event for event in events if event.get("cat") == "compile")
    waits = [event for event in events if event["args"].get("for") == "another thread or process"]
    # On a busy machine, taking a free lock shows too.
    wait = max(waits, key=lambda event: event["dur"])
    assert (compiled["name"], built["dur"] >= 1e6) == ("compile: nvrtc's 'scale'", True)
    assert wait["pid"] != built["pid"]
    assert wait["ts"] + wait["dur"] >= built["ts"] + built["dur"]
    assert [event["args"].get("outcome") for event in events].count("hit") == 1


def test_a_trace_leaves_another_file_alone(machine, kcache):
    notes = machine.write("notes.json", "[\n  1\n]\n")
    ended = kcache("compile small.cu -e small -a 2 -t sm_90", KJIT_TRACE=notes)
    assert (ended.err.count("warning"), notes.read_text()) == (1, "[\n  1\n]\n")


def test_a_trace_needs_a_regular_file(machine):
    machine.check("mkfifo", "pipe")
    ended = machine.bare([KCACHE, "run", "--trace", "pipe", "--", "true"])
    assert (ended.status, "regular file" in ended.err) == (2, True)


def test_the_time_that_a_callback_took_counts_as_compiling(machine, kcache):
    script(machine, "slow.py", "import time; kjit.cached('p', 'k', lambda: time.sleep(0.1) or b'')")
    assert kcache("stats --json").json["compile_microseconds"] >= 100_000


def test_names_stay_text_in_every_format(machine, kcache):
    machine.variables["KJIT_CACHE_DIR"] = machine.folder / "caches" / ODD
    script(machine, ODD, f"kjit.cached({ODD!r}, b'\\xff', bytes)", KJIT_TRACE="trace.json")
    assert kcache("top --json").json[0]["name"] == kcache("misses --json").json[0]["program"] == ODD
    assert {"name": ODD} in [
        each["args"] for each in json.loads((machine.folder / "trace.json").read_text())
    ]
    for table in ("top", "top --by program", "misses", "ls"):
        printed = kcache(table).out
        assert ("\x1b" in printed, "\\xff" in printed, printed.count("\n")) == (False, False, 2)
    families = text_string_to_metric_families(kcache("stats --prometheus").out)
    samples = [sample for family in families for sample in family.samples]
    assert {sample.labels["cache"] for sample in samples} == {str(machine.folder / "caches" / ODD)}
    (new,) = (sample for sample in samples if sample.labels.get("cause") == "new")
    assert (new.name, new.value) == ("kjit_misses_total", 1)
