"""Inductor's remote caches: its graphs, AOTAutograd's, and its autotuning results."""

from __future__ import annotations

import time

import torch
import torch._functorch.config
from torch._inductor import config, remote_cache

from . import library
from .library import Request

SWITCHES = [
    (config, "fx_graph_remote_cache"),
    (config, "autotune_remote_cache"),
    (torch._functorch.config, "enable_remote_autograd_cache"),
]
missed_at: dict[str, float] = {}


def request_for(key: str) -> Request:
    """A key is `pt2:CACHE::HASH:cVERSION`. A graph for the CPU may assume this one's vectors."""
    name = key.partition("::")[0].removeprefix("pt2:")
    name = name if name.startswith(("fx-graph", "autograd")) else "autotune"
    return Request("inductor", name, f"{key} {torch.backends.cpu.get_cpu_capability()}")


class Backend(remote_cache.RemoteCacheBackend):  # type: ignore[misc]
    def _get(self, key: str) -> bytes | None:
        data = library.get(request_for(key))
        if data is None:
            missed_at[key] = time.monotonic()
        return data

    def _put(self, key: str, data: bytes) -> None:
        now = time.monotonic()
        library.put(request_for(key), data, now - missed_at.pop(key, now))


def install() -> None:
    if not hasattr(remote_cache.RedisRemoteCache, "backend_override_cls"):
        raise NotImplementedError(f"kjit doesn't know version {torch.__version__}")
    choices = [getattr(settings, name) for settings, name in SWITCHES]
    if any(choices):  # The user has a Redis for these.
        return
    remote_cache.RedisRemoteCache.backend_override_cls = Backend
    for settings, name in SWITCHES:
        if getattr(settings, name) is None:
            setattr(settings, name, True)
