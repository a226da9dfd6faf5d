"""These tests use the same machine as those of `kcache run`."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "run"))
from machine import Machine


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
