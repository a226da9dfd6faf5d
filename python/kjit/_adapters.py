"""What `kcache run` does for Triton and Inductor, as one call."""

import importlib
import os
import sys

from ._installation import install_prefix

__all__ = ["cache_triton"]


def cache_triton() -> None:
    """Sends Triton's and `torch.compile`'s caches through kjit, here and in later child processes.

    They follow the environment's settings, and not those of `configure`.
    """
    beside = os.path.join(install_prefix(), "libexec", "kjit")
    folder = os.path.abspath(os.path.join(os.environ.get("KJIT_WORKER_DIR") or beside, "python"))
    if folder not in sys.path:
        sys.path.insert(0, folder)
        inherited = filter(None, [os.environ.get("PYTHONPATH")])
        os.environ["PYTHONPATH"] = os.pathsep.join([folder, *inherited])
    importlib.import_module("kjit_adapters").install()
