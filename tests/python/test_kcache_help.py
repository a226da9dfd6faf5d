"""kcache's man page and completions, as they are installed, in groff and in real shells."""

import os
import pty
import re
import select
import subprocess

import pytest
from manual import BUILD, kcache_flags, run


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", prefix, "--component", "kjit_help")
    return prefix / "share"


def test_the_man_page_has_every_flag_and_draws_no_warning(share):
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", share / "man/man1/kcache.1"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    assert "kcache show KEY [BUNDLE] [OPTION]..." in done.stdout
    sections = dict(re.findall(r"(?ms)^   (\w+)\n(.*?)(?=^ {0,3}\S)", done.stdout))
    for name, flags in kcache_flags().items():
        assert set(re.findall(r" (--?\w[\w-]*)", sections[name])) == flags - {"-h", "--help"}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("compil k.cu", "unknown command 'compil'; did you mean 'compile'?"),
        ("compile k.cu --targt=sm_90", "unknown option '--targt'; did you mean '--target'?"),
        ("ls -x", "unknown option '-x'; see --help"),
        ("stats ls", "unexpected argument 'ls'; see --help"),
        ("completion csh", "unknown shell 'csh'; valid: bash, zsh, fish"),
        ("--json man", "man has no --json"),
    ],
)
def test_a_wrong_word_is_named(typed, message):
    command = [BUILD / "bin/kcache", *typed.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (2, "", f"kcache: {message}\n")


# What is typed after `kcache`, and what Tab makes of its last word.
COMPLETED = {
    "prew": "prewarm",
    "--vers": "--version",
    "--json sta": "stats",
    "purge --old": "--older-than",
    "stats --old": "--old",
    "compile my": "my kernel.cu",
    "compile -t sm_90 --debug my": "my kernel.cu",
    "compile -t my": "my",
    "compile -I in": "include",
    "compile --language op": "opencl",
    "compile --language=op": "--language=opencl",
    "verify --against=my": "--against=my kernel.cu",
    "completion z": "zsh",
    "doctor my": "my",
}

SETUPS = {
    "bash --norc": "source $SHARE/bash-completion/completions/kcache",
    "zsh -f": "fpath+=$SHARE/zsh/site-functions; autoload compinit; compinit -u -D",
}


@pytest.fixture
def options(share, tmp_path):
    """For starting a shell among some files."""
    (tmp_path / "my kernel.cu").touch()
    (tmp_path / "input.txt").touch()
    (tmp_path / "include").mkdir()
    variables = {"HOME": tmp_path, "SHARE": share, "PATH": os.environ["PATH"], "TERM": "dumb"}
    return {"cwd": tmp_path, "env": variables}


@pytest.mark.parametrize("shell", SETUPS)
def test_tab_completes_at_a_terminal(shell, options):
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = subprocess.Popen([*shell.split(), "+m", "-i"], **streams, **options)

    def last_word(keys):
        os.write(keyboard, f"{keys}\n".encode())
        screen = ""
        while not (shown := re.search(r"<([^<%\n]*)>\r\n", screen)):
            assert select.select([keyboard], [], [], 300)[0], screen
            screen += os.read(keyboard, 4096).decode(errors="replace")
        return shown[1].rstrip("/=")

    try:
        show = 'kcache() { printf "<%s>" "$@"; echo; }'
        assert last_word(f"{SETUPS[shell]}; {show}; kcache ready") == "ready"
        assert {typed: last_word(f"kcache {typed}\t") for typed in COMPLETED} == COMPLETED
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)


@pytest.mark.parametrize("shell", ["fish"])
def test_fish_completes(shell, options):
    script = """source $SHARE/fish/vendor_completions.d/kcache.fish; function kcache; end
        for typed in $argv; echo (complete -C "kcache $typed" | string split -f1 \\t); end"""
    offered = run(shell, "--no-config", "-c", script, "--", *COMPLETED, **options).splitlines()
    for (typed, word), offer in zip(COMPLETED.items(), offered, strict=True):
        assert (offer.rstrip("/") or typed.split()[-1]) == word, typed
