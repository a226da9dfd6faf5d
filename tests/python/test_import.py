"""The package's Python half is imported at its first use."""

import subprocess
import sys

import pytest


def run(program: str) -> None:
    subprocess.run([sys.executable, "-S", "-c", f"import sys, kjit\n{program}"], check=True)


def test_a_template_needs_none_of_it() -> None:
    run("""
template = kjit.Template("template <class T> __global__ void k(T*) {}", "k")
template.compile(kjit.float32, target="spirv64")
assert not {"typing", "kjit._namespace"} & sys.modules.keys()
""")


@pytest.mark.parametrize(
    "use",
    [
        "assert kjit.pi > 3",
        "assert 'zeros' in dir(kjit)",
        "from kjit import zeros",
        "from kjit import *; zeros, Template, float32",
        "assert not hasattr(kjit, 'no_such_name')",
    ],
)
def test_any_way_of_asking_finds_it(use: str) -> None:
    run(f"{use}\nassert 'zeros' in vars(kjit) and not hasattr(kjit, 'TYPE_CHECKING')")
