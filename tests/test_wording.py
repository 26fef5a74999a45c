"""A message names an option as its reader would type it."""

import ast
import re
from pathlib import Path

import pytest

import svmsym
from svmsym.wording import option

ROOT = Path(__file__).parents[1]
SIZED = "index i in N\nfind u[i]\nminimize sum[i](u[i]^2)"


def test_no_flag_is_named_below_the_command_line():
    named = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for package in ("svmsym", "numeric")
        for path in (ROOT / package).rglob("*.py")
        if path.parent.name != "cli"
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and re.search(r"(?<![\w(-])--[a-z]", str(node.value))
        if "var(--" not in str(node.value)  # A style sheet names its variables in the same way.
    ]
    assert named == []


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sized.svm").write_text(SIZED)
    Path("d.csv").write_text("0,0,1,a\n1,0,1,a\n4,4,0,b\n5,5,0,b\n")
    Path("many.csv").write_text("".join(f"{k},{k + 0.5}\n" for k in range(30)))


MESSAGES = [
    ("solve -p sized.svm", "--set N=3", lambda: svmsym.solve(SIZED), 'given={"N": 3}'),
    ("solve -p hard-margin", "--data", lambda: svmsym.solve("hard-margin"), "`data`"),
    (
        "solve -p logistic -d d.csv --solver exact",
        "--solver general",
        lambda: svmsym.solve("logistic", "d.csv", solver="exact"),
        'solver="general"',
    ),
    (
        "train -d many.csv -m m",
        "--problem epsilon-svr",
        lambda: svmsym.train("many.csv"),
        'problem="epsilon-svr"',
    ),
    ("tune -d d.csv --folds 9", "--folds", lambda: svmsym.tune("d.csv", folds=9), "`folds`"),
]


@pytest.mark.parametrize(("line", "flag", "call", "keyword"), MESSAGES)
def test_a_command_names_flags_and_python_keywords(line, flag, call, keyword, svmsym_command):
    assert flag in svmsym_command(*line.split()).stderr
    with pytest.raises(svmsym.SvmsymError, match=re.escape(keyword)) as refusal:
        call()
    assert "--" not in str(refusal.value)


def test_a_report_names_flags_only_on_the_command_line(svmsym_command):
    line = "solve -p hard-margin -d d.csv --trace --solver platt --max-steps 1"
    assert "--max-steps" in svmsym_command(*line.split()).stdout
    assert "`max_steps`" in str(svmsym.trace("hard-margin", "d.csv", solver="platt", max_steps=1))
    assert option("format", "json") == "to_json()"
