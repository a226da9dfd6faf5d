"""Each test gets a folder with its own home and cache, and runs unchanged programs in it."""

import pytest

pytest.register_assert_rewrite("machine")
from machine import Machine  # noqa: E402


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
