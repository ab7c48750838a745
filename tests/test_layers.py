"""Imports point one way, down the layers of docs/architecture.md."""

import ast
from pathlib import Path

import activmetal

PACKAGE = Path(activmetal.__file__).parent
LAYERS = [
    {"__main__", "cli", "sklearn", "optuna", "plots", "original", "inspection"},
    {"evaluation"},
    {"search", "running", "journal"},
    {"strategies"},
    {"history", "histories", "readers"},
    {"cofirank"},
    {"__init__", "_cofirank", "atomic", "errors", "text"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("activmetal"):
            yield from (f"{node.module}.{alias.name}".split(".")[1] for alias in node.names)


def test_imports_point_down():
    edges = {
        (path.relative_to(PACKAGE).parts[0].removesuffix(".py"), part)
        for path in PACKAGE.rglob("*.py")
        for part in imported_parts(path)
    }
    upward = {(user, used) for user, used in edges if DEPTH[used] < DEPTH[user]}
    assert upward == {("evaluation", "plots")}  # Evaluation.plot(), when it is called.
    assert not edges & {("strategies", name) for name in ("history", "histories", "readers")}
