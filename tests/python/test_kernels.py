"""Templates, launches, other libraries' memory, the cache and the tuner."""

import ctypes
import gc
import os
import pickle
import weakref
from pathlib import Path

import kjit
import numpy as np
import pytest

AXPY = """
template <class T, int N>
__global__ void axpy(T a, const T* x, T* y, long n) {
  const long i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i] * T(N);
}"""
SPIN = """
__global__ void spin(volatile int* flag, int* out) {
  while (*flag == 0) {}
  *out = 7;
}"""
DOUBLES = Path(kjit._core.__file__).parents[2] / "lib/doubles"


@pytest.fixture(scope="module")
def axpy():
    return kjit.Template(AXPY, "axpy").kernel(kjit.float32, 1, device="cpu")


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("offset", [4, 16, 64])
@pytest.mark.parametrize("wrap", [lambda a: a, OnlyDLPack, memoryview, kjit.from_dlpack])
def test_foreign_memory_is_used_in_place_at_any_offset(axpy, offset, wrap):
    memory = np.zeros(400, "float32")
    first = (-memory.ctypes.data % 128 + offset) // 4
    y = memory[first : first + 100]
    axpy.launch(2, 64, 2.0, kjit.ones(100, dtype="float32"), wrap(y), 100)
    kjit.synchronize()
    assert memory.sum() == y.sum() == 200


def test_memory_out_of_the_devices_reach_is_copied_there_and_back(python):
    script = f"""
        import kjit, numpy as np
        y = np.ones(4, "float32")
        axpy = kjit.Template({AXPY!r}, "axpy").kernel("float32", 1)
        axpy.launch(1, 64, 2.0, y, y, 4)
        try:
            axpy.launch(1, 64, 2.0, y[1:], y, 3)
        except ValueError as error:
            assert "overlap" in str(error)
        print(y.tolist(), (kjit.asarray(y)[1:] * 2).tolist())
    """
    assert python(script, KJIT_OPENCL_DISABLE="svm") == "[3.0, 3.0, 3.0, 3.0] [6.0, 6.0, 6.0]\n"


def test_memory_lives_until_the_launch_ends():
    flag, out = np.zeros(1, "int32"), np.zeros(1, "int32")
    watched = weakref.ref(out)
    kjit.Template(SPIN, "spin").kernel().launch(1, 1, flag, out)
    del out
    gc.collect()
    was_alive = watched() is not None
    flag[0] = 1
    kjit.synchronize()
    assert was_alive
    assert watched() is None


def test_wrong_arguments_are_refused_by_name(axpy):
    good = np.ones(8, "float32")
    frozen = np.broadcast_to(good, 8)
    for arguments, message in [
        ((2.0, good, np.ones(8), 8), r"argument 3 must be float32\*, and is a buffer of float64"),
        ((2.0, frozen, frozen, 8), "argument 3 .* read-only"),
        ((2.0, good[::2], good, 4), "argument 2 .* not contiguous"),
        ((2.0, good, kjit.asarray(good)[::-1], 4), "argument 3 .* not contiguous"),
        ((2.0, [1.0], good, 1), "for 'x', argument 2 .* list"),
        (("2", good, good, 1), "argument 1 must be float32, and is a str"),
        ((2.0, good, good, 1.5), "argument 4 must be int64, and is a float"),
        ((2.0, good, good, 1 << 63), "argument 4 .* out of its range"),
        ((2.0, good, good), "takes 4 arguments"),
    ]:
        with pytest.raises(kjit.InvalidArgument, match=f"launch axpy.*{message}"):
            axpy.launch(1, 64, *arguments)
    with pytest.raises(kjit.InvalidArgument, match="grid must be one to three integers"):
        axpy.launch(1.5, 64, 2.0, good, good, 8)
    assert (good == 1).all()


def test_every_kind_of_argument_arrives():
    class Pair(ctypes.Structure):
        _fields_ = (("a", ctypes.c_int), ("b", ctypes.c_double))

    source = """
    #include <complex>
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    struct Pair { int a; double b; };
    template <class Shape> __global__ void k(double* out, Pair p, __half h, __nv_bfloat16 b,
                                             std::complex<float> z, bool flag, int* none) {
      extern __shared__ double shared[];
      shared[0] = p.a + p.b;
      const double all[] = {shared[0], float(h), float(b), z.imag(), double(flag && !none),
                            double(Shape::size()), SCALE};
      for (int i = 0; i < 7; ++i) out[i] = all[i];
    }"""
    out = kjit.empty(7)
    kernel = kjit.Template(source, "k").kernel((2, 3), defines={"SCALE": 0.25}, options=["-DX"])
    kernel.launch((1, 1), [1], out, Pair(1, 0.5), 2.5, -3, 4j, np.True_, None, shared=8)
    assert out.tolist() == [1.5, 2.5, -3, 4, 1, 6, 0.25]


def test_arrays_are_shared_with_numpy_both_ways():
    ours = kjit.arange(6.0)
    theirs = np.from_dlpack(ours[::-2])
    theirs[0] = -1
    assert ours.tolist() == [0, 1, 2, 3, 4, -1]
    del ours
    kjit.zeros(6)
    assert theirs.tolist() == [-1, 3, 1]
    assert not np.from_dlpack(kjit.broadcast_to(kjit.zeros(1), 3)).flags.writeable

    copied, shared = kjit.asarray(theirs), kjit.asarray(theirs, copy=False)
    theirs[1] = 9
    assert (copied.tolist(), shared.tolist()) == ([-1, 3, 1], [-1, 9, 1])
    with pytest.raises(ValueError, match="copy=False"):
        kjit.asarray(theirs, dtype="int8", copy=False)


def test_streams_order_work_on_shared_arrays(axpy):
    x = kjit.ones(1 << 20, dtype="float32")
    first, second = kjit.Stream(), kjit.Stream()
    start = first.record()
    with first:
        assert x.device.stream.native == first.native
        y = x + x
    axpy.launch(1 << 14, 64, 1.0, x, y, y.size, stream=second.native)
    assert (y.numpy() == 3).all()
    assert second.record().since(start) > 0


def test_gpu_memory_follows_dlpacks_and_the_cuda_interfaces_stream_rules(python):
    """The double does a stream's work only when something waits for it."""
    script = """
        import ctypes, kjit
        cuda = ctypes.CDLL("libcuda.so.1")
        x = kjit.asarray([1, 2, 3], dtype="uint8", device="cuda1")
        side = kjit.Stream("cuda1")

        def fill(address, value):
            context = ctypes.c_void_p()
            cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 1)
            cuda.cuCtxPushCurrent_v2(context)
            arguments = ctypes.c_void_p(address), value, ctypes.c_size_t(1), ctypes.c_void_p(side.native)
            assert cuda.cuMemsetD8Async(*arguments) == 0
            cuda.cuCtxPopCurrent_v2(ctypes.byref(context))

        class Producer:
            streams = []
            __dlpack_device__ = staticmethod(x.__dlpack_device__)
            def __dlpack__(self, *, stream, max_version):
                self.streams.append(stream)
                return x.__dlpack__(stream=stream, max_version=max_version)

        with side:
            fill(x.__cuda_array_interface__["data"][0], 7)
            kjit.from_dlpack(Producer())
        shared = kjit.from_dlpack(Producer())
        print(shared.device.id, shared.tolist(), Producer.streams == [side.native, 1])

        class Interface:
            __cuda_array_interface__ = x[1:].__cuda_array_interface__ | {"stream": side.native}
        fill(Interface.__cuda_array_interface__["data"][0], 8)
        print(kjit.asarray(Interface(), device="cuda1").tolist())

        source = "__global__ void k(unsigned char* p) {}"
        kjit.Template(source, "k").kernel(device="cuda1").launch(1, 1, Interface())
        try:
            kjit.Template(source, "k").kernel(device="cuda0").launch(1, 1, Producer())
        except ValueError as error:
            print(error)
    """
    lines = python(script, LD_LIBRARY_PATH=str(DOUBLES)).splitlines()
    assert lines[:2] == ["cuda1 [7, 2, 3] True", "[8, 3]"]
    assert "is on cuda1, not on cuda0" in lines[2]


@pytest.mark.parametrize(
    "call",
    [
        "slow.kernel()",
        "kjit.prewarm(slow, [()], targets=['spirv64'])",
        "kjit.ElementwiseKernel('int* x', 'x[i] = f(60)', preamble=SLOW)(out)",
        "spin.launch(1, 1, flag, out), kjit.synchronize()",
        "spin.launch(1, 1, flag, out), out.tolist()",
        "spin.launch(1, 1, flag, out), kjit.from_dlpack(flag).size, kjit.asarray(flag)",
    ],
)
def test_waits_release_the_gil_and_answer_ctrl_c(python, call):
    script = f"""
        import os, signal, threading, kjit, numpy as np
        SLOW = '''template <int N, long M> struct T {{ enum {{ v = T<N - 1, 2 * M>::v | T<N - 1, 2 * M + 1>::v }}; }};
          template <long M> struct T<0, M> {{ enum {{ v = 1 }}; }};
          #define f(n) T<n, 0>::v
        '''
        slow = kjit.Template(SLOW + "__global__ void k(int* x) {{ *x = f(60); }}", "k")
        spin = kjit.Template({SPIN!r}, "spin").kernel()
        flag, out = np.zeros(1, "int32"), kjit.asarray([0], dtype="int32")
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {call}
        except KeyboardInterrupt:
            flag[0] = 1
            print("interrupted", kjit.Template({AXPY!r}, "axpy").kernel("float32", 1).max_threads > 0)
    """
    assert python(script) == "interrupted True\n"


def test_templates_and_kernels_work_under_multiprocessing(python, tmp_path):
    (tmp_path / "step.h").write_text("#define STEP 5")
    (tmp_path / "k.cu").write_text('#include "step.h"\n__global__ void k(long* x) { *x += STEP; }')
    script = """
        import multiprocessing, sys, kjit

        def compile_in_child(template):
            return template.compile(target="spirv64").key

        def launch_in_child(kernel, x):
            kernel.launch(1, 1, x)
            return x, kjit.stats()["compiles"]

        def launch_after_fork(kernel):
            try:
                kernel.launch(1, 1, None)
            except kjit.DeviceError as error:
                return "spawn" in str(error)

        if __name__ == "__main__":
            template = kjit.Template.from_file(sys.argv[1], "k")
            key = template.compile(target="spirv64").key
            with multiprocessing.get_context("fork").Pool(2) as pool:
                print(pool.map(compile_in_child, [template] * 2) == [key] * 2)
            kernel = template.kernel()
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                x, compiles = pool.apply(launch_in_child, (kernel, kjit.asarray([1])))
            with multiprocessing.get_context("fork").Pool(1) as pool:
                print(x.tolist(), compiles, pool.apply(launch_after_fork, (kernel,)))
    """
    assert python(script, tmp_path / "k.cu") == "True\n[6] 0 True\n"

    template = kjit.Template.from_file(tmp_path / "k.cu", "k")
    (tmp_path / "k.cu").write_text("edited")
    assert pickle.loads(pickle.dumps(template)).compile(target="spirv64").code


def test_the_cache_is_prewarmed_listed_exported_and_purged(tmp_path):
    template = kjit.Template(AXPY.replace("axpy", "warm"), "warm")
    variants = [(np.float32, 1), (kjit.float64, np.int8(2))]
    assert kjit.prewarm(template, variants, targets=["sm_90"]) == {"compiled": 2, "cached": 0}
    assert kjit.prewarm(template, variants, targets=["sm_90"]) == {"compiled": 0, "cached": 2}
    cache = kjit.Cache()
    assert cache.path.startswith(os.environ["KJIT_CACHE_DIR"])
    assert {e["specialization"] for e in cache.entries(entry="warm")} == {"float32,1", "float64,2"}
    assert cache.export_bundle(tmp_path / "all.kjit")["entries"] == cache.usage()["entries"]
    assert cache.purge(entry="warm")["entries"] == 2
    assert cache.import_bundle(tmp_path / "all.kjit")["entries"] == 2
    assert kjit.Cache(tmp_path / "all.kjit").verify() == []
    with pytest.raises(kjit.CompileError, match="oops"):
        kjit.Template("__global__ void k() { oops; }", "k").kernel()


def test_the_tuner_ranks_skips_and_remembers():
    template = kjit.Template(AXPY, "axpy")
    x, y = kjit.ones(256, dtype="float32"), kjit.zeros(256, dtype="float32")
    seen = []

    def tune():
        return kjit.tune(
            template,
            {"N": [1, 2], "BLOCK": [64, 1 << 20]},
            lambda kernel, v: kernel.launch(4, v["BLOCK"], 1.0, x, y, 256),
            problem=kjit.problem_key("python", [200]),
            outputs=[y],
            expected=[x],
            arguments=lambda v: (kjit.float32, v["N"]),
            allows=lambda v: v["N"] == 1 or v["BLOCK"] == 64,
            progress=lambda trial, done, total: seen.append(total),
        )

    tuning = tune()
    assert sorted(trial.outcome for trial in tuning.ranking) == ["timed", "unlaunchable", "wrong"]
    assert tuning.best == kjit.tuned(template, "python 256") == {"N": 1, "BLOCK": 64}
    assert (tuning.new_trials, tune().new_trials, seen) == (3, 0, [3, 3, 3])
    assert not y.numpy().any()

    a = kjit.asarray(np.eye(40))
    assert (
        kjit.autotune(trials=2, progress=lambda *_: seen.append(0))(kjit.matmul)(a, a).numpy()
        == np.eye(40)
    ).all()
    assert seen == [3, 3, 3, 0, 0]


def test_importing_loads_no_numpy_and_everything_public_has_a_docstring(python):
    assert python("import sys, kjit; print('numpy' in sys.modules)") == "False\n"
    public = [getattr(kjit, name) for name in dir(kjit) if not name.startswith("_")]
    functions = [each for each in public if callable(each)]
    assert len(functions) > 140
    assert [
        each for each in functions if len((each.__doc__ or "").rpartition("\n\n")[2]) < 10
    ] == []


@pytest.mark.parametrize(
    "value", [np.float64(0.5), np.float32(0.1), np.float16(2), np.True_, np.uint8(3), np.array(4)]
)
def test_a_numpy_scalar_specializes_as_its_python_number(value):
    def key(value):
        argument = 0 if isinstance(value, float | np.floating) else value
        template = kjit.Template("template <auto A> __global__ void k(double* x) { *x = V; }", "k")
        return template.compile(argument, target="sm_90", defines={"V": value}).key

    assert key(value) == key(value.item())


def test_a_modules_kernel_refuses_to_be_pickled():
    kernel = kjit.Template("__global__ void k() {}").module().kernel("k")
    with pytest.raises(TypeError, match="build the module in each process"):
        pickle.dumps(kernel)


def test_a_modules_variable_is_ordered_with_its_kernels():
    module = kjit.Template("__device__ int total; __global__ void bump() { ++total; }").module()
    total, bump = module.variable("total", kjit.int32), module.kernel("bump")

    @kjit.fuse
    def read_and_bump():
        before = total + 0
        bump.launch(1, 1, stream=kjit.Stream())
        return before

    assert (read_and_bump().tolist(), total.tolist()) == ([0], [1])


def test_a_signal_handler_is_refused_the_arrays_of_the_fused_function_it_interrupts(
    python, tmp_path
):
    script = """
        import signal
        import kjit, pytest

        x = kjit.ones(4)
        x.numpy()

        def overwrite(*_):
            x[...] = 2

        @kjit.fuse
        def mixed(x):
            result = kjit.sin(x) * kjit.exp(x) + kjit.cos(x) / kjit.tanh(x)
            signal.setitimer(signal.ITIMER_REAL, 0.02)  # The compile follows, and takes longer.
            return result

        signal.signal(signal.SIGALRM, overwrite)
        with pytest.raises(kjit.InvalidArgument, match="signal handler"):
            mixed(x)
    """
    python(script, KJIT_CACHE_DIR=str(tmp_path / "cache"))
