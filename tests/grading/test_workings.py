import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

import svmsym
from svmsym.errors import InputError

VERDICTS = dict(
    zip("rwfs?!", ("right", "wrong", "follows", "skipped", "undecided", "unreadable"), strict=True)
)
WORKINGS = Path(__file__).with_name("workings.txt").read_text("utf-8").split("\n=== ")[1:]
SOFT = """\
L = 1/2 w'w + C sum_i xi_i - sum_i a_i (y_i (w'x_i + b) - 1 + xi_i) - sum_i u_i xi_i
dL/dw = w - sum_i a_i y_i x_i = 0
dL/db = -sum_i a_i y_i = 0
dL/dxi_i = C - a_i - u_i = 0
L = 1/2 w'w - sum_i a_i y_i w'x_i + sum_i a_i
  = sum_i a_i - 1/2 sum_i sum_j a_i a_j y_i y_j x_i'x_j
maximize sum_i a_i - 1/2 sum_i sum_j a_i a_j y_i y_j x_i'x_j
subject to sum_i a_i y_i = 0, 0 <= a_i <= C
a_i (y_i (w'x_i + b) - 1 + xi_i) = 0
"""
SLIPS = {"1/2 ": "", "y_i ": "", r"\bC\b": "2 C", r" \+ (?=xi|b)": " - ", "a_j": "a_i"}
"""Each changes the meaning of every line of SOFT in which it can be made."""


def slipped(old, new, working=SOFT):
    assert old in working
    return svmsym.check_working("soft-margin", working.replace(old, new, 1))


def wrong_line(report):
    return report.to_json()["lines"][report.first_wrong_line - 1]


@pytest.mark.parametrize("working", WORKINGS, ids=range(len(WORKINGS)))
def test_each_line_gets_its_verdict(working):
    problem, *lines = working.strip().split("\n")
    report = svmsym.check_working(problem, "".join(f"{line[2:]}\n" for line in lines))
    expected = [VERDICTS[line[0]] for line in lines]
    assert [line.verdict for line in report.lines] == expected
    assert report.passed == (set(expected) - {"skipped"} == {"right"})


@pytest.mark.parametrize("number", range(1, SOFT.count("\n") + 1))
def test_a_slip_is_found_in_the_line_that_has_it(number):
    lines = SOFT.splitlines(keepends=True)[:number]
    choices = [(m, new) for old, new in SLIPS.items() for m in re.finditer(old, lines[-1])]
    match, new = random.Random(number).choice(choices)
    lines[-1] = lines[-1][: match.start()] + new + lines[-1][match.end() :]
    report = svmsym.check_working("soft-margin", "".join(lines))
    assert report.first_wrong_line == number
    assert report.lines[-1].correction
    assert report.lines[-1].counterexample


def test_a_correction_is_in_the_students_names_and_is_itself_right():
    line = wrong_line(slipped("C - a_i - u_i", "C + a_i - u_i"))
    assert (line["kind"], line["unknowns"]) == ("stationarity", ["xi"])
    assert line["correction"] == ["∂L/∂ξᵢ = C − aᵢ − uᵢ"]
    assert slipped("dL/dxi_i = C - a_i - u_i = 0", line["correction"][0]).passed


def test_a_counterexample_is_stationary_and_tells_the_two_formulas_apart():
    line = wrong_line(slipped("= sum_i a_i - 1/2", "= sum_i a_i + 1/2"))
    v = {name: np.array(value) for name, value in line["counterexample"]["values"].items()}
    assert np.allclose(v["w"], v["a"] * v["y"] @ v["x"])
    assert np.allclose([v["a"] @ v["y"], *(v["C"] - v["a"] - v["u"])], 0)
    true, written = (v["a"].sum() + sign * v["w"] @ v["w"] / 2 for sign in (-1, 1))
    showing = f"Here L is {true:g}, but your formula gives {written:g}.".replace("-", "−")
    assert true != written
    assert line["counterexample"]["showing"] == showing


def test_a_constraint_that_is_left_out_is_named():
    assert wrong_line(slipped("0 <= a_i <= C", "a_i >= 0"))["reason"].endswith("needs aᵢ ≤ C.")


def test_the_slacks_of_another_problem_are_named_and_left_out_of_the_correction():
    line = wrong_line(svmsym.check_working("hard-margin", SOFT.splitlines(keepends=True)[0]))
    assert line["reason"].endswith("has no given, unknown or constraint for C, ξᵢ and uᵢ.")
    assert line["correction"] == ["L = ½ w'w − Σᵢ aᵢ(yᵢ(w'xᵢ + b) − 1)"]


def test_the_command_has_every_format_and_fails_unless_all_is_right(tmp_path, svmsym_command):
    def status(text, *options):
        (tmp_path / "working.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        words = ["check", "-p", "soft-margin", "--working", str(tmp_path / "working.txt")]
        done = svmsym_command(*words, *options)
        return done.exit_code, done.stdout

    start = "".join(SOFT.splitlines(keepends=True)[:2])
    assert status(start)[0] == 0
    code, text = status(start + "\nw = sum_i a_i z_i\n", "--format", "json")
    assert (code, json.loads(text)["first_wrong_line"]) == (1, None)
    assert [line["line"] for line in json.loads(text)["lines"]] == [1, 2, 4]
    report = slipped("w - sum", "w + sum", start + "<script>\\input{x}\n")
    for format in ("text", "ascii", "latex", "markdown", "html"):
        assert "Line 2 is wrong" in report.render(format)
    assert "<script>" not in report.render("html")
    assert "\\input{" not in report.render("latex")


def test_a_working_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit of 400 lines"):
        svmsym.check_working("soft-margin", "w = w\n" * 401)
