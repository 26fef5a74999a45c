"""What holds for the source as a whole, beyond the layers that `lint-imports` keeps."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("svmsym", "numeric")
    for path in (ROOT / package).rglob("*.py")
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in MODULES else node.module


def test_no_imports_form_a_circle_even_within_functions():
    graph = {name: MODULES.keys() & set(imported(path)) for name, path in MODULES.items()}
    # The sorter raises an error that lists the modules of a circle, if there is one.
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("svmsym.errors") < order.index("svmsym.cli")
