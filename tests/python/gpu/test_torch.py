"""PyTorch only copies here, since its own kernels don't run on the double."""

import contextlib

import kjit
import pytest

torch = pytest.importorskip("torch")


def numbers(*values, device="cuda"):
    return [torch.tensor([value], dtype=torch.int32).to(device) for value in values]


@pytest.mark.parametrize("kjit_stream", [contextlib.nullcontext, kjit.Stream])
@pytest.mark.parametrize("torch_stream", [torch.cuda.default_stream, torch.cuda.Stream])
def test_a_launch_follows_the_current_stream_and_is_followed_by_it(
    slow_copy, gpu, torch_stream, kjit_stream
):
    kernel, stream = slow_copy(), torch_stream()
    seven, x, y, z = numbers(7, 0, 0, 0)
    with torch.cuda.stream(stream):
        kernel.launch(1, 1, z, z, stream=stream)  # It holds the copy back.
        x.copy_(seven)
        with kjit_stream(gpu):
            kernel.launch(1, 1, x, y)
        z.copy_(y)
        assert z.tolist() == [7]


@pytest.mark.parametrize("kjit_stream", [contextlib.nullcontext, kjit.Stream])
def test_a_launch_goes_into_a_graph_after_a_warm_up(slow_copy, gpu, kjit_stream):
    kernel, stream, graph = slow_copy(), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    given, x, y, z = numbers(1, 0, 0, 0)
    scope = kjit_stream(gpu)

    def step():
        x.copy_(given)
        with scope:
            kernel.launch(1, 1, x, y)
        z.copy_(y)

    with torch.cuda.stream(stream):
        step()
    with torch.cuda.graph(graph, stream=stream):
        step()
    for value in 5, 6:
        given.copy_(torch.tensor([value], dtype=torch.int32))
        assert z.tolist() != [value]
        graph.replay()
        assert z.tolist() == [value]


def test_a_tensor_may_be_on_any_gpu(slow_copy):
    last = torch.cuda.device_count() - 1
    x, y = numbers(3, 0, device=f"cuda:{last}")
    stream = torch.cuda.Stream(last)
    with torch.cuda.stream(stream), torch.cuda.device(0):
        slow_copy(last).launch(1, 1, x, y)
        assert torch.cuda.current_device() == 0
        assert y.tolist() == [3]
        assert kjit.asarray(x).tolist() == [3]


def test_kjits_arrays_join_a_launch_on_pytorchs_stream(slow_copy, gpu):
    kernel = slow_copy()
    seven, x, result = (kjit.asarray([value], dtype="int32", device=gpu) for value in (7, 0, 0))
    (y,) = numbers(0)
    kernel.launch(1, 1, seven, x)
    with torch.cuda.stream(torch.cuda.Stream()):
        kernel.launch(1, 1, x, y)
        kernel.launch(1, 1, y, result)
    assert result.tolist() == [7]


def test_arrays_are_shared_both_ways_and_in_order(slow_copy):
    seven, x = numbers(7, 0)
    with torch.cuda.stream(torch.cuda.Stream()):
        slow_copy().launch(1, 1, seven, x)
        shared = kjit.from_dlpack(x)
    assert shared.tolist() == [7]
    assert torch.from_dlpack(shared).data_ptr() == x.data_ptr()


def test_a_launch_on_a_tensor_is_ordered_with_kjits_view_of_it(slow_copy):
    kernel = slow_copy()
    seven, eight, x, y = numbers(7, 8, 0, 0)
    view, given = kjit.from_dlpack(x), kjit.from_dlpack(eight)
    with torch.cuda.stream(torch.cuda.Stream()):
        kernel.launch(1, 1, seven, x)
        assert view.tolist() == [7]
        kernel.launch(1, 1, given, view)
        kernel.launch(1, 1, x, y)
        assert y.tolist() == [8]
