"""Runs the manual's examples, against kjit as the tutorial installs it.

Each page gets a home folder with the files of tests/manual. There, by its language, a block is:

- with a file's name in its first line, written to that file, for another block to use;
- sh, a part of the page's one script; console, the same, where `...` in the output is any text;
- cpp, a part of the body of the page's one function; python, a part of its one program.

A block marked `not-run` needs a cluster or the checkout, and is only parsed.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from manual import BUILD, PAGES, ROOT, blocks_of, run, text_of

SHELL = ("sh", "console")


def examples(page, *languages):
    blocks = blocks_of(page)
    return [b for b in blocks if b.is_run and b.language in languages and b.file is None]


def pages_with(*languages):
    return [page for page in PAGES if examples(page, *languages)]


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The environment that the tutorial's first block leaves."""
    home = tmp_path_factory.mktemp("installed")
    (home / "build").symlink_to(BUILD)
    unwanted = ("KJIT_CACHE_DIR", "XDG_CACHE_HOME", "AWS_")
    start = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    nvcc = Path(start["TEST_DEV_DIR"], "nvcc/nvidia/cu13/bin")  # For a machine with no toolkit.
    start |= {"HOME": str(home), "PATH": f"{Path(sys.executable).parent}:{start['PATH']}:{nvcc}"}
    script = examples("tutorial", "sh")[0].text + "env -0 > environment"
    run("bash", "-ec", script, cwd=home, env=start)
    return dict(pair.split("=", 1) for pair in (home / "environment").read_text().split("\0")[:-1])


@pytest.fixture
def at_home(page, installed, tmp_path):
    """Runs a command in the page's folder."""
    shutil.copytree(ROOT / "tests/manual", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "tests/consumer/kernels", tmp_path / "kernels")
    (tmp_path / "kjit").symlink_to(Path(installed["HOME"], "kjit"))
    files = {}
    for block in blocks_of(page):
        if block.file:
            files[block.file] = files.get(block.file, "") + block.text
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return lambda *command: run(*command, cwd=tmp_path, env=installed | {"HOME": str(tmp_path)})


@pytest.fixture(scope="session")
def cpp_program(installed):
    """Runs the page that its argument names. One program for all saves parsing the headers."""
    includes, functions, calls = {"#include <cassert>", "#include <kjit/kjit.h>"}, "", ""
    for page in pages_with("cpp"):
        functions += f"void run_{page}() {{\n"
        for block in examples(page, "cpp"):
            includes.update(re.findall(r"(?m)^#include.*", block.text))
            functions += f'#line {block.line} "{PAGES[page]}"\n'
            functions += re.sub(r"(?m)^#include.*", "", block.text)
        functions += "}\n"
        calls += f'if (std::string(argv[1]) == "{page}") return run_{page}(), 0;\n'
    home = Path(installed["HOME"])
    main = f"int main(int, char** argv) {{\n{calls}return 1;\n}}\n"
    (home / "pages.cpp").write_text("\n".join([*sorted(includes), functions, main]))
    flags = run("pkg-config", "--cflags", "--libs", "kjit", env=installed).split()
    run("g++", "-std=c++20", "pages.cpp", *flags, f"-Wl,-rpath,{home}/kjit/lib", cwd=home)
    return home / "a.out"


@pytest.mark.parametrize("page", pages_with("cpp"))
def test_the_cpp_examples_run(page, at_home, cpp_program):
    at_home(cpp_program, page)


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_examples_run(page, at_home):
    at_home(sys.executable, "-c", "\n".join(block.text for block in examples(page, "python")))


@pytest.mark.parametrize("page", pages_with(*SHELL))
def test_the_commands_run_and_print_what_is_shown(page, at_home, tmp_path):
    script, shown = "set -euo pipefail\n", []
    for block in examples(page, *SHELL)[page == "tutorial" :]:  # `installed` has run that one.
        if block.language == "sh":
            script += block.text
            continue
        for step in re.split(r"(?m)^\$ ", block.text)[1:]:
            command, _, output = step.partition("\n")
            script += f"({command}) 2>&1 | tee output-{len(shown)}\n"
            shown.append(output)
    at_home("bash", "-c", script)
    for i, output in enumerate(shown):
        pattern = ".*".join(re.escape(part) for part in output.split("..."))
        assert re.fullmatch(pattern, (tmp_path / f"output-{i}").read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)])
def test_no_block_is_passed_over(page):
    for block in blocks_of(page):
        where = f"{PAGES[page]}:{block.line}"
        if block.file:
            is_used = block.file == "CMakeLists.txt" or text_of(page).count(block.file) > 1
            assert is_used, where
            assert examples(page, *SHELL), where
        elif block.is_run:
            assert block.language in (*SHELL, "cpp", "python", ""), where  # The last is a diagram.
        elif block.language == "sh":
            run("bash", "-n", "-c", block.text)
            for script in re.findall(r"\bscripts/[\w-]+", block.text):
                assert (ROOT / script).exists(), where
