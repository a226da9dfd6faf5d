"""These need a card: CuPy has the CUDA runtime linked in, so no double can stand under it."""

import kjit
import pytest

cupy = pytest.importorskip("cupy")


def numbers(*values):
    arrays = [cupy.array([value], dtype="int32") for value in values]
    cupy.cuda.Device().synchronize()
    return arrays


@pytest.mark.parametrize("options", [{"null": True}, {"ptds": True}, {}, {"non_blocking": True}])
def test_a_launch_follows_the_current_stream_and_is_followed_by_it(slow_copy, options):
    kernel = slow_copy()
    x, y = numbers(6, 0)
    with cupy.cuda.Stream(**options) as stream:
        kernel.launch(1, 1, y, y, stream=stream)  # It holds the addition back.
        x += 1
        kernel.launch(1, 1, x, y)
        assert (y * 2).tolist() == [14]


@pytest.mark.parametrize("non_blocking", [False, True])
def test_a_launch_goes_into_a_graph_after_a_warm_up(slow_copy, non_blocking):
    kernel = slow_copy()
    x, y = numbers(0, 0)

    def step():
        cupy.add(y, 1, out=x)
        kernel.launch(1, 1, x, y)

    with cupy.cuda.Stream(non_blocking=non_blocking) as stream:
        step()
        stream.begin_capture()
        step()
        graph = stream.end_capture()
        graph.launch(stream)
        graph.launch(stream)
        assert y.tolist() == [3]


def test_arrays_are_shared_both_ways():
    x = cupy.arange(6, dtype="float32").reshape(2, 3)
    shared = kjit.asarray(x.T)
    assert not shared.device.is_cpu
    assert cupy.from_dlpack(shared).data.ptr == x.data.ptr
    assert cupy.from_dlpack(shared + 1).tolist() == (x.T + 1).tolist()
