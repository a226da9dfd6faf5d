"""Holds what the manual names against what exists, both ways."""

import json
import os
import re
import shutil

import kjit
import pytest
from manual import (
    FENCED,
    PAGES,
    ROOT,
    code_in,
    kcache,
    kcache_flags,
    names_in,
    section_of,
    text_of,
)


def sources():
    """The product's C++, with neighbouring string literals joined."""
    paths = [
        path
        for folder in ("libjit", "runtime", "python", "tools")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cpp", ".h") and "headers" not in path.relative_to(ROOT).parts
    ]
    return [re.sub(r'"\s*\n\s*"', "", path.read_text()) for path in paths]


def anchors_of(path):
    titles = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", path.read_text()))
    return {re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    broken = []
    for page, path in PAGES.items():
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", FENCED.sub("", text_of(page))):
            file, _, anchor = link.partition("#")
            target = path.parent / file if file else path
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append((page, link))
    assert broken == []


def test_the_producer_in_the_manual_is_the_one_that_is_tested():
    assert (ROOT / "tests/actions/line_count.cpp").read_text() in text_of("architecture")


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/(\w+)\.md\)", section_of("README", "Manual"))
    assert set(listed) >= set(PAGES) - {"README", "CONTRIBUTING"}


def test_settings_has_the_variables_that_are_read():
    read = {name for text in sources() for name in re.findall(r'"(KJIT_[A-Z_]*[A-Z])"', text)}
    rows = " ".join(re.findall(r"(?m)^\| (`KJIT_.*?) \|", text_of("settings")))
    assert names_in(rows) == read - {"KJIT_VERSION"}  # That is a macro.


def test_troubleshooting_quotes_real_messages():
    literals = ["\n".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', text)) for text in sources()]
    messages = code_in(" ".join(re.findall(r"(?m)^\| (`.*?) \|", text_of("troubleshooting"))))
    assert messages
    patterns = {text: ".*".join(map(re.escape, text.split("..."))) for text in messages}
    assert [
        message
        for message, pattern in patterns.items()
        if not any(re.search(pattern, text, re.DOTALL) for text in literals)
    ] == []


@pytest.mark.parametrize(("page", "folder"), [("library", "libjit"), ("arrays", "runtime")])
def test_the_cpp_index_has_the_headers_names(page, folder):
    paths = [path for path in (ROOT / folder / "include").rglob("*.*") if path.name != "c.h"]
    code = re.sub(r"//.*", "", "".join(path.read_text() for path in paths))
    code = re.sub(r"(?s)namespace (detail|drivers|runtime) \{\n.*?\n\}(  |\n)", "", code)
    indexed = names_in(section_of(page, "Index"))
    assert indexed - set(re.findall(r"\w+", code)) == set()

    types = re.findall(r"(?m)^(?:class|struct|enum class) (?:KJIT_API )?(\w+)[^;\n]*\{", code)
    functions = re.findall(r"(?m)^KJIT_API [^(]*?(\w+)\(", code)
    functions += re.findall(r"(?m)^KJIT_(?:UNARY|BINARY)\((\w+)\)", code)
    classes = re.findall(r"(?ms)^class KJIT_API .*?^(?: private:|\};)", code)
    methods = re.findall(r"(?m)^  \w[^(=\n]* ([a-z_]+)\(", "".join(classes))
    errors = names_in(section_of("library", "Errors and logging"))
    assert {*types, *functions, *methods} - indexed - errors - {"operator"} == set()


def test_the_c_page_has_the_headers_names():
    header = (ROOT / "libjit/include/kjit/c.h").read_text()
    named = {name for name in names_in(text_of("c")) if name.lower().startswith("kjit_")}
    assert named <= set(re.findall(r"\w+", header))
    assert set(re.findall(r"(\bkjit_\w+)\(", header)) - named == set()


def test_the_python_page_has_every_public_name():
    def public(scope):
        names = dir(scope) if scope is kjit else vars(scope)  # Not what a class inherits.
        return {name for name in names if not name.startswith("_")}

    values = [getattr(kjit, name) for name in public(kjit)]
    classes = [each for each in values if isinstance(each, type)]
    members = {name for each in classes for name in public(each)}
    shared = names_in(section_of("arrays", "Index").split("### Functions")[1])
    named = names_in(text_of("python") + section_of("library", "Errors and logging")) | shared
    assert (public(kjit) | members) - public(kjit.DType) - named == set()
    own = names_in(section_of("python", "Index").split("| Kind |")[1])
    assert (shared | own) - public(kjit) == set()


def test_the_kcache_page_has_each_commands_flags():
    def flags_in(text):
        return {code.split()[0] for code in code_in(text) if re.match(r"--?\w", code)}

    table, request, filters = section_of("kcache", "Commands").split("\n### ")
    documented = {}
    for command, row in re.findall(r"(?m)^\| `(\w+)(.*)", table):
        row = "`." + row + request * ("#a-request" in row) + filters * ("#filters" in row)
        documented[command] = flags_in(row)
    common = {"-h", "--help", "--json"}
    assert documented == {name: flags - common for name, flags in kcache_flags().items()}


def test_every_page_gives_kcache_only_flags_that_it_has():
    valid = kcache_flags()
    for page in PAGES:
        blocks = "".join(text for _, text in FENCED.findall(text_of(page)))
        for line in [*blocks.splitlines(), *code_in(text_of(page))]:
            for command, rest in re.findall(r"\bkcache (\w+)([^|#]*)", line):
                own = rest.partition(" -- ")[0]
                assert set(re.findall(r" (--[\w-]+|-\w)", own)) <= valid[command], (page, line)


def fields_of(value):
    if isinstance(value, list):
        return {name for each in value for name in fields_of(each)}
    return {*value, *fields_of(list(value.values()))} if isinstance(value, dict) else set()


def test_the_kcache_page_has_each_json_field(tmp_path):
    shutil.copytree(ROOT / "tests/consumer/kernels", tmp_path / "kernels")
    shutil.copy(ROOT / "tests/manual/kernels.toml", tmp_path)
    (tmp_path / "k.cu").write_text("__device__ int v; __global__ void k(int* x) { *x = v + 1; }")
    (tmp_path / "k.toml").write_text(
        'tune = [{file = "k.cu", entry = "k", space = {N = [1]}, grid = 1, block = 1,'
        " launch = [{count = 1}]}]"
    )
    variables = {"KJIT_CACHE_DIR": f"{tmp_path}/cache", "KJIT_REMOTE": f"file://{tmp_path}/store"}
    rows = dict(re.findall(r"(?m)^\| `(\w+)` \|(.*)", section_of("kcache", "JSON")))
    rows["stats"] += section_of("kcache", "Counters")
    unseen = set(rows) - {"env"}  # Its fields are variables.

    def check(line):
        command, *arguments = line.split()
        result = json.loads(
            kcache(command, *arguments, "--json", cwd=tmp_path, env=os.environ | variables)
        )
        assert fields_of(result) - {"N"} - names_in(rows[command]) == set(), line
        unseen.discard(command)
        return result

    check("show " + check("compile k.cu -t sm_90")["key"])
    for line in (
        "why k.cu -t sm_90; prewarm kernels.toml -n; prewarm kernels.toml; tune k.toml; ls; stats;"
        "top; misses;"
        "verify; export k.kjit; import k.kjit; push; purge --all; keygen; doctor"
    ).split(";"):
        check(line)
    assert not unseen
