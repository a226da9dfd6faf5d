"""Each test gets a folder with its own home and cache, and runs unchanged programs in it."""

import os

import pytest

pytest.register_assert_rewrite("machine")
from machine import Machine  # noqa: E402

for _name in [name for name in os.environ if name.startswith("KJIT_")]:
    del os.environ[_name]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
