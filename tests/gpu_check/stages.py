"""What each stage of the GPU check runs. A stage's commands run side by side."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent
Commands = list[list[str]]


class Skip(Exception):
    """The machine lacks something that the stage needs."""


@dataclass
class Machine:
    kind: str  # cuda, hip, cpu or double.
    scratch: Path

    @property
    def device(self) -> str:
        return "cuda" if self.kind == "double" else self.kind

    @property
    def has_card(self) -> bool:
        return self.kind in ("cuda", "hip")

    def worker_dir(self) -> Path:
        if self.kind != "cpu":
            return ROOT / "libexec/kjit"
        both = self.scratch / "workers"
        if not both.exists():
            for folder in (ROOT / "libexec").iterdir():
                shutil.copytree(folder, both, dirs_exist_ok=True)
        return both

    def variables(self) -> dict[str, str]:
        def searching(name: str, *first: object) -> str:
            return os.pathsep.join(filter(None, [*map(str, first), os.environ.get(name)]))

        doubles = [ROOT / "lib/doubles"] if self.kind == "double" else []
        # NVIDIA's wheels, such as those that come with PyTorch, are after the system's libraries.
        wheels = [str(lib) for site in sys.path for lib in Path(site).glob("nvidia/*/lib")]
        libraries = searching("LD_LIBRARY_PATH", ROOT / "lib", *doubles)
        return os.environ | {
            "KJIT_CACHE_DIR": f"{self.scratch}/kjit",
            "KJIT_DEVICE": self.device,
            "KJIT_TEST_GPU": self.kind if self.has_card else "",
            "KJIT_WORKER_DIR": str(self.worker_dir()),
            "TESTED_DEVICE": self.device,
            "LD_LIBRARY_PATH": os.pathsep.join([libraries, *wheels]),
            "PYTHONPATH": searching("PYTHONPATH", ROOT / "python"),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        }


def gtest(machine: Machine, tests: str, launcher: tuple[str, ...] = ()) -> Commands:
    """The tests are mostly compiles, so each core takes a share of them."""
    selection = ["bin/kjit-tests", "--gtest_also_run_disabled_tests", f"--gtest_filter={tests}"]
    listing = subprocess.check_output([*selection, "--gtest_list_tests"], cwd=ROOT, text=True)
    # compute-sanitizer fails a process that has no test to run.
    shards = max(min(len(os.sched_getaffinity(0)), 8, listing.count("\n  ")), 1)
    return [
        [
            *("env", f"GTEST_TOTAL_SHARDS={shards}", f"GTEST_SHARD_INDEX={shard}"),
            *launcher,
            *selection,
            f"--gtest_output=xml:{machine.scratch}/{shard}.xml",
        ]
        for shard in range(shards)
    ]


def sanitized(machine: Machine, tool: str, tests: str) -> Commands:
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    program = shutil.which("compute-sanitizer", path=f"{os.environ['PATH']}:{toolkit}/bin")
    if program is None:
        raise Skip("compute-sanitizer is not installed")
    # The tests make the driver fail on purpose, and kjit's workers use no GPU.
    options = (
        "--error-exitcode=1",
        "--report-api-errors=no",
        "--target-processes=application-only",
    )
    return gtest(machine, tests, (program, f"--tool={tool}", *options))


def python(machine: Machine, package: str, *arguments: str) -> Commands:
    if sys.version_info[:2] != (3, 12):
        raise Skip(f"kjit's package here is for CPython 3.12, and this is {sys.version.split()[0]}")
    if find_spec(package) is None:
        raise Skip(f"{sys.executable} has no {package}")
    runtime = [f"LD_PRELOAD={ROOT}/lib/doubles/libcuda_runtime.so"] * (machine.kind == "double")
    return [["env", *runtime, sys.executable, *arguments]]


def framework(machine: Machine, package: str, tests: str = "") -> Commands:
    report = f"--junit-xml={machine.scratch}/pytest.xml"
    chosen = f"tests/python/gpu/test_{tests or package + '.py'}"
    return python(machine, package, "-m", "pytest", "-qs", "-p", "no:cacheprovider", report, chosen)


def with_nvidia_libraries(machine: Machine, program: str) -> Commands:
    needs = subprocess.run(
        ["ldd", program],
        cwd=ROOT,
        env=machine.variables(),
        capture_output=True,
        text=True,
        check=True,
    )
    if missing := [line.split()[0] for line in needs.stdout.splitlines() if "not found" in line]:
        raise Skip(f"neither the system nor pip has {', '.join(missing)}")
    return [[program]]


def bench(names: str) -> Commands:
    return [["bin/kjit-bench", f"--benchmark_filter=^({names})", "--benchmark_repetitions=3"]]


def compile_benchmarks(machine: Machine) -> Commands:
    nvrtc = "memory_hit|map_lookup|checked_launch|miss|cold_small_nvrtc|single_cub"
    return bench("cold_small_hiprtc" if machine.kind == "hip" else nvrtc)


@dataclass
class Stage:
    summary: str
    commands: Callable[[Machine], Commands]
    devices: tuple[str, ...] = ("cuda", "hip", "cpu")
    has_targets: bool = False  # On a card, it fails if a benchmark's ratio misses its aim.


ARRAYS = "Arrays.*/gpu:Selections.*/gpu:ArrayProperty.*/gpu:ArraysOnThreads.*"
# The sanitizers slow a kernel a hundredfold, so they get the tests with small arrays.
TILES = "Selections.Sorts*/gpu:Linear.Aligned*/gpu"
SMALL_ARRAYS = (
    f"Arrays.AreMade*/gpu:Arrays.Foreign*/gpu:Arrays.Users*/gpu:ArrayProperty.*/gpu:{TILES}"
)
SHARED_MEMORY = (
    "Selections.Nan*/gpu:"
    f"ArrayProperty.Reductions*/gpu:ArrayProperty.Cumulative*/gpu:Linear.Vectors*/gpu:{TILES}"
)
ANY = ("cuda", "hip", "cpu", "double")

STAGES = {
    "doctor": Stage("kcache doctor", lambda _: [["bin/kcache", "doctor"]]),
    "drivers": Stage(
        "memory, launches, streams and graphs",
        lambda machine: gtest(machine, f"*Conformance.*/{machine.device}"),
        ANY,
    ),
    "kernels": Stage(
        "kernels that check their own values, and the tuner",
        lambda machine: gtest(machine, "OnDevice.*:TuneOnDevice.Ranks*:TuneOnDevice.AMistake*"),
    ),
    "arrays": Stage("the arrays", lambda machine: gtest(machine, ARRAYS)),
    "linear": Stage("products and convolutions", lambda machine: gtest(machine, "Linear.*/gpu")),
    "memcheck": Stage(
        "the arrays under compute-sanitizer, for stray accesses",
        lambda machine: sanitized(machine, "memcheck", SMALL_ARRAYS),
        ("cuda",),
    ),
    "racecheck": Stage(
        "the same, for races in shared memory",
        lambda machine: sanitized(machine, "racecheck", SHARED_MEMORY),
        ("cuda",),
    ),
    "torch": Stage(
        "PyTorch's tensors, streams and graphs",
        lambda machine: framework(machine, "torch"),
        ("cuda", "hip", "double"),
    ),
    "cupy": Stage("the same for CuPy", lambda machine: framework(machine, "cupy"), ("cuda", "hip")),
    "model": Stage(
        "GPT-2 with random weights, its graph, and the sort against CuPy's",
        lambda machine: framework(machine, "numpy", "model.py"),
    ),
    "jax": Stage("JAX's arrays", lambda machine: framework(machine, "jax")),
    "operator": Stage(
        "the PyTorch operator example",
        lambda machine: python(
            machine, "torch", "examples/torch_operator.py", "cuda" if machine.has_card else "cpu"
        ),
    ),
    "run": Stage(
        "CuPy, PyTorch's jiterator and an extension under kcache run",
        lambda machine: framework(machine, "pytest", "run.py::test_a_compiler_is_served"),
        ("cuda",),
    ),
    "triton": Stage(
        "Triton and torch.compile under kcache run",
        lambda machine: framework(machine, "pytest", "run.py::test_triton_is_served"),
        ("cuda", "hip"),
    ),
    "libraries": Stage(
        "cuBLAS, cuDNN and NCCL on kjit's arrays and stream",
        lambda machine: with_nvidia_libraries(machine, "bin/kjit-nvidia-libraries"),
        ("cuda",),
    ),
    "nccl": Stage(
        "the example that averages across ranks, with one rank",
        lambda machine: python(machine, "mpi4py", "examples/average_ranks.py"),
        ("cuda", "cpu"),
    ),
    "peers": Stage(
        "array operations beside CuPy's",
        lambda machine: python(
            machine, "cupy" if machine.has_card else "numpy", "beside_cupy.py", machine.device
        ),
    ),
    "bandwidth": Stage(
        "add and sum beside a device copy, and a launch's time",
        lambda _: bench("array_bandwidth|device_(elementwise|launch)"),
        has_targets=True,
    ),
    "compiles": Stage("hits and compiles beside the bare compiler", compile_benchmarks),
    "caches": Stage(
        "a warm start beside NVRTC's cache and the driver's",
        lambda _: bench("warm_start"),
        ("cuda", "double"),
    ),
    "matmul": Stage(
        "matmul beside cuBLAS, untuned and tuned",
        lambda machine: with_nvidia_libraries(machine, "bin/kjit-bench-cublas"),
        ("cuda",),
    ),
}
