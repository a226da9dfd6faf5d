"""A program that is served from the device's binary behaves as one that was built from source."""

import pytest
from machine import DEV

SOURCE = '#include "factor.h"\nkernel void fill(global int* out) { out[get_global_id(0)] = FACTOR * get_global_id(0); }'
DRIVERS = {"system": None, "PoCL 7": DEV / "pocl7", "Intel": DEV / "intel-opencl"}


@pytest.fixture(params=DRIVERS)
def build(machine, request):
    program = machine.cc("opencl.c", "-lOpenCL")
    if prefix := DRIVERS[request.param]:
        if not prefix.exists():
            pytest.skip("it needs micromamba")
        machine.variables["OCL_ICD_VENDORS"] = prefix / "etc/OpenCL/vendors"
        machine.variables["LD_LIBRARY_PATH"] = prefix / "lib"
    return lambda source: [program, source, f"-cl-kernel-arg-info -I {machine.folder}/include"]


def test_queries_and_results_are_the_drivers_and_follow_a_header(machine, build):
    for factor in (3, 5):
        machine.write("include/factor.h", f"#define FACTOR {factor}\n")
        printed = machine.is_served(build(SOURCE)).out
        assert f"values 0 {factor} {2 * factor} {3 * factor}" in printed
        assert "CL_KERNEL_ARG_NAME 0: out" in printed


def test_a_failed_build_has_the_drivers_log(machine, build):
    served = machine.run(build("kernel void fill() { undeclared = 1; }"))
    assert "built -11, state -2" in served.out
    assert "undeclared" in served.out


def test_a_forbidden_build_fails_with_the_reason(machine, build):
    served = machine.forbid(build("kernel void fill() {}"))
    assert "built -11, state -2" in served.out
    assert "KJIT_COMPILE" in served.out
