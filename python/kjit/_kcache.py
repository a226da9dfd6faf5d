"""The `kcache` command, which is a program inside the package."""

import os
import sys

from . import _core


def main() -> None:
    program = os.path.join(os.path.dirname(_core.__file__), "bin", "kcache")
    os.execv(program, ["kcache", *sys.argv[1:]])
