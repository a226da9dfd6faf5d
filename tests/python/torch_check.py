"""Needs PyTorch, so only scripts/test-torch runs it."""

import re
from pathlib import Path

import kjit
import pytest
import torch


def test_the_example_passes_gradcheck_and_trains(python):
    output = python((Path(__file__).parents[2] / "examples/torch_operator.py").read_text())
    first, last = map(float, re.findall(r"\d+\.\d+", output))
    assert "gradcheck: True" in output
    assert last < first / 20


@pytest.mark.parametrize("offset", [4, 16, 64])
def test_tensors_are_shared_at_any_offset(offset):
    memory = torch.zeros(100, dtype=torch.bfloat16)
    source = "template <class T> __global__ void k(T* x) { x[threadIdx.x] = T(1.5F); }"
    kjit.Template(source, "k").kernel(memory.dtype).launch(1, 8, memory[offset // 2 :])
    kjit.synchronize()
    assert memory.nonzero().flatten().tolist() == list(range(offset // 2, offset // 2 + 8))
    assert torch.from_dlpack(kjit.from_dlpack(memory)).data_ptr() == memory.data_ptr()
