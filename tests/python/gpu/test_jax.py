"""JAX has no current stream, and its arrays may only be read."""

import kjit
import pytest

jnp = pytest.importorskip("jax.numpy")


def test_a_kernel_reads_an_array_and_jax_reads_its_result(slow_copy, gpu):
    y = kjit.zeros(1, dtype="int32", device=gpu)
    slow_copy().launch(1, 1, jnp.arange(1, dtype="int32") + 7, y)
    assert (jnp.from_dlpack(y) * 2).tolist() == [14]


def test_an_array_stays_on_its_device(gpu):
    shared = kjit.from_dlpack(jnp.arange(4, dtype="float32"))
    assert shared.device == kjit.Device(gpu)
    assert (shared + 1).tolist() == [1, 2, 3, 4]
