"""The tools that the tests run, and a machine to run them on. CMake sets the variables."""

import json
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

CLIENTS = Path(__file__).parent / "clients"
BUILD = Path(os.environ["TEST_BUILD_DIR"])
DEV = Path(os.environ["TEST_DEV_DIR"])
CUDA = Path(os.environ["TEST_CUDA_INCLUDE"]).parent
KCACHE = BUILD / "bin/kcache"

NVRTC = next(CUDA.glob("lib*/libnvrtc.so.1?"))
NVJITLINK = next(CUDA.glob("lib*/libnvJitLink.so.1?"))
NVRTC_12 = DEV / "nvrtc12/nvidia/cuda_nvrtc/lib/libnvrtc.so.12"
NVRTC_13_5 = DEV / "nvrtc13.5/nvidia/cu13/lib/libnvrtc.so.13"
# conda's, or else Debian's, which is a part of HIP's runtime.
HIPRTC = next(Path(sys.prefix).glob("lib/libhiprtc.so.?"), "libamdhip64.so.5")
HIPRTC_6 = DEV / "hip6/lib/libhiprtc.so.6"
# Not the one on PATH, which may be a script.
NVCC = next(
    path for path in (CUDA / "bin/nvcc", DEV / "nvcc/nvidia/cu13/bin/nvcc") if path.exists()
)
PTXAS = NVCC.resolve().with_name("ptxas")

INHERITED = {name: value for name, value in os.environ.items() if not name.startswith("KJIT_")}
KERNEL = 'extern "C" __global__ void scale(float* x) { x[threadIdx.x] *= 3; }\n'


def needs(what, is_there):
    """Marks a test of something that not every system offers. CI must have it."""
    return pytest.mark.skipif(not is_there and "CI" not in os.environ, reason=f"it needs {what}")


def client(name, *arguments):
    return [sys.executable, CLIENTS / name, *arguments]


def rtc(source=KERNEL, *options, library=NVRTC, **request):
    """A program that compiles through NVRTC or hipRTC, and prints all that it is told."""
    architecture = "sm_90" if "nvrtc" in Path(library).name else "gfx90a"
    flag = "--offload-arch" if "libhiprtc" in str(library) else "--gpu-architecture"
    options = [f"{flag}={architecture}", *map(str, options)]
    request = {"source": source, "options": options, "library": library} | request
    return client("rtc.py", json.dumps(request, default=str))


def ends_soon(process_id):
    for _ in range(3000):
        try:
            if ") Z " in Path(f"/proc/{process_id}/stat").read_text():
                return True
        except OSError:
            return True
        time.sleep(0.01)
    return False


@dataclass
class Ended:
    status: int
    out: str
    err: str
    report: dict | None = None

    @property
    def printed(self):
        return self.status, self.out, self.err

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def counts(self):
        """The hits and the compiles, when all was cached."""
        assert self.report["uncached"] == [], self.err
        return self.report["hits"], self.report["compiles"]

    @property
    def reasons(self):
        return [each["reason"] for each in self.report["uncached"]]


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.variables = {
            "KJIT_CACHE_DIR": folder / "cache",
            "PATH": f"{KCACHE.parent}:{NVCC.parent}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": NVRTC.parent,
        }
        self.homes = 0

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def start(self, command, cwd=".", stdin=subprocess.DEVNULL, **variables):
        """Each command has a new home, so that no cache but kjit's can answer."""
        self.homes += 1
        home = self.folder / f"home{self.homes}"
        home.mkdir()
        variables = {"HOME": home, "XDG_CACHE_HOME": home} | self.variables | variables
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder / cwd,
            env=INHERITED | {name: str(value) for name, value in variables.items()},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="backslashreplace",
        )

    def bare(self, command, **variables):
        with self.start(command, **variables) as process:
            out, err = process.communicate(timeout=600)
        return Ended(process.returncode, out, err)

    def check(self, *command, **variables):
        ended = self.bare(command, **variables)
        assert ended.status == 0, ended.out + ended.err
        return ended

    def run(self, command, **variables):
        report = self.folder / "report.json"
        ended = self.bare([KCACHE, "run", "-q", "--report", report, "--", *command], **variables)
        ended.report = json.loads(report.read_text())
        return ended

    def forbid(self, command, **variables):
        return self.run(command, KJIT_COMPILE="forbid", **variables)

    def is_served(self, command, compiles=1, **variables):
        """Holds a cold run and a warm one against the bare one, which it returns."""
        bare = self.bare(command, **variables)
        assert bare.status == 0, bare.out + bare.err
        cold, warm = self.run(command, **variables), self.forbid(command, **variables)
        assert cold.printed == bare.printed
        assert warm.printed == bare.printed
        assert (cold.counts, warm.counts) == ((0, compiles), (compiles, 0))
        return bare

    def cc(self, source, *options, output="client"):
        """Builds one of the C clients."""
        folders = [f"-I{CUDA}/include", f"-L{NVRTC.parent}"]
        self.check("cc", "-O1", CLIENTS / source, *folders, *options, "-o", output)
        return self.folder / output
