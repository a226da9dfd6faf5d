"""The command line of `scripts/bench`."""

import argparse
import platform
import re
import sys
from pathlib import Path

from . import chart, interception, tables, waits
from .processes import CORES, Failed
from .rows import ROWS

ON_REQUEST = {
    "arrays": "operations on 4096 by 4096 floats, beside NumPy and PyOpenCL",
    "python": "issuing a launch, and importing",
    "matmul": "beside OpenBLAS and CLBlast",
    "convolutions": "beside im2col and PyTorch",
    "models": "products, transcendental functions, sorting and distilgpt2, beside NumPy",
    "run": "unchanged programs under kcache run, beside CuPy's cache, ccache and sccache",
    "waits": "programs that ask for one kernel at a time, beside bare compilers and release 0.1",
}


def parse_arguments() -> argparse.Namespace:
    usual = "".join(f"  {name:14}{row.__doc__}\n" for name, row in ROWS.items())
    others = "".join(f"  {name:14}{what}\n" for name, what in ON_REQUEST.items())
    parser = argparse.ArgumentParser(
        "scripts/bench",
        description="Runs kjit beside its peers.",
        epilog=f"rows that run by default:\n{usual}\nrows that run when named:\n{others}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", default=list(ROWS))
    parser.add_argument("--chart", type=Path, metavar="FILE", help="by default, build/peers.svg")
    parser.set_defaults(chart=Path(__file__).parents[2] / "build/peers.svg")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - ROWS.keys() - ON_REQUEST.keys():
        parser.error(f"unknown row {min(unknown)!r}; valid: {', '.join([*ROWS, *ON_REQUEST])}")
    return arguments


def machine() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    model = re.sub(r"\((R|TM)\)", "", found[1]) if found else platform.machine()
    return f"{CORES} cores ({model})"


def compare(names: list[str], chart_path: Path) -> bool:
    """Returns whether every row ran."""
    tables.print_libraries()
    rows, is_complete = [], True
    for name in names:
        try:
            for row in ROWS[name]():
                tables.print_row(row)
                rows.append(row)
        except Failed as failure:
            print(f"SKIPPED the row {name}: {failure}\n")
            is_complete = False
    tables.print_summary(rows)
    caption = (
        f"Shorter is better. Whole processes on {machine()}. Pale parts are start-up and imports."
    )
    chart_path.write_text(chart.draw(rows, caption))
    print(f"The chart is in {chart_path}")
    return is_complete


def main() -> int:
    arguments = parse_arguments()
    print(f"{machine()}, Python {platform.python_version()}\n")
    names = [name for name in arguments.rows if name in ROWS]
    is_complete = not names or compare(names, arguments.chart)
    for name in arguments.rows:
        if name == "run":
            interception.compare()
        elif name == "waits":
            waits.compare()
        elif name == "models":
            from . import models

            models.compare()
        elif name in ON_REQUEST:
            from . import arrays  # Only now: it opens the device in this process.

            getattr(arrays, name)()
    return 0 if is_complete else 1


sys.exit(main())
