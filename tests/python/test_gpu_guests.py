"""Other libraries' GPU memory, on the CUDA driver's double."""

import os

from test_kernels import DOUBLES


def test_the_cuda_interfaces_device_is_found_by_its_address(python):
    script = """
        import kjit
        x = kjit.asarray([1, 2, 3], dtype="uint8", device="cuda1")

        class Interface:
            __cuda_array_interface__ = x[1:].__cuda_array_interface__

        shared = kjit.asarray(Interface())
        print(shared.device.id, shared.tolist())
        kernel = kjit.Template("__global__ void k(unsigned char* p) {}", "k").kernel(device="cuda0")
        try:
            kernel.launch(1, 1, Interface())
        except ValueError as error:
            print(error)
    """
    found, refusal = python(script, LD_LIBRARY_PATH=str(DOUBLES)).splitlines()
    assert found == "cuda1 [2, 3]"
    assert "is on cuda1, not on cuda0" in refusal


def test_a_gpu_array_with_the_buffer_protocol_is_not_taken_for_the_hosts(python):
    script = """
        import kjit
        x = kjit.asarray([1, 2, 3], dtype="uint8", device="cuda1")

        class LikeJax(bytearray):
            __dlpack__, __dlpack_device__ = x.__dlpack__, x.__dlpack_device__

        class Interface(bytearray):
            __cuda_array_interface__ = x.__cuda_array_interface__

        for foreign in LikeJax(3), Interface(3):
            shared = kjit.asarray(foreign)
            assert (shared.device.id, shared.tolist()) == ("cuda1", [1, 2, 3])
    """
    python(script, LD_LIBRARY_PATH=str(DOUBLES))


def test_a_launch_on_cupys_array_goes_to_cupys_current_stream(python):
    """The array is CuPy's own. Its calls into the CUDA runtime, which needs a card, are replaced."""
    script = """
        import ctypes, types
        import cupy, kjit

        memory = kjit.asarray([1, 2, 3], dtype="uint8", device="cuda1")
        current = kjit.Stream("cuda1")
        cupy.cuda.get_current_stream = {1: types.SimpleNamespace(ptr=current.native)}.get

        class Array(cupy.ndarray):
            def __dlpack_device__(self):
                return 2, self.device.id

            def __dlpack__(self, stream):
                return memory.__dlpack__(stream=stream)

        address = memory.__cuda_array_interface__["data"][0]
        x = Array(3, "uint8", cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(address, 3, None, 1), 0))
        assert kjit.asarray(x).tolist() == [1, 2, 3]

        runs = []
        run = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_void_p))(lambda p: runs.append(p[0]))
        ctypes.CDLL("libcuda.so.1").kjit_double_emulate(b"touch", ctypes.c_size_t(8), run)
        touch = kjit.Template("__global__ void touch(unsigned char*) {}").kernel(device="cuda1")
        touch.launch(1, 1, x)
        assert runs == []  # The double runs work only when its stream is waited for.
        current.synchronize()
        assert runs == [address]
    """
    path = os.pathsep.join([os.environ["PYTHONPATH"], f"{os.environ['KJIT_DEV_DIR']}/cupy"])
    python(script, LD_LIBRARY_PATH=str(DOUBLES), PYTHONPATH=path)


def test_a_gpu_kernel_takes_its_target_and_tells_its_needs(python):
    script = """
        import pickle
        import kjit, pytest

        template = kjit.Template('''__global__ void k() {
          __shared__ volatile int staged[100];
          staged[threadIdx.x] = 1;
          asm volatile("wgmma.fence.sync.aligned;");
        }''', "k")
        kernel = pickle.loads(pickle.dumps(template.kernel(device="cuda", target="sm_90a")))
        assert kernel.binary.target == "sm_90a"
        assert kernel.registers > 0 and kernel.shared_bytes >= 400
        with pytest.raises(ValueError, match="sm_100a can't run on cuda0, which is sm_90"):
            template.kernel(device="cuda", target="sm_100a")

        most = kernel.occupancy(128) * kernel.device.compute_units
        kernel.launch(most, 128, cooperative=True)
        with pytest.raises(kjit.DeviceError, match="must fit on the device at once"):
            kernel.launch(most + 1, 128, cooperative=True)
        kernel.launch((4, 2), 128, cluster=(2, 2), dependent=True)
        with pytest.raises(ValueError, match="not a whole number of clusters"):
            kernel.launch(3, 128, cluster=2)
    """
    python(script, LD_LIBRARY_PATH=str(DOUBLES))
