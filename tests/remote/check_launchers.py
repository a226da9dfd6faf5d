"""The manual's recipes under real launchers: Open MPI, MPICH, torchrun, Slurm and Ray.

scripts/test-fleet runs this in a network of its own, which leads nowhere else.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from processes import DEV, KCACHE, start, wait_for
from redis_servers import Redis

RANKS, KERNELS = 4, 64


@pytest.fixture
def node(fleet):
    fleet.variables["KJIT_REMOTE"] = fleet.keep(Redis(fleet.dir)).url
    return fleet.node()


def run(node, *command, **variables):
    variables = node.variables | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        map(str, command),
        env=variables,
        cwd=node.fleet.dir,
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_prewarm(fleet, launch):
    """Each rank stands for a node, so it has a cache and a report of its own."""
    (script := fleet.dir / "rank").write_text(
        f"#!/bin/sh\nexport KJIT_CACHE_DIR=$(mktemp -d {fleet.dir}/cache.XXXXXX)\n"
        f'exec {KCACHE} prewarm {fleet.manifest(KERNELS)} --shard auto --json "$@" >$KJIT_CACHE_DIR.json'
    )
    script.chmod(0o755)

    def reports(*arguments):
        launch(script, *arguments)
        paths = list(fleet.dir.glob("cache.*.json"))
        found = [json.loads(path.read_text()) for path in paths]
        for path in paths:
            path.unlink()
        return found

    shares = [report["would_compile"] for report in reports("--dry-run")]
    assert [len(share) for share in shares] == [KERNELS // RANKS] * RANKS
    assert len(set().union(*shares)) == KERNELS
    done = reports()
    assert sum(report["compiled"] for report in done) == KERNELS
    assert [report["compiled"] + report["cached"] for report in done] == [KERNELS] * RANKS


def test_open_mpi(fleet, node):
    options = "--allow-run-as-root --oversubscribe -x KJIT_REMOTE -x KJIT_REMOTE_KEY".split()
    check_prewarm(fleet, lambda *rank: run(node, "mpirun.openmpi", *options, "-n", RANKS, *rank))


def test_mpich(fleet, node):
    options = "-hosts 127.0.0.1".split()
    check_prewarm(fleet, lambda *rank: run(node, "mpiexec.mpich", *options, "-n", RANKS, *rank))


def test_torchrun(fleet, node):
    torchrun = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={RANKS}"]
    path = f"{DEV}/torch:{node.variables['PYTHONPATH']}"
    check_prewarm(fleet, lambda *rank: run(node, *torchrun, "--no-python", *rank, PYTHONPATH=path))


class Slurm:
    """A controller and one node, from packages that are only unpacked."""

    root = DEV / "slurm/usr"

    def __init__(self, folder):
        # It resolves no name on a host whose only address is 127.0.0.1.
        subprocess.run("ip address add 127.0.0.2/8 dev lo".split(), check=True)
        (folder := folder / "slurm").mkdir()
        plugins = next(self.root.glob("lib/*/slurm-wlm"))
        (folder / "slurm.conf").write_text(f"""
            ClusterName=test
            SlurmctldHost=localhost
            AuthInfo=socket={folder}/munge
            PluginDir={plugins}
            StateSaveLocation={folder}
            SlurmdSpoolDir={folder}/spool
            SlurmctldPidFile={folder}/controller.pid
            SlurmdPidFile={folder}/node.pid
            ProctrackType=proctrack/linuxproc
            MpiDefault=none
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            SlurmdParameters=config_overrides
            NodeName=localhost CPUs={RANKS}
            PartitionName=all Nodes=ALL Default=YES
        """)
        self.variables = {
            "SLURM_CONF": str(folder / "slurm.conf"),
            "LD_LIBRARY_PATH": str(plugins),
            "PATH": f"{self.root}/bin:{os.environ['PATH']}",
        }
        (folder / "key").write_bytes(os.urandom(128))
        (folder / "key").chmod(0o600)
        files = {"key-file": "key", "socket": "munge", "pid-file": "pid", "seed-file": "seed"}
        munge = ["-F", "-f", *(f"--{option}={folder / name}" for option, name in files.items())]
        self.processes = []
        with (folder / "log").open("w") as log:
            for name, *options in (
                ("munged", *munge),
                ("slurmctld-wlm", "-D"),
                ("slurmd-wlm", "-D", "-d", self.root / "sbin/slurmstepd-wlm"),
            ):
                command = [self.root / "sbin" / name, *options]
                self.processes.append(start(command, env=self.variables, stdout=log, stderr=log))
                wait_for((folder / "munge").exists)
        wait_for(self.is_idle, 30)

    def is_idle(self):
        return b"idle" in subprocess.run(["sinfo"], env=self.variables, capture_output=True).stdout

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()
        subprocess.run("ip address delete 127.0.0.2/8 dev lo".split(), check=True)


@pytest.mark.parametrize("way", ["step", "array"])
def test_slurm(fleet, node, way):
    slurm = fleet.keep(Slurm(fleet.dir))

    def launch(*rank):
        line = " ".join(map(str, rank))
        options = (f"-n{RANKS}", f"srun {line}") if way == "step" else (f"-a1-{RANKS}", line)
        run(node, "sbatch", "--wait", options[0], "--wrap", options[1], **slurm.variables)
        wait_for(lambda: not run(node, "squeue", "--noheader", **slurm.variables))

    check_prewarm(fleet, launch)


def test_ray(fleet, node):
    variables = {
        "PATH": f"{KCACHE.parent}:{node.variables['PATH']}",
        "PYTHONPATH": f"{DEV}/ray:{DEV}/clients:{node.variables['PYTHONPATH']}",
        "RAY_USAGE_STATS_ENABLED": 0,
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": 0,  # It then uses only loopback.
    }
    job = Path(__file__).with_name("ray_job.py")
    for one, hits in ((node, "disk_hits"), (fleet.node(), "remote_hits")):
        # Without this file, Ray would ask metadata services which cloud it is in.
        (one.home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        assert run(one, sys.executable, job, **variables).split()[-1] == "1"
        stats = one.json("stats")
        assert stats["compiles"] == (1 if one is node else 0)
        assert stats[hits] >= 1
