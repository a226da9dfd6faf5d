"""The ranks of a job: their shares of a prewarm, and what those on one node fetch."""

import fcntl
import json
import signal

import pytest
from processes import wait_for
from redis_servers import Redis


def launched(rank, count):
    """The variables that each launcher's manual promises."""
    return {
        "torchrun": {"RANK": rank, "WORLD_SIZE": count},
        "openmpi": {"OMPI_COMM_WORLD_RANK": rank, "OMPI_COMM_WORLD_SIZE": count},
        "mpich": {"PMI_RANK": rank, "PMI_SIZE": count},
        "srun": {"SLURM_PROCID": rank, "SLURM_NTASKS": count, "SLURM_STEP_NUM_TASKS": count},
        "kubernetes": {"JOB_COMPLETION_INDEX": rank, "JOB_COMPLETIONS": count},
        "array": {
            "SLURM_ARRAY_TASK_ID": 10 + 2 * rank,
            "SLURM_ARRAY_TASK_MIN": 10,
            "SLURM_ARRAY_TASK_MAX": 8 + 2 * count,
            "SLURM_ARRAY_TASK_STEP": 2,
            "SLURM_ARRAY_TASK_COUNT": count,
        },
    }


def test_each_launcher_gives_a_rank_its_share(fleet):
    node, manifest = fleet.node(), fleet.manifest(24)

    def share(shard="auto", **variables):
        return node.json("prewarm", manifest, "-n", "--shard", shard, **variables)["would_compile"]

    for variables in launched(1, 3).values():
        assert share(**variables) == share("2/3")
    assert share(**launched(0, 2)["srun"], **launched(3, 4)["torchrun"]) == share("4/4")
    assert share(**launched(1, 2)["array"], **launched(1, 3)["srun"]) == share("5/6")

    # A batch script runs once, however many tasks its job has.
    done = node.kcache("prewarm", manifest, "-n", "--shard", "auto", SLURM_PROCID=0, SLURM_NTASKS=4)
    assert "24 to compile" in done.stdout
    assert "no scheduler" in done.stderr
    for variables, cause in (
        ({"JOB_COMPLETION_INDEX": 1}, "set JOB_COMPLETIONS"),
        ({"RANK": 2, "WORLD_SIZE": 2}, "RANK must be less than WORLD_SIZE"),
        ({"PMI_RANK": "-1", "PMI_SIZE": 2}, "PMI_RANK is not a whole number"),
        (launched(0, 3)["array"] | {"SLURM_ARRAY_TASK_MAX": 30}, "gaps"),
    ):
        assert cause in node.error("prewarm", manifest, "--shard", "auto", **variables)


@pytest.fixture
def redis(fleet):
    server = fleet.keep(Redis(fleet.dir))
    fleet.variables["KJIT_REMOTE"] = server.url
    return server


@pytest.mark.parametrize("store", ["redis", "folder"])
def test_ranks_take_over_from_one_that_never_starts(fleet, redis, store):
    if store == "folder":
        fleet.variables["KJIT_REMOTE"] = f"file://{fleet.dir}/store"
    arguments = ("prewarm", fleet.manifest(120), "--shard", "auto", "--json")
    ranks = [fleet.node().start_kcache(*arguments, RANK=i, WORLD_SIZE=4) for i in range(3)]
    reports = [json.loads(rank.communicate()[0]) for rank in ranks]
    assert [rank.returncode for rank in ranks] == [0] * 3
    assert sum(report["compiled"] for report in reports) == 120
    assert sum(report["taken_over"] for report in reports) >= 28
    assert {report["compiled"] + report["cached"] for report in reports} == {120}


def test_without_leases_a_rank_keeps_to_its_share(fleet, redis):
    manifest = fleet.manifest(8)

    def compiled(shard="auto", **variables):
        redis("flushall")
        node = fleet.node(RANK=0, WORLD_SIZE=4, **variables)
        return json.loads(node.kcache("prewarm", manifest, "--shard", shard, "--json").stdout)[
            "compiled"
        ]

    assert compiled() == 8
    assert compiled("1/4") == compiled(KJIT_REMOTE="none") == compiled(KJIT_REMOTE_READ_ONLY=1) == 2
    redis.stop()
    assert compiled() == 2


def test_the_ranks_on_a_node_fetch_each_entry_once(fleet, redis):
    manifest = fleet.manifest(60)
    builder = fleet.node()
    builder.json("prewarm", manifest)
    program = builder.program()
    program.get(*range(40))
    program.end()

    node = fleet.node()
    redis("client", "pause", 1000)  # So that all of them miss before any has fetched.
    ranks = [node.start_kcache("prewarm", manifest, "--json") for _ in range(6)]
    assert [json.loads(rank.communicate()[0])["cached"] for rank in ranks] == [60] * 6
    assert node.json("stats")["remote_hits"] == 60

    programs = [node.program() for _ in range(6)]
    redis("config", "resetstat")
    redis("client", "pause", 1000)
    for program in programs:
        program.ask(range(40))
    origins = [origin for program in programs for origin in program.answers(40)]
    assert (origins.count("remote"), origins.count("disk")) == (40, 200)
    assert redis.figure("cmdstat_get") == 40


def is_fetching(node):
    try:
        with (node.home / ".cache/kjit/fetch.lock").open() as file:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def test_a_rank_that_is_stopped_while_it_fetches_holds_up_no_other(fleet, redis):
    builder = fleet.node().program()
    builder.get(1)
    builder.end()
    node = fleet.node()
    stopped, other = node.program(), node.program(KJIT_REMOTE_TIMEOUT="1")
    redis.process.send_signal(signal.SIGSTOP)
    stopped.ask([1])
    wait_for(lambda: is_fetching(node))
    stopped.process.send_signal(signal.SIGSTOP)
    redis.process.send_signal(signal.SIGCONT)
    assert other.get(1) == ["remote"]
    assert is_fetching(node)
