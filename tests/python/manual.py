"""The manual's pages and their code blocks, and the build that they are tested against."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import kjit

ROOT = Path(__file__).parents[2]
BUILD = Path(kjit.__file__).parents[2]
PAGES = {
    path.stem: path
    for path in [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
}
FENCED = re.compile(r"^```(.*)\n((?s:.*?))^```$", re.MULTILINE)


@dataclass
class Block:
    language: str
    is_run: bool
    file: str | None
    """The name in its first line, if that is a comment such as `// app.cpp`."""
    text: str
    line: int


def text_of(page: str) -> str:
    return PAGES[page].read_text()


def blocks_of(page: str) -> list[Block]:
    text = text_of(page)
    blocks = []
    for match in FENCED.finditer(text):
        language, _, mark = match[1].partition(" ")
        assert mark in ("", "not-run"), f"{page}: unknown mark {mark}"
        name = re.match(r"(?://|#) (\w+\.\w+)(, continued)?\n", match[2])
        # These two pages are about the scripts that run the tests and the benchmarks.
        is_run = not mark and page not in ("testing", "performance")
        line = text.count("\n", 0, match.start(2)) + 1
        blocks.append(Block(language, is_run, name and name[1], match[2], line))
    return blocks


def section_of(page: str, title: str) -> str:
    """With its subsections."""
    return text_of(page).split(f"\n## {title}\n")[1].split("\n## ")[0]


def code_in(text: str) -> list[str]:
    """What stands in backticks, outside the code blocks."""
    return re.findall(r"`([^`]+)`", FENCED.sub("", text))


def names_in(text: str) -> set[str]:
    return set(re.findall(r"\w+", " ".join(code_in(text))))


def run(*command: object, **options) -> str:
    """Gives the output of a command, which must succeed."""
    done = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
        **options,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def kcache(*arguments: object, **options) -> str:
    return run(BUILD / "bin/kcache", *arguments, **options)


def kcache_flags() -> dict[str, set[str]]:
    """Each command's, as `--help` lists them."""
    commands = re.findall(r"^  (\w+) ", kcache("--help").split("Commands:")[1], re.MULTILINE)
    # From CLI11 2.5, short and long flags have a column each.
    names = re.compile(r"(?m)^ {2,10}(-[\w-]+(?:, *-[\w-]+)*)")
    lists = {name: names.findall(kcache(name, "--help")) for name in commands}
    return {name: set(re.findall(r"[\w-]+", " ".join(flags))) for name, flags in lists.items()}
