"""The calls of libkjit-run.so. A fault of kjit's is a miss there, with one warning."""

from __future__ import annotations

import ctypes
import os
import time
from collections.abc import Callable
from ctypes import c_bool, c_char_p, c_int64, c_size_t, c_void_p

Files = dict[str, bytes]

_FOUND, _NOT_FOUND, _FORBIDDEN = range(3)
_Build = ctypes.CFUNCTYPE(c_bool, c_void_p)
_Give = ctypes.CFUNCTYPE(None, c_char_p, c_void_p, c_size_t)
_library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "../../libkjit-run.so"))


class CompileForbidden(RuntimeError):
    """A miss under `KJIT_COMPILE=forbid`."""


class Request(ctypes.Structure):
    _fields_ = tuple((name, c_char_p) for name in ("tool", "name", "key", "target"))

    def __init__(self, tool: str, name: str, key: str, target: str = "any") -> None:
        super().__init__(*map(os.fsencode, (tool, name, key, target)))


def _receive(function: Callable[..., int], *arguments: object) -> Files | None:
    files: Files = {}

    def take(name: bytes, address: int, size: int) -> None:
        files[os.fsdecode(name)] = ctypes.string_at(address, size)

    status = function(*arguments, _Give(take))
    if status == _FORBIDDEN:
        raise CompileForbidden(files[""].decode(errors="replace"))
    return files if status == _FOUND else None


def cached(request: Request, build: Callable[[], Files | None]) -> Files | None:
    """Calls `build` if this process is the one to compile. That gives None for a failure."""

    def add_outputs(outputs: int) -> bool:
        files = build()
        for name, data in (files or {}).items():
            _library.kjit_run_add_output(
                c_void_p(outputs), os.fsencode(name), data, c_size_t(len(data))
            )
        return files is not None

    return _receive(_library.kjit_run_cached, ctypes.byref(request), _Build(add_outputs))


class Replaceable:
    """Values that are got and later put, with no lock between."""

    def __init__(self) -> None:
        self._missed_at: dict[bytes, float] = {}
        self._charged = 0.0

    def get(self, request: Request) -> bytes | None:
        data = (_receive(_library.kjit_run_get, ctypes.byref(request)) or {}).get("")
        if data is None:
            self._missed_at[request.key] = self._now()
        return data

    def put(self, request: Request, data: bytes) -> None:
        now = self._now()
        seconds = max(now - self._missed_at.pop(request.key, now), 0)
        self._charged += seconds
        _library.kjit_run_put(
            ctypes.byref(request), data, c_size_t(len(data)), c_int64(int(seconds * 1e6))
        )

    def _now(self) -> float:
        """Leaves out the time that entries have been charged, since one build may hold another."""
        return time.monotonic() - self._charged


replaceable = Replaceable()
