"""The result type of each maths function and intrinsic, for each mix of argument types, is nvcc's.

One generated source has a table with a byte for each call: its type, or that the call is an error.
"""

import itertools
import os
import re
import shutil
import subprocess

import kjit
import numpy as np
import pytest

INTEGERS = ["bool", "char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "unsigned long",
            "long long", "unsigned long long"]  # fmt: skip
NUMBERS = [*INTEGERS, "float", "double"]
RESULTS = [*NUMBERS, "signed char", "long double", "void", "Other", "Error"]
# For calls with three arguments or more, whose mixes would be too many.
FEW_NUMBERS = ["int", "unsigned", "long long", "float", "double"]


def calls(arguments, names, suffixes=("",)):
    return [f"{name}{suffix}({arguments})" for name in names.split() for suffix in suffixes]


def maths(arguments, names):
    return calls(arguments, names, ["", "f"])


def rounded(arguments, names):
    return calls(arguments, names, ["_rn", "_rz", "_ru", "_rd"])


# A, B, C and D stand for values of any type, and P for a pointer to any.
CALLS = [
    *maths("A", """acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi cyl_bessel_i0 cyl_bessel_i1 erf erfc
        erfcinv erfcx erfinv exp exp10 exp2 expm1 fabs floor ilogb j0 j1 lgamma llrint llround log log10 log1p log2
        logb lrint lround nearbyint normcdf normcdfinv rcbrt rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma
        trunc y0 y1"""),
    *maths("A, B", """atan2 copysign fdim fmax fmin fmod hypot jn ldexp nextafter pow remainder rhypot scalbln scalbn
        yn"""),
    *maths("A, B, C", "fma norm3d rnorm3d"),
    *maths("A, B, C, D", "norm4d rnorm4d"),
    *maths("A, P", "frexp modf norm rnorm"),
    *maths("A, P, P", "sincos sincospi"),
    *maths("A, B, (int*)0", "remquo"),
    *calls("A", "abs labs llabs isfinite isinf isnan signbit"),
    *calls("A, B", "min max umin umax llmin llmax ullmin ullmax fdividef"),
    *calls("A", """__cosf __exp10f __expf __log10f __log2f __logf __saturatef __sinf __tanf __tanhf __frsqrt_rn
        __brev __brevll __clz __clzll __ffs __ffsll __popc __popcll __float_as_int __float_as_uint __int_as_float
        __uint_as_float __double_as_longlong __longlong_as_double __double2hiint __double2loint __int2double_rn
        __uint2double_rn __syncthreads_and __syncthreads_count __syncthreads_or"""),
    *calls("A, B", """__fdividef __powf __hadd __rhadd __uhadd __urhadd __mul24 __umul24 __mulhi __umulhi __mul64hi
        __umul64hi __hiloint2double"""),
    *calls("A, B, C", """__byte_perm __funnelshift_l __funnelshift_lc __funnelshift_r __funnelshift_rc __sad __usad
        __dp4a __fns"""),
    *calls("A, P, P", "__sincosf"),
    *rounded("A", """__frcp __fsqrt __drcp __dsqrt __double2float __float2int __float2uint __float2ll __float2ull
        __double2int __double2uint __double2ll __double2ull __int2float __uint2float __ll2float __ull2float
        __ll2double __ull2double"""),
    *rounded("A, B", "__fadd __fsub __fmul __fdiv __dadd __dsub __dmul __ddiv"),
    *rounded("A, B, C", "__fmaf __fma"),
    *calls("~0u, A", "__all_sync __any_sync __ballot_sync"),
    *calls("~0u, A, B", "__shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync"),
    *calls("P", "__ldg __ldca __ldcg __ldcs"),
    *calls("P, A", "atomicAdd atomicSub atomicExch atomicMin atomicMax atomicInc atomicDec atomicAnd atomicOr atomicXor"),
    *calls("P, A, B", "atomicCAS"),
]  # fmt: skip
PLACEHOLDER = re.compile(r"\b[ABCDP]\b")
MARK = b"result types:"


def placeholders(call):
    return list(dict.fromkeys(PLACEHOLDER.findall(call)))


def mixes(call):
    count = len(placeholders(call))
    return itertools.product(NUMBERS if count < 3 else FEW_NUMBERS, repeat=count)


CASES = [(call, mix) for call in CALLS for mix in mixes(call)]


def source():
    """The size of `Code<T>` is one more than T's place in RESULTS."""
    lines = [
        "#include <math.h>",
        "struct Other; struct Error;",
        "template <class T> __device__ T value();",
    ]
    lines.append(f"template <class T> struct Code {{ char bytes[{RESULTS.index('Other') + 1}]; }};")
    lines += [
        f"template <> struct Code<{name}> {{ char bytes[{i + 1}]; }};"
        for i, name in enumerate(RESULTS)
    ]
    table = [str(byte) for byte in MARK]
    for row, call in enumerate(CALLS):
        parameters = ", ".join(f"class {name}" for name in placeholders(call))
        expression = PLACEHOLDER.sub(lambda it: f"value<{it[0]}{'*' * (it[0] == 'P')}>()", call)
        lines.append(
            f"template <{parameters}> __device__ Code<decltype({expression})> call{row}(int);"
        )
        lines.append(f"template <{parameters}> __device__ Code<Error> call{row}(...);")
        table += [f"sizeof(call{row}<{', '.join(mix)}>(0))" for mix in mixes(call)]
    # The calls stand in a function, because HIP's overloads don't resolve in a variable's initializer.
    lines.append(f"struct Table {{ char bytes[{len(table)}]; }};")
    lines += ["__device__ constexpr Table make_table() { return {{", ",\n".join(table), "}}; }"]
    lines.append("__device__ Table table = make_table();")
    lines.append(
        "__global__ void read_table(char* out) { for (char byte : table.bytes) *out++ = byte; }"
    )
    return "\n".join(lines)


def types_in(code):
    table = code.partition(MARK)[2][: len(CASES)]
    return dict(zip(CASES, (RESULTS[size - 1] for size in table), strict=True))


@pytest.fixture(scope="module")
def nvcc_types(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nvcc")
    (folder / "types.cu").write_text(source())
    nvcc = shutil.which("nvcc") or f"{os.environ['KJIT_DEV_DIR']}/nvcc/nvidia/cu13/bin/nvcc"
    subprocess.run(
        [nvcc, "-std=c++17", "-arch=sm_90", "-w", "-cubin", "types.cu"], cwd=folder, check=True
    )
    return types_in((folder / "types.cubin").read_bytes())


def kjit_types(target):
    template = kjit.Template(source(), "read_table")
    if target != "spirv64":
        return types_in(template.compile(target=target).code)
    table = np.zeros(len(MARK) + len(CASES), np.int8)  # SPIR-V's variables are not in its code.
    template.kernel(device="cpu").launch(1, 1, table)
    kjit.synchronize()
    return types_in(table.tobytes())


def differences(found, expected):
    """A back end may lack a function altogether, and may take a call that nvcc refuses."""
    present = {call for (call, _), result in found.items() if result != "Error"}
    return {
        (call, mix): (result, expected[call, mix])
        for (call, mix), result in found.items()
        if call in present and expected[call, mix] not in (result, "Error")
    }


@pytest.mark.parametrize("target", ["sm_90", "gfx90a", "spirv64"])
def test_results_have_nvccs_types(target, nvcc_types):
    found = kjit_types(target)
    assert sum(result != "Error" for result in found.values()) > len(CASES) / 2

    # NVRTC itself differs from nvcc in these. The other back ends follow it only for `pow`.
    known = {("pow(A, B)", ("float", "int")): ("float", "double")}
    if target == "sm_90":
        for call in calls("A", "isfinite isinf isnan signbit"):
            known |= {(call, (number,)): ("int", "bool") for number in NUMBERS}
    assert differences(found, nvcc_types) == known

    for call, mix in itertools.product(
        calls("A, B", "min max"), itertools.product(INTEGERS, repeat=2)
    ):
        assert found[call, mix] in [*INTEGERS, "Error"], (call, mix)
