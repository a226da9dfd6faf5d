"""One cache for the whole run, and helpers. scripts/test puts the package on the path."""

import os
import subprocess
import sys
import tempfile
import textwrap

import pytest

_scratch = tempfile.TemporaryDirectory()
for _name in [name for name in os.environ if name.startswith("KJIT_") and "DIR" not in name]:
    del os.environ[_name]
os.environ.update(
    KJIT_CACHE_DIR=f"{_scratch.name}/kjit",
    POCL_CACHE_DIR=f"{_scratch.name}/pocl",
    KJIT_DEVICE="cpu",
)


@pytest.fixture
def python(tmp_path):
    """Runs a script in a new process, and gives its output."""

    def run(script, *arguments, **variables):
        path = tmp_path / "script.py"
        path.write_text(textwrap.dedent(script))
        done = subprocess.run(
            [sys.executable, path, *arguments],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
