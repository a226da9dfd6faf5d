"""The workers' revision changes with all that shapes their output, and with nothing else."""

import importlib.util
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(importlib.util.find_spec("kjit").origin).parents[2]


def hashed_by_the_build():
    return set(re.findall(r"(?m)^// (\S+) ", (BUILD / "libjit/revision.cpp").read_text()))


@pytest.mark.parametrize(
    "name",
    [
        "base/text.cpp",
        "core/architecture.cpp",
        "core/dependency.cpp",
        "core/dtypes.h",
        "core/specialization_text.cpp",
        "frontends/compilers/nvrtc.cpp",
        "frontends/headers/kjit/prelude.h",
        "frontends/selection.cpp",
        "frontends/spirv/translate.cpp",
        "frontends/worker/nvrtc_frontend.cpp",
        "frontends/worker_environment.cpp",
        "vendor/opencl.cpp",
    ],
)
def test_it_covers(name):
    assert name in hashed_by_the_build()


def test_it_leaves_out_the_version_and_the_rest_of_the_library():
    others = (
        "include/",
        "os/",
        "cache/",
        "remote/",
        "drivers/",
        "actions/",
        "producers/",
        "engine/",
        "frontends/pool",
    )
    assert [name for name in hashed_by_the_build() if name.startswith(others)] == []


def test_it_follows_includes_and_names_but_not_the_folder(tmp_path):
    def revision(base, header="a.h"):
        subprocess.run(
            [
                "cmake",
                f"-DOUTPUT={tmp_path}/out.cpp",
                f"-DBASE={base}",
                f"-DFILES={base}/worker.cpp;{base}/{header}",
                "-P",
                ROOT / "cmake/scripts/revision.cmake",
            ],
            check=True,
        )
        return re.search(r'revision = "(\w+)"', (tmp_path / "out.cpp").read_text())[1]

    base = tmp_path / "one"
    base.mkdir()
    files = {"worker.cpp": '#include "used.h"\n', "used.h": "", "used.cpp": "", "a.h": ""}
    for name, text in files.items():
        (base / name).write_text(text)
    first = revision(base)
    (base / "b.h").write_text("")
    assert revision(shutil.copytree(base, tmp_path / "two")) == first
    assert revision(base, "b.h") != first
    (base / "used.cpp").write_text("int changed;")
    assert revision(base) != first
