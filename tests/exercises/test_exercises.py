import json
import shlex
import subprocess
from fractions import Fraction
from math import lcm

import numpy as np
import pytest

import svmsym
from svmsym.exercises.request import KINDS

SHAPES = [
    ("hard-margin", 1, 2),
    ("hard-margin", 2, 2),
    ("hard-margin", 2, 3),
    ("hard-margin", 3, 4),
    ("soft-margin", 1, 4),
    ("soft-margin", 2, 3),
    ("soft-margin", 3, 6),
    ("polynomial", 1, 2),
    ("polynomial", 1, 3),
    ("polynomial", 2, 5),
]


@pytest.mark.parametrize(("kind", "dimension", "support"), SHAPES)
def test_the_key_is_the_one_simple_optimum(kind, dimension, support):
    """Judged by the textbook's KKT conditions, in fractions."""
    for made in svmsym.exercise_set(kind, 4, seed=5, dimension=dimension, support=support):
        data, key = made.to_json()["data"], made.answer
        x, y = (np.array(data[name]).astype(int) for name in "xy")
        alpha, b = np.array(list(map(Fraction, key["alpha"]))), Fraction(key["b"])
        C = Fraction(data["C"]) if "C" in data else np.inf
        K = (x @ x.T + 1) ** 2 if kind == "polynomial" else x @ x.T
        margins = y * (K @ (alpha * y) + b)
        free = (alpha > 0) & (alpha < C)
        assert x.shape == (support + 2, dimension)
        assert np.abs(x).max() <= 7
        assert len(np.unique(x, axis=0)) == len(x)
        assert alpha @ y == 0
        assert np.count_nonzero(alpha) == support
        assert (
            np.sign(margins - 1) == np.select([alpha == 0, free, alpha == C], [1, 0, -1], 9)
        ).all()
        assert (alpha == C).any() == (kind == "soft-margin")
        assert np.linalg.matrix_rank(K[np.ix_(free, free)] + 1) == free.sum() > 0
        assert lcm(*(value.denominator for value in [*alpha, b])) <= 72


@pytest.mark.parametrize(("dimension", "constraints", "active"), [(1, 1, 1), (2, 2, 0), (3, 3, 2)])
def test_a_kkt_problem_has_so_many_active_constraints(dimension, constraints, active):
    made = svmsym.exercise("kkt", seed=3, dimension=dimension, points=constraints, support=active)
    solved = svmsym.solve(made.to_json()["problem"])
    assert solved.status == "optimal"
    assert (len(solved.primal), len(solved.dual)) == (dimension, constraints)
    assert sum(value > 0 for value in solved.dual.values()) == active
    assert all(Fraction(made.answer[name]).denominator <= 2 for name in solved.primal)


def test_no_line_separates_the_points_of_a_kernel_exercise():
    for made in svmsym.exercise_set("polynomial", 5):
        assert svmsym.solve("hard-margin", made.to_json()["data"]).status == "infeasible"


@pytest.mark.parametrize(
    ("format", "written"),
    [("text", "yᵢ(⟨w, φ(xᵢ)⟩ + b) ≥ 1"), ("latex", r"\phi(x_{i})"), ("json", "dot(x, z) + 1)^2")],
)
def test_a_kernel_exercise_states_its_primal_in_feature_space(format, written):
    assert written in svmsym.exercise("polynomial").render(format)


def test_a_sheet_names_all_that_its_answer_asks_for():
    text = " ".join(svmsym.exercise("soft-margin").render().split())
    assert "f(x) = ⟨w, x⟩ + b. Call the multipliers αᵢ and μᵢ" in text


def test_thirty_sheets_differ_and_the_seed_gives_them_again():
    def data(count, seed):
        return [str(made.to_json()["data"]) for made in svmsym.exercise_set(count=count, seed=seed)]

    thirty = data(30, seed=7)
    assert len(set(thirty)) == 30
    assert data(3, seed=7) == thirty[:3] != data(3, seed=8)


def test_the_working_leads_to_the_key():
    made = svmsym.exercise("soft-margin")
    assert made.answer["alpha"] == ["0", "1", "2", "6/5", "0", "9/5"]
    text = made.solution.render()
    # With α₂ = 1, α₄ = 6/5, α₆ = 9/5 and b = −4/5, these hold by hand.
    for line in ("10α₂ + 13α₄ − α₆ + b − 22 = 1", "−α₂ + α₄ + α₆ − 2 = 0", "3s/5 − t/5 − 4/5"):
        assert line in text
    assert "At x = (−4, 2), f(x) = −18/5, so the class is −1." in text


@pytest.mark.parametrize("format", ["text", "json"])
def test_a_sheet_gives_away_neither_answer_nor_seed(format):
    made = svmsym.exercise(seed=987654)
    sheet, solution = made.render(format), made.solution.render(format)
    assert "987654" in solution
    assert "987654" not in sheet
    assert not any(value in sheet for value in made.answer["alpha"] if "/" in value)


@pytest.mark.parametrize("kind", KINDS)
def test_the_command_on_the_sheet_grades_an_answer(kind, svmsym_command, tmp_path, monkeypatch):
    assert svmsym_command("exercise", kind, "-n", 2, "-o", tmp_path, "-f", "json").exit_code == 0
    monkeypatch.chdir(tmp_path / "sheets")
    sheet = json.loads((tmp_path / "sheets/sheet-02.json").read_text())
    _, *command = shlex.split(sheet["check"])
    key = json.loads((tmp_path / "solutions/sheet-02-key.json").read_text())
    assert svmsym_command(*command).exit_code == 2  # not filled in yet
    assert sheet["template"].keys() == key.keys()
    name = "x" if kind == "kkt" else "b"
    for answer, status in ((key, 0), (key | {name: str(Fraction(key[name]) + 1)}, 1)):
        (tmp_path / "sheets/sheet-02-answer.json").write_text(json.dumps(answer))
        assert svmsym_command(*command).exit_code == status


def test_an_exercise_checks_answers_under_its_own_kernel():
    made = svmsym.exercise("polynomial")
    assert made.check(made.answer).passed
    assert not made.check({"b": "100"}).passed


def test_a_teachers_file_is_replaced_only_on_request(svmsym_command, tmp_path):
    own = tmp_path / "solutions/sheet-02-solution.html"
    own.parent.mkdir()
    own.write_text("my notes")
    refused = svmsym_command("exercise", "-n", 2, "-o", tmp_path)
    assert refused.exit_code == 2
    assert "--overwrite" in refused.stderr
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["my notes"]
    assert svmsym_command("exercise", "-n", 2, "-o", tmp_path, "--overwrite").exit_code == 0
    assert "Solution 2" in own.read_text(encoding="utf-8")


def test_two_exercises_of_one_number_do_not_replace_each_other(tmp_path):
    with pytest.raises(svmsym.InputError, match="the number 1"):
        svmsym.save_exercises([svmsym.exercise(seed=1), svmsym.exercise(seed=2)], tmp_path)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--support 4", "would not be unique. Ask for at most 3"),
        ("polynomial --dimension 1 --support 4", "at most 3"),
        ("--support 1", "each class has a support vector"),
        ("--support 3 --points 2", "cannot hold"),
        ("soft-margin --support 2", "b is not unique"),
        ("soft-margin --dimension 1 --support 5", "even number"),
        ("soft-margin --support 9", "on paper"),
        ("kkt --active 3", "dependent"),
        ("kkt --active 2 --constraints 1", "from 0 to 1"),
        ("--dimension 0", "from 1 to 3"),
        ("--seed -1", "the seed"),
        ("--count 0", "the count"),
        ("--count 2", "--output FOLDER"),
        ("polynomal", "Did you mean polynomial?"),
    ],
)
def test_an_impossible_request_is_refused_with_its_reason(arguments, reason, svmsym_command):
    result = svmsym_command("exercise", *arguments.split())
    assert result.exit_code == 2
    assert reason in result.stderr


def test_a_shape_with_too_few_problems_says_how_many_it_has():
    with pytest.raises(svmsym.UnsupportedError, match=r"found \d+ different"):
        svmsym.exercise_set(count=200, dimension=1, points=12)


def test_latex_keeps_the_two_hyphens_of_an_option(tmp_path):
    sheet, *_ = svmsym.save_exercises([svmsym.exercise()], tmp_path, "latex")
    assert "check -{}-problem" in sheet.read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["soft-margin", "kkt"])
def test_pdflatex_compiles_sheet_and_solution(kind, needs_program, tmp_path):
    command = [needs_program("pdflatex"), "-interaction=batchmode", "-halt-on-error"]
    paths = svmsym.save_exercises([svmsym.exercise(kind)], tmp_path, "latex")
    for path in (path for path in paths if path.suffix == ".tex"):
        subprocess.run([*command, path.name], cwd=path.parent, check=True, capture_output=True)
    assert len(list(tmp_path.rglob("*.pdf"))) == 2
