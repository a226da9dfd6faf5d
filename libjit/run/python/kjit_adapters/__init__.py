"""Sends Triton's and Inductor's caches through kjit, once they are imported.

Every Python under `kcache run` imports this file, so it imports nothing itself.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ADAPTERS = {"triton": "triton_cache", "torch._inductor.remote_cache": "inductor_cache"}


def adapt(name: str) -> None:
    """After a failure, the framework goes on with its own cache."""
    try:
        __import__(f"{__name__}.{ADAPTERS[name]}", fromlist=["install"]).install()
    except Exception as error:
        sys.stderr.write(f"kjit: warning: {name} keeps its own cache: {error}\n")


class ImportWatcher:
    """Leaves finding a module to the other finders, and adapts it as soon as it has run."""

    def __init__(self) -> None:
        self.awaited = set(ADAPTERS) - set(sys.modules)

    def find_spec(self, name: str, path: "Any", target: "Any" = None) -> "Any":
        if name not in self.awaited:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        others = [each for each in later if hasattr(each, "find_spec")]
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_adapt(module: "Any") -> None:
            execute(module)
            if module.__name__ == name and name in self.awaited:
                self.awaited.remove(name)
                adapt(name)

        spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec


def install() -> None:
    if any(isinstance(finder, ImportWatcher) for finder in sys.meta_path):
        return
    watcher = ImportWatcher()
    sys.meta_path.insert(0, watcher)
    for name in ADAPTERS:
        if name not in watcher.awaited:
            adapt(name)
