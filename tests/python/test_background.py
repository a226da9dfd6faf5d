"""Asking for kernels without waiting."""

import asyncio
import concurrent.futures
import runpy
import time
from pathlib import Path

import kjit
import pytest

FILL = kjit.Template("template <int N> __global__ void fill(int* x) { *x = N; }", "fill")


def result_of(kernel):
    x = kjit.zeros(1, dtype=kjit.int32)
    kernel.launch(1, 1, x)
    return x.item()


def test_try_kernel_gives_none_and_then_the_kernel():
    assert FILL.try_kernel(41, device="cpu") is None
    while (kernel := FILL.try_kernel(41, device="cpu")) is None:
        time.sleep(0.01)
    assert result_of(kernel) == 41


def test_concurrent_futures_takes_the_futures():
    futures = [FILL.submit(n) for n in (1, 2, "undeclared")]
    assert concurrent.futures.wait(futures).done == set(futures)
    assert [result_of(future.result()) for future in futures[:2]] == [1, 2]
    with pytest.raises(kjit.CompileError, match="undeclared"):
        futures[2].result()


def test_asyncio_takes_the_futures():
    async def main():
        others = await asyncio.gather(FILL.submit(1), asyncio.wrap_future(FILL.submit(2)))
        return [await FILL.submit(3), *others]

    assert list(map(result_of, asyncio.run(main()))) == [3, 1, 2]


@pytest.mark.parametrize("call", ["try_kernel", "submit"])
def test_exit_does_not_wait_for_a_compile(python, call):
    script = f"""
        import kjit, time
        kjit.Template('''
            template <int L, int I> constexpr long v = v<L - 1, 2 * I> + v<L - 1, 2 * I + 1>;
            template <int I> constexpr long v<0, I> = 1;
            __global__ void k(long* x) {{ *x = v<29, 1>; }}''', "k").{call}()
        while not kjit.stats()["workers_started"]:
            time.sleep(0.01)
        print(kjit.stats()["compiles"])
    """
    assert python(script) == "0\n"


def test_a_launch_has_the_driver_compile_nothing(python, tmp_path):
    script = """
        import kjit
        kernel = kjit.Template("__global__ void k(int* x) { x[threadIdx.x] = 1; }", "k").kernel()
        x = kjit.empty((64,), dtype="int32")
        for block in 32, 64:
            kernel.launch(1, block, x)
        print(sum(x.tolist()))
    """
    assert python(script, POCL_CACHE_DIR=str(tmp_path / "pocl")) == "64\n"
    assert {library.parent.name for library in tmp_path.glob("pocl/**/*.so")} <= {"0-0-0"}


def test_the_example_switches_to_the_exact_shape(capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples/exact_shapes.py", run_name="__main__")
    assert "with the exact one" in capsys.readouterr().out
