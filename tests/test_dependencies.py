"""Every package that is imported is declared, and does its job.

`.ci/run` runs this file again with the lowest versions that `pyproject.toml` admits, and with it
the tests of the playground's server.
"""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import svmsym
from numeric.memory import require_memory

ROOT = Path(__file__).parents[1]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGES = SETTINGS["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def name_of(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


@pytest.mark.parametrize(("folders", "extra"), [(PACKAGES, "dask"), (["tests"], "test")])
def test_every_import_from_another_project_is_declared(folders, extra):
    project, providers = SETTINGS["project"], packages_distributions()
    declared = set(map(name_of, project["dependencies"] + project["optional-dependencies"][extra]))
    undeclared = {
        module: str(path.relative_to(ROOT))
        for folder in folders
        for path in (ROOT / folder).rglob("*.py")
        for module in set(imported(path)) - {*sys.stdlib_module_names, *PACKAGES, *folders}
        if declared.isdisjoint(map(name_of, providers.get(module, [])))
    }
    assert undeclared == {}


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [["u", "v", "class"], *([k, k % 3, "élevé" if k > 3 else "bas"] for k in range(8))]
    Path("d.csv").write_text("\n".join(",".join(map(str, row)) for row in rows), encoding="cp1252")
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("d.xlsx")


COMMANDS = {
    "click, lark, sympy": ("derive --problem soft-margin", "αᵢ"),
    "anyascii": ("derive --problem soft-margin --format latex", r"\alpha"),
    "charset-normalizer, python-flint": (
        "solve --problem hard-margin --data d.csv --solver exact",
        "✓ duality gap: exact",
    ),
    "clarabel, scipy": (
        "solve --problem soft-margin --data d.csv --solver general",
        "✓ duality gap",
    ),
    "msgspec": ("examples leon-4.2", "✓"),
    "openpyxl": ("train --data d.xlsx --model d.model", "élevé"),
    "joblib": ("tune --data d.csv --folds 2 --kernel linear --set C=1,10", "accuracy"),
}


@pytest.mark.parametrize("packages", COMMANDS)
def test_a_command_that_needs_these_packages_runs(packages, files, svmsym_command):
    line, expected = COMMANDS[packages]
    result = svmsym_command(*line.split())
    assert result.exit_code == 0
    assert expected in result.output


def test_contourpy_and_matplotlib_draw_a_boundary(files, svmsym_command):
    svmsym_command("plot", "--problem", "soft-margin", "--data", "d.csv", "--output", "d.png")
    assert Path("d.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("C", [1, 1e6])
def test_numba_llvmlite_scikit_learn_and_threadpoolctl_fit_a_model(C):
    """The large C hands over from compiled code to the interior-point method."""
    x = np.random.default_rng(0).normal(size=(300, 2))
    y = np.sign(x[:, 0]) * np.where(np.arange(300) % 10, 1, -1)
    model = svmsym.SVC(kernel="linear", C=C).fit(x, y)
    assert model.predict([[-2, 0], [2, 0]]).tolist() == [-1, 1]


def test_psutil_says_how_much_memory_is_free():
    require_memory(2e8, "a little")
    with pytest.raises(MemoryError, match=r"a petabyte would take about 1,000,000\.0 GB, and"):
        require_memory(1e15, "a petabyte")
