"""What the server's jobs answer, without a server."""

from fractions import Fraction

import numpy as np
import pytest

from svmsym import InputError, compare
from svmsym.playground import panels
from svmsym.playground.menu import menu
from svmsym.playground.picture import picture, step
from svmsym.playground.state import State

MENU = menu()
TEXTS = {name: problem["text"] for name, problem in MENU["problems"].items()}
CASES = [case for example in MENU["examples"] for case in example["cases"]]
THREE = [(1, 1, -1), (2, 0, -1), (2, 3, 1)]
"""The widest margin has w = (2/5, 4/5) and b = −11/5."""


def clouds(count, distance):
    labels = np.resize([1, -1], count)
    rows = np.random.default_rng(0).normal(size=(count, 2)) + distance * labels[:, None]
    return [
        (*row, label) for row, label in zip(rows.round(1).tolist(), labels.tolist(), strict=True)
    ]


def visible(lines):
    rows = np.concatenate(lines)
    return rows[(np.abs(rows) < [8, 6]).all(axis=1)]


def test_the_contours_are_where_f_is_minus_one_zero_and_one():
    reply = picture(State(TEXTS["hard-margin"], THREE))
    for name, level in (("lower", -1), ("boundary", 0), ("upper", 1)):
        f = visible(reply["contours"][name]) @ [0.4, 0.8] - 2.2
        assert f == pytest.approx(level, abs=2e-3)
    assert (reply["support"], reply["accuracy"]) == ([0, 2], 1)
    assert reply["width"] == pytest.approx(5**0.5)
    assert reply["spectrum"]["rank"] == 2


@pytest.mark.parametrize("name", TEXTS)
def test_every_problem_of_the_menu_is_drawn(name):
    reply = picture(
        State(TEXTS[name], clouds(30, 3), kernel="rbf" if name == "one-class" else "linear")
    )
    assert reply["status"] == "optimal"
    assert len(visible(reply["contours"]["boundary"])) > 10
    assert reply["accuracy"] == 1 or reply["level"] is None


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_every_example_of_the_menu_is_drawn_or_has_a_witness(case):
    reply = picture(State(TEXTS[case["problem"]], case["points"], case["given"], case["kernel"]))
    assert ("contours" if reply["status"] == "optimal" else "witness") in reply


@pytest.mark.parametrize("count", [12, 120])
def test_the_witness_is_a_few_points_whose_hulls_meet(count):
    points = np.array(clouds(count, 0))
    reply = picture(State(TEXTS["hard-margin"], points.tolist()))
    members = points[reply["witness"]]
    assert len(members) <= 4
    for label in (-1, 1):
        corners = members[members[:, 2] == label] * [1, 1, label]
        aim = [*reply["overlap"], 1]
        weights = np.linalg.lstsq(corners.T, aim)[0]
        assert weights @ corners == pytest.approx(aim, abs=1e-6)
        assert weights.min() > 0


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_the_last_step_of_smo_shows_the_optimum(kernel):
    def state(**more):
        return State(TEXTS["soft-margin"], clouds(16, 0.7), kernel=kernel, gamma="1/8", **more)

    start, first, last = (step(state(step=number)) for number in (0, 1, 10**6))
    assert (start["support"], len(first["pair"])) == ([], 2)
    assert last["step"] == last["steps"] > 1
    best = picture(state())
    assert last["support"] == best["support"]
    ours, theirs = (visible(reply["contours"]["upper"]) for reply in (last, best))
    assert np.linalg.norm(ours[:, None] - theirs, axis=2).min(axis=1).max() < 0.2


def test_a_bad_value_keeps_the_slider_that_cures_it():
    reply = picture(State(TEXTS["soft-margin"], THREE, {"C": "-1", "nu": "unused"}))
    assert "positive" in reply["error"]
    assert reply["defaults"] == {"C": "1"}


def test_one_class_asks_for_the_other():
    assert picture(State(TEXTS["soft-margin"], THREE[:2]))["message"].endswith("both classes.")


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [("predict", "# ", "needs a line such as"), ("C: positive = 1", "C", "Give it a default")],
)
def test_a_primal_that_the_board_cannot_serve_is_told_why(old, new, reason):
    with pytest.raises(InputError, match=reason):
        picture(State(TEXTS["soft-margin"].replace(old, new), THREE))


def test_a_path_is_read_as_a_primal_and_never_opened(tmp_path):
    (path := tmp_path / "own.svm").write_text(TEXTS["soft-margin"])
    for text in (str(path), "soft-margin"):
        with pytest.raises(InputError, match="the primal, line 1"):
            picture(State(text, THREE))


def test_long_fractions_are_given_in_full():
    state = State(TEXTS["hard-margin"], [(0, 0, -1), (1.237, 3.141, 1)])
    alpha = 2 / (Fraction("1.237") ** 2 + Fraction("3.141") ** 2)
    assert f"{alpha.numerator} / {alpha.denominator}" in panels.exact(state)["html"]


def test_a_page_has_no_hints_for_the_command_line():
    html = panels.exact(State(TEXTS["soft-margin"], clouds(50, 1)))["html"]
    assert "The multipliers that are not 0" in html
    assert "--" not in html


def test_three_solvers_reach_one_point():
    rows = panels.solvers(State(TEXTS["soft-margin"], clouds(8, 1), kernel="rbf"))["solvers"]
    assert [row["solver"] for row in rows] == ["SMO", "Polyak", "Clarabel (outside)"]
    assert all(row["steps"] > 0 and row["difference"] < 1e-3 for row in rows)


@pytest.mark.parametrize(
    ("problem", "status"), [("hard-margin", "infeasible"), ("logistic", "unsupported")]
)
def test_clarabel_reports_on_the_primal(problem, status):
    comparison = compare(problem, {"x": [0, 1, 2], "y": [1, -1, 1]}, solvers=["clarabel"])
    assert comparison.by_kernel[0].runs[0].status == status
