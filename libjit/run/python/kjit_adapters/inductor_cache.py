"""Inductor's remote caches: its graphs, AOTAutograd's, and its autotuning results."""

from __future__ import annotations

import torch
import torch._functorch.config
from torch._inductor import config, remote_cache

from .library import Request, replaceable

# The switches of each cache's remote and local form.
SWITCHES = [
    (config, "fx_graph_remote_cache", "fx_graph_cache"),
    (config, "autotune_remote_cache", "autotune_local_cache"),
    (torch._functorch.config, "enable_remote_autograd_cache", "enable_autograd_cache"),
]


def request_for(key: str) -> Request:
    """A key is `pt2:CACHE::HASH:cVERSION`. A graph for the CPU may assume this one's vectors."""
    name = key.partition("::")[0].removeprefix("pt2:")
    name = name if name.startswith(("fx-graph", "autograd")) else "autotune"
    return Request("inductor", name, f"{key} {torch.backends.cpu.get_cpu_capability()}")


class Backend(remote_cache.RemoteCacheBackend):  # type: ignore[misc]
    def _get(self, key: str) -> bytes | None:
        return replaceable.get(request_for(key))

    def _put(self, key: str, data: bytes) -> None:
        replaceable.put(request_for(key), data)


def install() -> None:
    if not hasattr(remote_cache.RedisRemoteCache, "backend_override_cls"):
        raise NotImplementedError(f"kjit doesn't know version {torch.__version__}")
    if any(getattr(settings, remote) for settings, remote, _ in SWITCHES):
        return  # The user has a Redis for these.
    remote_cache.RedisRemoteCache.backend_override_cls = Backend
    for settings, remote, local in SWITCHES:
        if getattr(settings, remote) is None and getattr(settings, local):
            setattr(settings, remote, True)
