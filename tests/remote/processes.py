"""The tests' own processes: servers, and nodes that share nothing but a store."""

import json
import os
import random
import re
import select
import socket
import subprocess
import sys
import time
from pathlib import Path

BUILD = Path(os.environ["TEST_BUILD_DIR"])
DEV = Path(os.environ["TEST_DEV_DIR"])
KCACHE = BUILD / "bin/kcache"
# Nothing else is passed on, so no test meets this machine's credentials, proxy or scheduler.
INHERITED = {
    name: value
    for name, value in os.environ.items()
    if name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "CONDA_PREFIX", "CUDA_HOME", "TMPDIR")
}


def start(command, **options):
    """The process ends with this one, whatever happens."""
    command = ["setpriv", "--pdeathsig", "KILL", *map(str, command)]
    return subprocess.Popen(command, text=True, **{"env": INHERITED} | options)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def free_port():
    """Below those that the system gives to outgoing connections."""
    while True:
        with socket.socket() as trial:
            try:
                trial.bind(("127.0.0.1", port := random.randrange(12000, 32000)))
            except OSError:
                continue
            return port


def faults_in(log):
    """Without the lines that only a busy machine causes."""
    return re.sub(r"(?m)^(prewarm: |.*still waiting for).*\n", "", log)


class Program:
    """A running node.py."""

    def __init__(self, node, variables):
        self.log = node.home / f"log-{random.getrandbits(32)}"
        with self.log.open("w") as log:
            self.process = start(
                [*node.launcher, sys.executable, Path(__file__).with_name("node.py")],
                env=node.variables | variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        assert self.answers(1) == ["ready"], self.warnings()

    def ask(self, words):
        print(*words, file=self.process.stdin, flush=True)

    def answers(self, count):
        return [self.process.stdout.readline().strip() for _ in range(count)]

    def get(self, *words):
        self.ask(words)
        return self.answers(len(words))

    def answers_within(self, seconds):
        return bool(select.select([self.process.stdout], [], [], seconds)[0])

    def signal_workers(self, number):
        for children in Path(f"/proc/{self.process.pid}/task").glob("*/children"):
            for worker in children.read_text().split():
                os.kill(int(worker), number)

    def warnings(self):
        return faults_in(self.log.read_text())

    def end(self):
        """Waits for its uploads, and returns its warnings."""
        self.process.communicate(timeout=120)
        assert self.process.returncode == 0, self.warnings()
        return self.warnings()


class Node:
    """A machine with a cache of its own."""

    def __init__(self, fleet, home, variables):
        home.mkdir()
        self.fleet, self.home, self.launcher = fleet, home, []
        self.variables = INHERITED | {"HOME": str(home)}
        self.variables |= {name: str(value) for name, value in variables.items()}

    def program(self, **variables):
        self.fleet.programs.append(Program(self, variables))
        return self.fleet.programs[-1]

    def start_kcache(self, *arguments, **variables):
        return start(
            [*self.launcher, KCACHE, *arguments],
            env=self.variables | {name: str(value) for name, value in variables.items()},
            cwd=self.fleet.dir,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def kcache(self, *arguments, **variables):
        process = self.start_kcache(*arguments, **variables)
        out, err = process.communicate(timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def json(self, *arguments, **variables):
        """Of a command that succeeds with no warning."""
        done = self.kcache(*arguments, "--json", **variables)
        assert (done.returncode, faults_in(done.stderr)) == (0, ""), done.stderr + done.stdout
        return json.loads(done.stdout)

    def error(self, *arguments, **variables):
        done = self.kcache(*arguments, **variables)
        assert done.returncode != 0, done.stdout
        return done.stderr


class Fleet:
    def __init__(self, folder):
        self.dir = folder
        self.variables = {"KJIT_REMOTE_KEY": "the fleet's secret", "KJIT_REMOTE_TIMEOUT": "30"}
        self.nodes, self.programs, self.servers = [], [], []

    def node(self, **variables):
        home = self.dir / f"node{len(self.nodes)}"
        self.nodes.append(Node(self, home, self.variables | variables))
        return self.nodes[-1]

    def keep(self, server):
        self.servers.append(server)
        return server

    def manifest(self, count):
        (self.dir / "m.cu").write_text("template <int N> __global__ void k(int* p) { *p = N; }")
        (self.dir / "m.toml").write_text(
            f'targets = "sm_90"\n[[kernel]]\nfile = "m.cu"\nentry = "k"\nargs = [{[*range(count)]}]'
        )
        return "m.toml"

    def close(self):
        for program in self.programs:
            program.process.kill()
            program.process.wait()
        for server in self.servers:
            server.stop()
