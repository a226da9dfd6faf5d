"""AMD and OpenCL have what NVIDIA's headers and the C++ library declare, but for what the manual lists."""

import os
import re
import subprocess
from pathlib import Path

import kjit
import numpy as np
import pytest

MANUAL = Path(__file__).parents[2] / "docs/kernels.md"
HEADERS = """cuda_fp16.h cuda_bf16.h cuComplex.h crt/device_functions.h crt/device_double_functions.h
    crt/math_functions.h crt/sm_70_rt.h crt/sm_80_rt.h device_atomic_functions.h sm_20_atomic_functions.h
    sm_20_intrinsics.h sm_30_intrinsics.h sm_32_atomic_functions.h sm_32_intrinsics.h sm_60_atomic_functions.h
    sm_61_intrinsics.h""".split()
TYPE_WORDS = re.compile(
    r"(const|volatile|signed|unsigned|bool|char|short|int|long|float|double|void|size_t|u?(char|short|int|"
    r"longlong|float|double)[24]|__half2?(_raw)?|__nv_bfloat162?(_raw)?|cu(Float|Double)?Complex)$"
)
MARK = b"is declared:"


def parameter_type(parameter):
    """None for a type that kernels don't have."""
    words = re.findall(r"\w+|\*|&+", parameter.partition("=")[0])
    if len(words) > 1 and words[-1].isidentifier() and not TYPE_WORDS.match(words[-1]):
        words.pop()
    is_known = all(word in "*&&" or TYPE_WORDS.match(word) for word in words)
    return " ".join(words) if is_known and "long double" not in parameter else None


def declared_calls():
    """Pairs of a name, and an expression with `{}` for each argument, with the arguments' types."""
    calls = {}
    for header in HEADERS:
        text = (Path(os.environ["TEST_CUDA_INCLUDE"]) / header).read_text(errors="replace")
        text = re.sub(r"/\*.*?\*/|//[^\n]*|^\s*#[^\n]*", "", text, flags=re.DOTALL | re.MULTILINE)
        for name, parameters in re.findall(
            r"\w[\s*&]+(\w+|operator ?[^\w\s(]+) ?\(([^()]*)\)", text
        ):
            types = tuple(parameter_type(one) for one in parameters.split(","))
            if None in types or types[0] in ("", "void") or name in ("return", "sizeof", "if"):
                continue
            symbol = name.removeprefix("operator").strip()
            if symbol == name:
                expression = f"{name}({', '.join(['{}'] * len(types))})"
            elif symbol in ("++", "--") and len(types) == 2:
                expression, types = "{}" + symbol, types[:1]
            elif symbol == "=":
                continue
            else:
                expression = f"{{}} {symbol} {{}}" if len(types) == 2 else symbol + "{}"
            calls[expression, types] = name
    for small in ("__half", "__nv_bfloat16"):
        others = "bool,char,signed char,unsigned char,short,unsigned short,int,unsigned,long,unsigned long,"
        others += f"long long,unsigned long long,float,double,__half,__nv_bfloat16,{small}_raw"
        for other in others.split(","):
            for to, source in [(small, other), (other, small), (other, f"volatile {small}&")]:
                calls[f"static_cast<{to}>({{}})", (source,)] = f"{source} to {to}"
            for target in (f"{small}&", f"volatile {small}&"):
                calls["{} = {}", (target, other)] = f"{other} to {target}"
    return calls


CALLS = declared_calls()


def source():
    lines = [f"#include <{header}>" for header in HEADERS[:3]]
    lines.append("__device__ unsigned brings_the_implicit_header() { return __vadd2(0, 0); }")
    lines.append("template <class T> __device__ T value();")
    table = [str(byte) for byte in MARK]
    for row, (expression, types) in enumerate(CALLS):
        names = [f"T{i}" for i in range(len(types))]
        call = expression.format(*(f"value<{name}>()" for name in names))
        head = f"template <{', '.join(f'class {name}' for name in names)}> __device__"
        lines.append(
            f"{head} short has{row}(decltype((void)({call}), 0)); {head} char has{row}(...);"
        )
        table.append(f"sizeof(has{row}<{', '.join(types)}>(0))")
    lines.append(f"struct Table {{ char bytes[{len(table)}]; }};")
    lines += ["__device__ constexpr Table make_table() { return {{", ",\n".join(table), "}}; }"]
    lines.append("__device__ Table table = make_table();")
    lines.append("__global__ void read(char* out) { for (char byte : table.bytes) *out++ = byte; }")
    return "\n".join(lines)


def accepted_calls(target):
    template = kjit.Template(source(), "read", options=["-w"])
    if target == "spirv64":  # Its variables are not in its code.
        out = np.zeros(len(MARK) + len(CALLS), np.int8)
        template.kernel(device="cpu").launch(1, 1, out)
        kjit.synchronize()
        code = out.tobytes()
    else:
        code = template.compile(target=target).code
    sizes = code.partition(MARK)[2][: len(CALLS)]
    return {call for call, size in zip(CALLS, sizes, strict=True) if size == 2}


@pytest.fixture(scope="module")
def nvidias():
    return accepted_calls("sm_90")


@pytest.mark.parametrize(("target", "label"), [("gfx90a", "AMD"), ("spirv64", "OpenCL")])
def test_only_what_the_manual_lists_is_missing(target, label, nvidias):
    assert len(nvidias) > 1000
    missing = {CALLS[call] for call in nvidias - accepted_calls(target)}
    section = MANUAL.read_text().partition("### What is missing")[2].partition("\n#")[0]
    rows = [row.split("|") for row in section.splitlines() if row.startswith("|")]
    listed = [name for row in rows if label in row[1] for name in re.findall("`(.+?)`", row[2])]
    patterns = {name: re.compile(name.replace("*", r"\w*") + "$") for name in listed}
    assert {
        name for name in missing if not any(it.match(name) for it in patterns.values())
    } == set()
    declared = {CALLS[call] for call in nvidias}
    for name, pattern in patterns.items():
        assert any(map(pattern.match, missing)) or not any(map(pattern.match, declared)), name


def preprocessed(header, *options):
    command = [os.environ.get("CXX", "c++"), "-std=c++17", "-E", "-xc++", *options, "-"]
    return subprocess.run(
        command, input=f"#include <{header}>", text=True, capture_output=True, check=True
    ).stdout


@pytest.mark.parametrize("target", ["sm_90", "gfx90a", "spirv64"])
def test_the_standard_headers_have_the_host_librarys_names(target):
    maths = set(re.findall(r"^  using ::(\w+);", preprocessed("cmath"), re.MULTILINE))
    maths -= {
        name for name in maths if name.endswith("l") and name[:-1] in maths
    }  # For long double.
    maths &= set(re.findall(r"\b(\w+) \(", preprocessed("math.h")))
    types = re.findall(r"^  using ::(u?int\w+_t);", preprocessed("cstdint"), re.MULTILINE)
    limits = re.findall(
        r"#define ((?:U?INT|SIZE|PTRDIFF|WCHAR|WINT|SIG_)\w*_(?:MIN|MAX|C))\b",
        preprocessed("cstdint", "-dM"),
    )
    assert min(len(maths), len(limits), 3 * len(types)) > 60

    lines = ["#include <cmath>", "#include <cstdint>", "namespace names {"]
    lines += [f"using std::{name};" for name in [*sorted(maths), *types]]
    lines += [f"constexpr auto is_{name} = {name}{'(1)' * name.endswith('_C')};" for name in limits]
    kjit.Template("\n".join([*lines, "}", "__global__ void k() {}"]), "k").compile(target=target)
