"""Real Redis: one server, a cluster, and a master with Sentinels."""

import re
import subprocess
from collections import Counter

from processes import DEV, INHERITED, free_port, start, wait_for

PROGRAMS = {
    "redis": DEV / "servers/usr/bin/redis-server",
    "valkey": DEV / "stores/bin/valkey-server",
}
PASSWORD = "sesame"


class Redis:
    def __init__(self, folder, *settings, program="redis", host="127.0.0.1", sentinel=False):
        self.host, self.port = host, free_port()
        self.address = f"{host}:{self.port}"
        self.url = f"redis://:{PASSWORD}@{self.address}"
        self.dir = folder / f"redis-{self.port}"
        self.dir.mkdir()
        lines = [f"bind {host}", f"port {self.port}", "logfile log", f"dir {self.dir}"]
        if sentinel:
            lines.append("protected-mode no")
        else:
            lines += ['save ""', f"requirepass {PASSWORD}", f"masterauth {PASSWORD}"]
            lines.append("repl-diskless-sync-delay 0")
        (self.dir / "conf").write_text("\n".join([*lines, *settings, ""]))
        self.process = start([PROGRAMS[program], self.dir / "conf", *["--sentinel"] * sentinel])
        wait_for(lambda: self("ping") == "PONG")

    def __call__(self, *words):
        command = [DEV / "servers/usr/bin/redis-cli", "-h", self.host, "-p", self.port, *words]
        variables = INHERITED | {"REDISCLI_AUTH": PASSWORD}
        done = subprocess.run(map(str, command), env=variables, capture_output=True, text=True)
        return done.stdout.strip()

    def figures(self):
        """The numbers in INFO. For a command or an error, how often it came."""
        found = re.findall(r"(?m)^(\w+):(?:calls=|count=)?(\d+)", self("info", "all"))
        return Counter({name: int(number) for name, number in found})

    def figure(self, name):
        return self.figures()[name]

    def is_master(self):
        return self("role").startswith("master")

    def is_in_step(self):
        return "master_link_status:up" in self("info", "replication")

    def stop(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    """Three masters, each with a replica if that is asked for."""

    def __init__(self, folder, replicas=False, hosts=("127.0.0.1",) * 6, **options):
        self.all = [
            Redis(
                folder,
                "cluster-enabled yes",
                f"cluster-port {free_port()}",
                f"cluster-announce-ip {host}",
                "cluster-node-timeout 1500" if replicas else "",
                "cluster-replica-validity-factor 0",
                "repl-ping-replica-period 1",
                host=host,
                **options,
            )
            for host in hosts[: 6 if replicas else 3]
        ]
        self.masters, self.replicas = self.all[:3], self.all[3:]
        self.url = self.masters[0].url
        for i, server in enumerate(self.all):
            server("cluster", "set-config-epoch", i + 1)
        for i, master in enumerate(self.masters):
            master("cluster", "addslotsrange", 16384 * i // 3, 16384 * (i + 1) // 3 - 1)
        for i, server in enumerate(self.all):
            for other in self.all[:i]:
                bus = other("config", "get", "cluster-port").split()[1]
                server("cluster", "meet", other.host, other.port, bus)
        for replica, master in zip(self.replicas, self.masters, strict=False):
            name = master("cluster", "myid")
            wait_for(lambda: replica("cluster", "replicate", name) == "OK")  # noqa: B023
        wait_for(lambda: all(map(self.knows_all, self.all)))
        # A replica that has never had a byte from its master is not elected.
        wait_for(lambda: all(replica.figure("slave_repl_offset") for replica in self.replicas))

    def knows_all(self, server):
        is_up = "cluster_state:ok" in server("cluster", "info")
        return is_up and server("cluster", "nodes").count("slave") == len(self.replicas)

    def total(self, name):
        return sum(server.figure(name) for server in self.all)

    def stop(self):
        for server in self.all:
            server.stop()


class Sentinels:
    """A master, its replica, and three Sentinels that have no password."""

    def __init__(self, folder):
        self.master = Redis(folder)
        self.replica = Redis(folder, f"replicaof 127.0.0.1 {self.master.port}")
        wait_for(self.replica.is_in_step)
        settings = (
            f"sentinel monitor kernels 127.0.0.1 {self.master.port} 2",
            f"sentinel auth-pass kernels {PASSWORD}",
            "sentinel down-after-milliseconds kernels 1000",
            "sentinel failover-timeout kernels 3000",
        )
        self.sentinels = [Redis(folder, *settings, sentinel=True) for _ in range(3)]
        addresses = ",".join(sentinel.address for sentinel in self.sentinels)
        self.url = f"redis+sentinel://:{PASSWORD}@{addresses}/kernels"
        wait_for(lambda: all("slaves=1,sentinels=3" in one("info") for one in self.sentinels))

    def stop(self):
        for server in (*self.sentinels, self.master, self.replica):
            server.stop()
