"""The kernels that every contender is given, and the checks on what it returns."""

import functools
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

KERNELS = Path(__file__).parent / "kernels"
# Each dtype in C++, and in a mangled name.
TYPES = {
    "float32": ("float", "f"),
    "float64": ("double", "d"),
    "int8": ("signed char", "a"),
    "int16": ("short", "s"),
    "int32": ("int", "i"),
    "uint8": ("unsigned char", "h"),
    "uint16": ("unsigned short", "t"),
    "uint32": ("unsigned int", "j"),
}


class WrongResult(Exception):
    pass


@functools.cache
def functions_in(code: bytes, machine: str) -> set[str]:
    """The functions that a cubin or hsaco has code for."""
    elf: Any = ELFFile(io.BytesIO(code))
    if elf["e_machine"] != machine:
        raise WrongResult(f"a binary is for {elf['e_machine']}, not {machine}")
    symbols = elf.get_section_by_name(".symtab").iter_symbols()
    return {s.name for s in symbols if s["st_info"]["type"] == "STT_FUNC" and s["st_size"] > 0}


@dataclass(frozen=True)
class Workload:
    path: Path
    target: str
    arguments: tuple[tuple[str, int], ...] = ()
    include_dirs: tuple[Path, ...] = (KERNELS / "include",)

    @property
    def entry(self) -> str:
        return self.path.stem

    def names(self) -> list[str]:
        return [f"{self.entry}<{TYPES[dtype][0]}, {size}>" for dtype, size in self.arguments]

    def check(self, results: list[Any]) -> None:
        """A launch must have computed 2x + 1, and GPU binaries must define every kernel."""
        if self.target == "cpu":
            if results != [2 * x + 1 for x in range(1024)]:
                raise WrongResult(f"the result starts with {results[:4]}")
            return
        machine = "EM_CUDA" if self.target.startswith("sm_") else "EM_AMDGPU"
        found = {name.split("EEv")[0] for code in results for name in functions_in(code, machine)}
        for dtype, size in self.arguments:
            if f"_Z{len(self.entry)}{self.entry}I{TYPES[dtype][1]}Li{size}" not in found:
                raise WrongResult(f"no binary defines {self.entry} for {dtype} and {size}")


def axpy(count: int, target: str = "sm_90") -> Workload:
    """A small template with one header, over 8 dtypes and as many sizes as make `count`."""
    pairs = [(dtype, size) for dtype in TYPES for size in range(1, -(-count // len(TYPES)) + 1)]
    return Workload(KERNELS / "axpy.cu", target, tuple(pairs[:count]))


CUB = Workload(
    Path(__file__).parents[2] / "tests/kernels/block_reduce.cu", "sm_90", (("float32", 256),), ()
)
LAUNCH = Workload(KERNELS / "axpy.cl", "cpu")
