"""Triton's cache manager. Its callers want paths, so files are still laid out in Triton's folder."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import pkgutil
import platform
import sys
import uuid
from types import FrameType
from typing import Any

import triton
from triton.runtime import cache

from .flight import Flight, is_on_a_real_thread
from .library import Files, Request, replaceable

INTERFACE = {
    "__init__": ["self", "key", "override", "dump"],
    "get_file": ["self", "filename"],
    "put": ["self", "data", "filename", "binary"],
    "get_group": ["self", "filename"],
    "put_group": ["self", "filename", "group"],
}
# With any of these, the user wants to watch or to change a real compile.
DEBUGGING = {
    "always_compile": "TRITON_ALWAYS_COMPILE",
    "override": "TRITON_KERNEL_OVERRIDE",
    "dump_ir": "TRITON_KERNEL_DUMP",
}
TUNING = ".autotune.json"


def is_on(knob: str, variable: str) -> bool:
    if hasattr(triton, "knobs"):
        return bool(getattr(triton.knobs.compilation, knob, False))
    return os.environ.get(variable) == "1"


@functools.cache
def warn_once(reason: str) -> None:
    sys.stderr.write(f"kjit: warning: triton keeps its own cache: {reason}\n")


def target_of(asker: FrameType) -> str:
    """For listing only: Triton's key has the target in it."""
    target: Any = asker.f_locals.get("target")
    backend = getattr(target, "backend", None)
    if backend == "cuda":
        return f"sm_{target.arch}"
    return str(target.arch) if backend == "hip" else "any"


def has_contents(path: str, data: bytes) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read() == data
    return False


def lay_out(path: str, data: bytes) -> None:
    """Replaces no file that is right, since on NFS that would break another node's read of it."""
    if has_contents(path, data):
        return None
    temporary = f"{os.path.dirname(path)}/tmp.{uuid.uuid4().hex}"
    with open(temporary, "wb") as file:
        file.write(data)
    with contextlib.suppress(OSError):
        os.link(temporary, path)
        return os.unlink(temporary)
    if has_contents(path, data):
        return os.unlink(temporary)
    return os.replace(temporary, path)


class CacheManager(cache.FileCacheManager):  # type: ignore[misc]
    """A kernel's files are one entry. So is each launcher module, and each autotuning's result."""

    def __new__(cls, key: str, **purpose: bool) -> Any:
        """Gives another manager where kjit should not serve, which may change at any time."""
        if users_own := os.environ.get("TRITON_CACHE_MANAGER"):
            return pkgutil.resolve_name(users_own)(key, **purpose)
        tritons_own = cache.FileCacheManager(key, **purpose)
        if any(purpose.values()) or any(is_on(*names) for names in DEBUGGING.items()):
            return tritons_own
        if not os.access(tritons_own.cache_dir, os.W_OK):
            warn_once("its cache folder is read-only")
            return tritons_own
        if not is_on_a_real_thread():
            warn_once("the program has replaced Python's threads")
            return tritons_own
        return super().__new__(cls)

    def __init__(self, key: str, **purpose: bool) -> None:
        super().__init__(key, **purpose)
        self._flight: Flight | None = None
        self._awaited_file: str | None = None
        self._files: Files = {}

    def get_group(self, filename: str) -> Any:
        paths = self._obtain(filename, sys._getframe(1))
        if paths and not self.has_file(f"__grp__{filename}"):
            super().put_group(filename, paths)  # Inductor bundles the whole folder.
        return paths

    def get_file(self, filename: str) -> Any:
        if self._flight:
            return super().get_file(filename)
        if filename.endswith(TUNING):  # No rank may wait here: a tuned kernel may need them all.
            timings = replaceable.get(self._request(filename))
            return timings and self._lay_out({filename: timings})[filename]
        self._awaited_file = filename
        return (self._obtain(filename, sys._getframe(1)) or {}).get(filename)

    def put(self, data: object, filename: str, binary: bool = True) -> str:
        self._files[filename] = data if isinstance(data, bytes) else str(data).encode()
        os.makedirs(self.cache_dir, exist_ok=True)
        path = self._lay_out({filename: self._files[filename]})[filename]
        if filename.endswith(TUNING):
            replaceable.put(self._request(filename), self._files[filename])
        elif filename == self._awaited_file:
            self._finish([filename])
        return path

    def put_group(self, filename: str, group: dict[str, str]) -> Any:
        self._finish(list(group))
        return super().put_group(filename, group)

    def _request(self, filename: str, target: str = "any") -> Request:
        key = f"{self.key}/{filename}"
        if filename.endswith(".so"):  # Triton's key says nothing of the C library.
            key += str(platform.libc_ver())
        if is_on("store_binary_only", "TRITON_STORE_BINARY_ONLY"):
            key += " binary only"
        return Request("triton", filename.split(".")[0], key, target)

    def _obtain(self, filename: str, asker: FrameType) -> dict[str, str] | None:
        flight = Flight(self._request(filename, target_of(asker)), asker)
        files = flight.wait()
        if files is None:
            self._flight = flight
            return None
        return self._lay_out(files)

    def _lay_out(self, files: Files) -> dict[str, str]:
        paths = {name: os.path.join(self.cache_dir, os.path.basename(name)) for name in files}
        for name, path in paths.items():
            lay_out(path, files[name])
        return paths

    def _finish(self, names: list[str]) -> None:
        flight, self._flight = self._flight, None
        if flight and all(name in self._files for name in names):
            flight.finish({name: self._files[name] for name in names})


def name_this_process() -> None:
    """Tells `kcache run` not to cache this process's calls of Triton's ptxas a second time."""
    os.environ["_KJIT_TRITON_PROCESS"] = str(os.getpid())


def install() -> None:
    found = {
        name: list(inspect.signature(getattr(cache.FileCacheManager, name)).parameters)
        for name in INTERFACE
    }
    if not triton.__version__.startswith("3.") or found != INTERFACE:
        raise NotImplementedError(f"kjit doesn't know version {triton.__version__}")
    if os.environ.get("TRITON_CACHE_MANAGER"):
        return
    if hasattr(triton, "knobs"):
        triton.knobs.cache.manager_class = triton.knobs.cache.manager_class or CacheManager
    else:  # Before 3.4.
        vars(cache)["__cache_cls"] = CacheManager
    name_this_process()
    os.register_at_fork(after_in_child=name_this_process)
