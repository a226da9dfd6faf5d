"""Prints the package's public names, and each way to pass each parameter, one to a line."""

import ast
import pathlib
import sys

import kjit


def parameters(name, function):
    given = function.args
    for position, argument in enumerate(given.posonlyargs + given.args):
        if argument.arg != "self":
            keyword = f": {argument.arg}=" if argument in given.args else ""
            yield f"{name}({position}{keyword})"
    for argument in given.kwonlyargs:
        yield f"{name}({argument.arg}=)"


def described(prefix, definitions, is_public):
    for node in definitions:
        if not isinstance(node, ast.FunctionDef | ast.ClassDef) or not is_public(node.name):
            continue
        name = prefix + node.name
        yield name
        if isinstance(node, ast.FunctionDef):
            yield from parameters(name, node)
        else:
            yield from described(f"{name}.", node.body, lambda n: n[0] != "_" or n[-1] == "_")


public = {name for name in dir(kjit) if not name.startswith("_")}
lines = set(public)
package = pathlib.Path(kjit.__file__).parent
for path in [*package.glob("*.py"), *package.glob("*.pyi")]:
    lines.update(described("", ast.parse(path.read_text()).body, public.__contains__))
sys.stdout.writelines(f"{line}\n" for line in sorted(lines))
