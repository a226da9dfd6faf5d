"""Sixteen hosts in network namespaces share a store, while its master, a host and a link fail.

scripts/test-fleet runs this in a network of its own, which leads nowhere else.
"""

import os
import random
import signal
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from processes import start, wait_for
from redis_servers import Cluster
from s3_servers import KEYS, Seaweed

HOSTS, KERNELS = 16, 200
STEP = 0.5  # The time that a host works between two kernels.
SERVERS = [f"10.77.1.{i}" for i in range(1, 7)]


def ip(words, launcher=()):
    subprocess.run([*launcher, "ip", *words.split()], check=True)


@pytest.fixture
def hosts():
    """For each, the command that runs a program there."""
    ip("link add fabric up type bridge")
    for address in SERVERS:
        ip(f"address add {address}/16 dev fabric")
    keepers = [start(["unshare", "--net", "sleep", "infinity"]) for _ in range(HOSTS)]
    launchers = []
    for i, keeper in enumerate(keepers):
        network = f"/proc/{keeper.pid}/ns/net"
        wait_for(lambda: os.readlink(network) != os.readlink("/proc/self/ns/net"))  # noqa: B023
        launchers.append(["nsenter", f"--net={network}"])
        ip(f"link add host{i} up master fabric type veth peer name eth0 netns {keeper.pid}")
        ip(f"address add 10.77.2.{i + 1}/16 dev eth0", launchers[-1])
        ip("link set eth0 up", launchers[-1])
    yield launchers
    for i, keeper in enumerate(keepers):
        ip(f"link delete host{i}")
        keeper.kill()
        keeper.wait()
    ip("link delete fabric")


# Each gives a way to lose its master, and a time-out above its fail-over, as the manual advises.


def redis_cluster(fleet):
    cluster = fleet.keep(Cluster(fleet.dir, replicas=True, hosts=SERVERS))
    fleet.variables["KJIT_REMOTE"] = cluster.url.replace("@", f"@{cluster.masters[1].address},")

    def lose_master():
        cluster.masters[1].stop()
        wait_for(cluster.replicas[1].is_master)

    return lose_master, 10


def seaweedfs(fleet):
    seaweed = fleet.keep(Seaweed(fleet.dir, SERVERS[0], has_own_master=True))
    fleet.variables |= KEYS | {"KJIT_REMOTE": "s3://kernels", "AWS_ENDPOINT_URL": seaweed.endpoint}
    return seaweed.restart_master, 30


class Job:
    """Every host asks for every kernel, in an order of its own. node.py checks each one's code."""

    def __init__(self, fleet, hosts):
        self.nodes = [fleet.node() for _ in hosts]
        for node, launcher in zip(self.nodes, hosts, strict=True):
            node.launcher = launcher
        self.programs = [node.program() for node in self.nodes]
        self.compiles, self.lock = Counter(), threading.Lock()
        self.kill_next_holder, self.is_mended = threading.Event(), threading.Event()
        self.killed = None

    def run_host(self, host):
        order = random.Random(host).sample(range(KERNELS), KERNELS)
        for number in order:
            if host == 0 and self.kill_next_holder.is_set() and self.killed is None:
                self.die_holding_a_lease(host)
            (origin,) = self.programs[host].get(number)
            assert origin in ("compiled", "remote", "disk"), self.programs[host].warnings()
            with self.lock:
                self.compiles[number] += origin == "compiled"
            if origin != "remote" or not self.is_mended.is_set() or self.distinct() < KERNELS - 1:
                time.sleep(STEP)  # Until there is nothing left that could go wrong.
        return self.programs[host].end()

    def die_holding_a_lease(self, host):
        """Its compiler is stopped, so that it is sure to die in the middle of a compile."""
        program = self.programs[host]
        program.signal_workers(signal.SIGSTOP)
        for number in range(KERNELS):
            if not self.compiles[number]:
                program.ask([number])
                if not program.answers_within(3):
                    break
                program.answers(1)
        else:
            pytest.fail("it never took a lease")
        program.process.send_signal(signal.SIGSTOP)
        program.signal_workers(signal.SIGKILL)
        program.process.kill()
        self.killed = number
        self.programs[host] = self.nodes[host].program()

    def distinct(self):
        with self.lock:
            return sum(count > 0 for count in self.compiles.values())


@pytest.mark.parametrize("store", [redis_cluster, seaweedfs])
@pytest.mark.parametrize("has_faults", [False, True], ids=["calm", "faults"])
def test_a_fleet_compiles_each_kernel_once(fleet, hosts, store, has_faults):
    lose_master, timeout = store(fleet)
    fleet.variables |= {"KJIT_REMOTE_TIMEOUT": timeout, "KJIT_MAX_COMPILES": HOSTS}
    job = Job(fleet, hosts)
    begun = time.monotonic()
    with ThreadPoolExecutor(HOSTS) as threads:
        runs = [threads.submit(job.run_host, host) for host in range(HOSTS)]
        if has_faults:
            wait_for(lambda: job.distinct() >= KERNELS * 0.3)
            job.kill_next_holder.set()
            wait_for(lambda: job.distinct() >= KERNELS * 0.5)
            print(f"\nthe master and a link go after {job.distinct()} kernels")
            ip("link set host1 nomaster")
            mended = threading.Timer(timeout + 2, ip, ["link set host1 master fabric"])
            mended.start()
            lost = time.monotonic()
            lose_master()
            print(f"the store has a master again after {time.monotonic() - lost:.0f} s")
            mended.join()
        job.is_mended.set()
        warnings = [run.result() for run in runs]

    twice = sum(count - 1 for count in job.compiles.values())
    print(
        f"\n{job.compiles.total()} compiles of {KERNELS} kernels in {time.monotonic() - begun:.0f} s"
    )
    assert job.distinct() == KERNELS
    assert twice <= (KERNELS / 10 if has_faults else 0)
    if has_faults:
        assert job.killed is not None
        assert "gave no answer" in warnings[1]
    late = fleet.node(KJIT_COMPILE="forbid").program()
    assert late.get(*range(KERNELS)) == ["remote"] * KERNELS
