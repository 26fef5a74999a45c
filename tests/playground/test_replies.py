"""What the server's jobs answer, without a server."""

from fractions import Fraction

import numpy as np
import pytest

from svmsym import InputError, UnsupportedError, compare, solve
from svmsym.playground import files, panels
from svmsym.playground.menu import menu
from svmsym.playground.picture import picture
from svmsym.playground.reading import Setup
from svmsym.playground.state import State
from svmsym.playground.stepping import step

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
    rows = np.concatenate([np.zeros((0, 2)), *lines])
    return rows[(np.abs(rows) < [8, 6]).all(axis=1)]


def state_of(case, problem=None, **more):
    parts = {name: case[name] for name in case.keys() - {"name", "problem"}}
    return State(TEXTS[problem or case["problem"]], **parts, **more)


def slider(reply, name):
    return next(own for own in (*reply["givens"], *reply["parameters"]) if own.name == name)


def test_the_contours_are_where_f_is_minus_one_zero_and_one():
    reply = picture(State(TEXTS["hard-margin"], THREE))
    for name, level in (("lower", -1), ("boundary", 0), ("upper", 1)):
        f = visible(reply["contours"][name]) @ [0.4, 0.8] - 2.2
        assert f == pytest.approx(level, abs=2e-3)
    assert (reply["support"], reply["score"]) == ([0, 2], 1)
    assert reply["width"] == pytest.approx(5**0.5)
    assert panels.solvers(State(TEXTS["hard-margin"], THREE))["spectrum"].rank == 2


@pytest.mark.parametrize("name", TEXTS)
def test_every_problem_of_the_menu_is_drawn(name):
    reply = picture(
        State(TEXTS[name], clouds(30, 3), kernel="rbf" if name == "one-class" else "linear")
    )
    assert reply["status"] == "optimal"
    assert len(visible(reply["contours"]["boundary"])) > 10
    assert reply["score"] == 1 or reply["task"] != "two classes"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_every_example_of_the_menu_is_drawn_or_has_a_witness(case):
    reply = picture(state_of(case))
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


@pytest.mark.parametrize(("kernel", "most"), [("poly", 7), ("rbf", 2)])
def test_under_a_kernel_the_witness_is_a_few_points_too(kernel, most):
    points = clouds(120, 0) if kernel == "poly" else [*clouds(30, 3), (9, 9, 1), (9, 9, -1)]
    members = picture(State(TEXTS["hard-margin"], points, kernel=kernel))["witness"]
    assert 2 <= len(members) <= most
    rows = np.array(points)[members]
    options = {"kernel": kernel, "gamma": "1/4", "degree": 2, "coef0": 1}
    assert (
        solve("hard-margin", {"x": rows[:, :2], "y": rows[:, 2]}, **options).status == "infeasible"
    )


def test_points_that_all_lie_on_the_boundary_are_inside():
    points = [(0, 1, 1), (1, 3, 1), (2, 0, 1), (4, 1, 1), (3, 6, 1), (4, 4, 1), (6, 6, 1)]
    assert picture(State(TEXTS["one-class"], points, kernel="rbf"))["score"] == 1


def test_a_tube_lies_epsilon_above_and_below_the_curve():
    points = [(x, x / 2 + (-1) ** x / 2, 1) for x in range(-4, 5)]
    reply = picture(State(TEXTS["epsilon-svr"], points, {"epsilon": ("1/2", "0.1")}))
    for name, height in (("lower", -0.5), ("boundary", 0), ("upper", 0.5)):
        x, y = visible(reply["contours"][name]).T
        assert y - x / 2 == pytest.approx(height, abs=2e-3)


def assert_smo_ends_at_the_solution(state):
    best, last = picture(state), step(state)
    assert "SMO stops" in last["html"]
    for figure in ("score", "level", "width"):
        assert (last.get(figure) or 0) == pytest.approx(best.get(figure) or 0, rel=2e-3, abs=1e-4)
    assert last.get("contours", {}).keys() == best.get("contours", {}).keys()
    for name in best.get("contours", ()):
        ours, theirs = (visible(reply["contours"][name]) for reply in (last, best))
        gaps = np.linalg.norm(ours[:, None] - theirs, axis=2).min(axis=1, initial=np.inf)
        assert gaps.max(initial=0) < 0.2


WITHOUT_PAIR_STEPS = {"l1-svm", "lasso", "logistic"}


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("name", sorted(TEXTS.keys() - WITHOUT_PAIR_STEPS))
def test_the_last_step_of_smo_shows_the_solution_of_every_problem(name, kernel):
    points = clouds(24, 3 if name == "hard-margin" else 0.9)
    assert_smo_ends_at_the_solution(State(TEXTS[name], points, kernel=kernel, step=10**6))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_last_step_of_smo_shows_the_solution_of_every_example(case):
    is_separable = picture(state_of(case))["status"] == "optimal"
    assert_smo_ends_at_the_solution(
        state_of(case, None if is_separable else "soft-margin", step=10**6)
    )


@pytest.mark.parametrize("name", sorted(WITHOUT_PAIR_STEPS))
def test_a_dual_that_smo_cannot_take_is_refused(name):
    with pytest.raises(UnsupportedError, match="trace"):
        step(State(TEXTS[name], THREE))


def test_a_bad_value_is_a_fault_of_its_own_slider():
    given = {"C": ("1", "1"), "epsilon": ("-1", "0.1"), "nu": ("unused", "1/2")}
    state = State(TEXTS["epsilon-svr"], THREE, given, "rbf", parameters={"degree": "x"})
    reply = picture(state)
    assert "nonnegative" in slider(reply, "epsilon").fault
    assert (slider(reply, "C").fault, slider(reply, "gamma").fault) == ("", "")
    assert "contours" not in reply


def test_a_kernel_that_the_problem_cannot_take_is_a_fault_of_the_kernel():
    assert "linear kernel" in picture(State(TEXTS["lasso"], THREE, kernel="rbf"))["kernel_fault"]


def test_a_nu_that_the_classes_cannot_meet_is_told_its_limit():
    reply = picture(State(TEXTS["nu-svc"], THREE, {"nu": ("0.9", "1/2")}))
    assert "at most 2/3" in slider(reply, "nu").fault


@pytest.mark.parametrize(
    ("given", "first", "text", "last"),
    [
        ("C: positive = 2^-5", "1/1024", "1/32", "32768"),
        ("C: nonnegative = 0", "0", "0", "10"),
        ("C: positive", "1/1024", "1", "32768"),
        ("0 < C < 1", "0.05", "0.5", "0.95"),
        ("nu: positive = 1/2", "0.05", "0.5", "1"),
    ],
)
def test_a_slider_keeps_to_the_range_of_its_given(given, first, text, last):
    primal = TEXTS["soft-margin"].replace("C: positive = 1", given)
    (own,) = picture(State(primal.replace("C*", "nu*") if "nu" in given else primal, THREE))[
        "givens"
    ]
    assert (own.stops[0], own.stops[own.place], own.stops[-1]) == (first, text, last)


def test_a_changed_default_or_kernel_line_wins_over_its_control():
    primal = TEXTS["soft-margin"].replace("= 1\n", "= 1/100\n", 1) + "kernel rbf\n"
    settled = picture(State(primal, THREE, {"C": ("8", "1")}, "poly"))["settled"]
    assert settled == {"given": {}, "kernel": "formula", "formula": "rbf", "kernel_line": "rbf"}
    chosen_since = picture(State(primal, THREE, kernel="poly", kernel_line="rbf"))
    assert chosen_since["settled"]["kernel"] == "poly"


def test_one_class_asks_for_the_other():
    assert picture(State(TEXTS["soft-margin"], THREE[:2]))["message"].endswith("both classes.")


@pytest.mark.parametrize(
    ("primal", "reason"),
    [
        (TEXTS["soft-margin"].replace("predict", "# "), "no `predict` line"),
        (TEXTS["soft-margin"].replace("sign,", "sign, c[i],"), "but not c"),
        ("min_x c^T x s.t. A x = b, x >= 0", "no `predict` line"),
        ("min x y s.t. x^2 + y^2 <= 1", "no `predict` line"),
    ],
)
def test_a_primal_that_cannot_be_drawn_is_derived_all_the_same(primal, reason):
    reply = picture(State(primal, THREE))
    assert reason in reply["message"]
    assert "<math" in reply["dual"]
    assert "Lagrangian" in panels.derivation(State(primal, []))["html"]


def test_a_path_is_read_as_text_and_never_opened(tmp_path):
    (path := tmp_path / "own.svm").write_text(TEXTS["soft-margin"])
    for text in (str(path), "soft-margin"):
        assert picture(State(text, THREE))["primal_fault"]["text"].startswith("line 1")
    marked = panels.working(State(TEXTS["hard-margin"], [], working=str(path)))
    assert len(marked["verdicts"]) == 1


PASTED = "min_{w,b} lambda/2 ||w||^2 + sum_i max(0, 1 - y_i (w'x_i + b))"


@pytest.mark.parametrize(
    ("primal", "settings"),
    [
        (TEXTS["svdd"], {"given": {"C": ("2^-3", "1")}, "kernel": "rbf"}),
        (TEXTS["nu-svr"], {"kernel": "poly", "parameters": {"gamma": "scale"}}),
        (TEXTS["soft-margin"] + "kernel rbf\n", {"kernel_line": "rbf"}),
        (PASTED, {"kernel": "formula", "formula": "exp(-norm(x - z)^2/s)"}),
    ],
)
def test_the_downloads_have_the_solution_on_screen_and_load_back(primal, settings, tmp_path):
    state, table = State(primal, clouds(12, 1), **settings), tmp_path / "points.csv"
    table.write_text(files.data(state)["text"])
    shown, text = panels.WorkedOut(Setup(state)).solution, files.primal(state)["text"]
    assert solve(text, table).decision == pytest.approx(shown.decision, abs=1e-6)
    assert primal.splitlines()[0].lstrip("# ") in text
    points = files.points(State(text, [], file=("points.csv", table.read_bytes())))["points"]
    assert picture(State(text, points))["score"] == pytest.approx(picture(state)["score"])


@pytest.mark.parametrize(
    ("content", "points"),
    [
        ("Lecture 3\nx;y;class\n1,5;2;no\n\n3;4;yes\n", [(1.5, 2, -1), (3, 4, 1)]),
        ("x,y\n1,0\n2,0\n5,1\n", [(1, 0, -1), (2, 0, -1), (5, 0, 1)]),
        ("x1,x2,y\n1,2,-1\n3,4,-1\n", [(1, 2, -1), (3, 4, -1)]),
    ],
)
def test_points_load_from_a_table_as_people_save_it(content, points):
    state = State(TEXTS["soft-margin"], [], file=("mine.csv", content.encode("utf-16")))
    assert files.points(state)["points"] == points


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("1,2,3,1\n4,5,6,0\n", "3 features"),
        ("1,2,a\n3,4,b\n5,6,c\n", "3 classes"),
        ("1,2,1\n" * 301, "301 rows"),
        ("1e7,2,1\n1,2,0\n", "past 1,000,000"),
        ("", "empty"),
    ],
    ids=lambda text: text[:10],
)
def test_a_table_that_the_board_cannot_hold_is_refused(content, reason):
    with pytest.raises(InputError, match=f"mine.csv.*{reason}"):
        files.points(State(TEXTS["soft-margin"], [], file=("mine.csv", content.encode())))


def test_a_handout_has_every_point_and_the_picture():
    text = files.handout(State(TEXTS["soft-margin"], clouds(50, 1), format="markdown"))["text"]
    assert "data:image/png" in text
    assert "| 50 | (" in text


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
    assert [row.solver for row in rows] == ["SMO", "Polyak", "Clarabel (outside)"]
    assert all(row.steps > 0 and row.difference < 1e-3 for row in rows)


@pytest.mark.parametrize(
    ("problem", "status"), [("hard-margin", "infeasible"), ("logistic", "unsupported")]
)
def test_clarabel_reports_on_the_primal(problem, status):
    comparison = compare(problem, {"x": [0, 1, 2], "y": [1, -1, 1]}, solvers=["clarabel"])
    assert comparison.by_kernel[0].runs[0].status == status
