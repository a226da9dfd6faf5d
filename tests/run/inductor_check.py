"""`torch.compile` under `kcache run`, on the CPU. scripts/test-torch runs this."""

import sys

from machine import KCACHE

PROGRAM = """
import torch
from torch._dynamo.utils import counters
from torch._inductor.remote_cache import RemoteAutotuneCache

print(torch.compile(lambda x: (x.sin() * 2).sum())(torch.zeros(8) + 1).item())
print(counters["inductor"]["fxgraph_cache_miss"], counters["aot_autograd"]["autograd_cache_hit"])
tunings = RemoteAutotuneCache("backend")
print(tunings.get("kernel"))
tunings.put("kernel", {"warps": (tunings.get("kernel") or {"warps": 0})["warps"] + 1})
"""


def test_a_new_home_gets_the_graph_and_the_latest_autotuning(machine):
    command = [sys.executable, machine.write("program.py", PROGRAM)]
    runs = [machine.run(command, TORCHINDUCTOR_CACHE_DIR=machine.folder / name) for name in "abc"]
    assert [run.status for run in runs] == [0, 0, 0], runs[0].err
    values, counts, tunings = zip(*(run.out.splitlines() for run in runs), strict=True)
    assert len(set(values)) == 1
    assert counts == ("1 0", "0 1", "0 1")
    assert tunings == ("None", "{'warps': 1}", "{'warps': 2}")
    assert {entry["file"] for entry in machine.check(KCACHE, "ls", "--json").json} == {"inductor"}


def test_a_cache_that_is_off_stays_off(machine):
    script = (
        "import torch._inductor.remote_cache; print(torch._inductor.config.fx_graph_remote_cache)"
    )
    runs = [
        machine.run([sys.executable, "-c", script], TORCHINDUCTOR_FX_GRAPH_CACHE=on) for on in "10"
    ]
    assert [run.out for run in runs] == ["True\n", "None\n"]
