"""Other libraries' GPU memory, on the CUDA driver's double."""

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
