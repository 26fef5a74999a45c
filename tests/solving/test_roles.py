"""Roles and margins do not depend on how the constraints are written."""

import math

import numpy as np
import pytest

import svmsym
from svmsym.plots.fitting import scene_of

THREE = {"x": [[1, 1], [2, 0], [2, 3]], "y": [-1, -1, 1]}
LINE = {"x": [[-3], [-1], [0.5], [1], [3], [-0.5]], "y": [-1, -1, -1, 1, 1, -1]}
SLOPE = {"x": [[k] for k in range(7)], "y": [0, 1, 3, 2, 5, 4, 8]}
ON, OUTSIDE = "on the margin", "outside the margin"
PER_CLASS = ["F >= 1 for i: y[i] == 1", "F <= -1 for i: y[i] == -1"]
SOFT = ["F >= 1 - p[i] for i: y[i] == 1", "F <= -1 + p[i] for i: y[i] == -1"]


def problem(cost="0", constraints=(), slacks="", label=": sign"):
    lines = [
        "index i in N",
        f"given x[i]: vector, y[i]{label}, C: positive = 1",
        f"find w: vector, b{slacks}",
        f"minimize dot(w, w)/2 + C*({cost})",
        *["subject to"] * bool(constraints),
        *(f"  {constraint}" for constraint in constraints),
        "predict dot(w, x) + b",
    ]
    return "\n".join(lines).replace("F", "(dot(w, x[i]) + b)")


@pytest.mark.parametrize("caps", [[], ["F >= -7/5 for i: y[i] == -1"], ["F >= -7/5"]])
def test_a_constraint_for_each_class_sets_one_margin_and_a_cap_none(caps):
    solution = svmsym.solve(problem(constraints=PER_CLASS + caps), THREE)
    assert solution.geometry.roles == (ON, OUTSIDE, ON)
    assert solution.geometry.width == pytest.approx(math.sqrt(5))


@pytest.mark.parametrize(
    "text",
    [
        problem("sum[i](p[i])", SOFT, ", p[i] >= 0"),
        problem("sum[i: y[i] == 1](max(0, 1 - F)) + sum[i: y[i] == -1](max(0, 1 + F))"),
        problem("sum[i](max(-1, -y[i]*F))"),
    ],
    ids=["one slack", "two hinges", "a floor of -1"],
)
def test_every_way_to_write_the_soft_margin_has_its_picture(text):
    found, usual = (svmsym.solve(own, LINE) for own in (text, "soft-margin"))
    assert found.geometry == usual.geometry
    assert OUTSIDE in found.geometry.roles
    assert scene_of(found).slacks == pytest.approx(scene_of(usual).slacks)


@pytest.mark.parametrize(
    "text",
    [
        problem("sum[i](max(0, abs(y[i] - F) - 1))", label=""),
        problem("sum[i](max(1, abs(y[i] - F)))", label=""),
        problem("sum[i](p[i])", ["abs(y[i] - F) <= 1 + p[i]"], ", p[i] >= 0", label=""),
    ],
    ids=["in the loss", "a floor of 1", "in a constraint"],
)
def test_a_tube_is_read_through_an_absolute_value(text):
    solution = svmsym.solve(text, SLOPE)
    places = ["inside"] * 2 + ["on"] * 4 + ["outside"]
    assert solution.geometry.roles == tuple(f"{place} the tube" for place in places)
    scene = scene_of(solution)
    assert (scene.margin, scene.slacks.tolist()) == (1, [0] * 6 + [1])


def test_an_unlabelled_point_has_no_role():
    data = {**THREE, "y": [-1, 1, 1], "known": [1, 0, 1], "W": np.zeros((3, 3))}
    geometry = svmsym.solve("laplacian-svm", data).geometry
    assert geometry.roles == (ON, "no role", ON)
    assert geometry.width == pytest.approx(math.sqrt(5))


@pytest.mark.parametrize(
    "text",
    [
        problem(constraints=["F >= 2 for i: y[i] == 1", PER_CLASS[1]]),
        problem("sum[i: y[i] == -1]((F + 1)^2)", PER_CLASS[:1]),
    ],
    ids=["uneven", "one-sided"],
)
def test_no_width_is_given_unless_both_classes_keep_one_margin(text):
    geometry = svmsym.solve(text, THREE).geometry
    assert (geometry.roles[2], geometry.level, geometry.width) == (ON, None, None)


def test_a_bound_on_the_model_is_no_tube():
    text = problem("sum[i]((y[i] - F)^2)", ["F >= 0 for i: y[i] >= 0"], label="")
    assert svmsym.solve(text, SLOPE).geometry is None


def test_a_modelled_slack_leaves_the_margin_where_it_is():
    solution = svmsym.solve("svm-plus", {**LINE, "z": [[0], [0], [1], [1], [0], [0]]})
    margins = solution.decision * LINE["y"]
    assert [role == ON for role in solution.geometry.roles] == np.isclose(margins, 1).tolist()
    assert solution.geometry.level == pytest.approx(1)


def test_a_path_has_the_same_roles_for_a_constraint_on_each_class():
    text = problem("sum[i](p[i])", SOFT, ", p[i] >= 0")
    found, usual = (svmsym.path(own, THREE) for own in (text, "soft-margin"))
    assert [s.roles for s in found.stretches] == [s.roles for s in usual.stretches]


@pytest.mark.parametrize(
    "cost", ["sum[i](p[i])", "sum[i: y[i] == 1](p[i]) + sum[i: y[i] == -1](p[i])/5"]
)
def test_smo_takes_one_slack_under_a_constraint_for_each_class(cost):
    text = problem(cost, SOFT, ", p[i] >= 0")
    found, exact = svmsym.solve(text, LINE, solver="smo"), svmsym.solve(text, LINE)
    assert svmsym.trace(text, LINE, solver="smo").arrival.passed
    assert found.status == "optimal"
    assert found.primal["p"] == pytest.approx(exact.primal["p"], abs=1e-6)
    assert found.geometry.roles == exact.geometry.roles


def test_a_label_may_stand_in_the_conditions_of_some_constraints_and_in_the_formula_of_another():
    derivation = svmsym.derive("""
        index i in N
        given x[i]: vector, y[i]: sign
        find w: vector, b
        minimize dot(w, w)/2
        subject to
          dot(w, x[i]) + b >= 1 for i: y[i] == 1
          dot(w, x[i]) + b <= -1 for i: y[i] == -1
          y[i]*(dot(w, x[i]) + b) <= 5""")
    assert "Slater" in str(derivation)


def test_a_bound_may_tie_a_multiplier_for_each_point_to_a_single_one():
    text = problem("sum[i](p[i])", [*SOFT, "sum[i](p[i]) <= 100"], ", p[i] >= 0")
    assert svmsym.solve(text, LINE).status == "optimal"


def test_solving_again_generates_no_more_code():
    functions = svmsym.solve("soft-margin", LINE).derivation.functions
    count = len(functions._compiled)
    assert svmsym.solve("soft-margin", LINE).derivation.functions is functions
    assert len(functions._compiled) == count
