"""Each part of the package imports only from those above it, and keeps to its own attributes."""

import ast
import tomllib
from importlib.util import resolve_name

import pytest
from harness import ROOT

ORDER = (
    "_text _errors _lazy _paths _files _commands _parallel _tables _spirv _vulkan _reflect "
    "_lower _shader _report _coverage _core _runtime _cli"
)
RANKS = {name: rank for rank, name in enumerate(ORDER.split())}
SOURCES = [
    path
    for path in (ROOT / "pyvk8bit").rglob("*.py")
    if path.relative_to(ROOT).parts[1].removesuffix(".py") in RANKS
]
PUBLIC_IN_PYTHON = {"_replace", "_asdict", "_exit"}


def imported_parts(path):
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), package).split(".")
            yield from module[1:2] or [alias.name for alias in node.names if alias.name in RANKS]
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "LazyModule":
            yield from [getattr(node.args[0], "value", "_cli").split(".")[0]]


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: str(path.relative_to(ROOT)))
def test_imports_and_attributes(path):
    own = path.relative_to(ROOT).parts[1].removesuffix(".py")
    parts = set(imported_parts(path))
    assert {part for part in parts if RANKS[part] > RANKS[own]} == set()
    assert "_core" not in parts or own == "_runtime"

    nodes = list(ast.walk(ast.parse(path.read_text())))
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)} | PUBLIC_IN_PYTHON
    defined |= {node.attr for node in attributes if getattr(node.value, "id", "") == "self"}
    defined |= {getattr(node.target, "id", "") for node in nodes if isinstance(node, ast.AnnAssign)}
    assert {
        node.attr for node in attributes if node.attr[0] == "_" and node.attr[1] != "_"
    } <= defined


def test_each_listed_guard_is_in_the_source():
    guards = tomllib.loads((ROOT / "tools" / "guards.toml").read_text())
    counts = {
        name: (ROOT / "pyvk8bit" / guard["file"]).read_text().count(guard["old"])
        for name, guard in guards.items()
    }
    assert counts == dict.fromkeys(guards, 1)
