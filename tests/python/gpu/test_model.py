"""A language model, graphs and the sort on the card, the last beside CuPy."""

import os
import sys
import time
from itertools import islice
from pathlib import Path

import kjit
import numpy as np
import pytest

sys.path.append(str(Path(__file__).parents[3] / "examples/gpt2"))
import model
import reference
import weights

needs_a_card = pytest.mark.skipif(os.environ["TESTED_DEVICE"] == "cpu", reason="it needs a card")


def seconds(work, wait):
    work(), wait()
    start = time.perf_counter()
    for _ in range(10):
        work()
    wait()
    return (time.perf_counter() - start) / 10


@pytest.fixture(scope="module")
def networks():
    random = weights.random()
    return model.Model(random), reference.Model(random)


def test_the_network_gives_numpys_logits_and_tokens(networks):
    ours, theirs = networks
    prompt = np.arange(281)
    np.testing.assert_allclose(
        ours.logits(kjit.asarray(prompt), 0), theirs.logits(prompt, 0), atol=1e-5
    )
    assert list(islice(ours.generate(prompt), 8)) == list(islice(theirs.generate(prompt), 8))


@needs_a_card
def test_a_step_replays_from_a_graph_with_new_input(networks):
    cupy, ours = pytest.importorskip("cupy"), networks[0]
    token = kjit.asarray([5])
    expected = ours.logits(kjit.asarray([7]), 0).numpy()
    captured = cupy.cuda.Stream(non_blocking=True)
    with kjit.Stream(adopt=captured):
        captured.begin_capture()
        logits = ours.logits(token, 0)
        graph = captured.end_capture()
        kjit.Device().release_idle_memory()
        token[0] = 7
        graph.launch(captured)
        np.testing.assert_array_equal(logits.numpy(), expected)
        eager = seconds(lambda: ours.logits(token, 0), captured.synchronize)
        replayed = seconds(lambda: graph.launch(captured), captured.synchronize)
    print(f"\nan eager step's time over its graph's {eager / replayed:.2f}   >= 1")


@needs_a_card
def test_the_sort_agrees_with_cupys():
    cupy = pytest.importorskip("cupy")
    x = kjit.random_normal(1 << 24, seed=1, dtype=kjit.float32)
    theirs = cupy.from_dlpack(x)
    assert bool((cupy.from_dlpack(kjit.sort(x)) == cupy.sort(theirs)).all())
