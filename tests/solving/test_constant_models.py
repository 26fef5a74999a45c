"""An optimum whose w is 0 has no boundary, whatever round-off a solver leaves in w."""

import numpy as np
import pytest

import svmsym
from svmsym.plots.fitting import scene_of
from svmsym.plots.models import summary

ANGLES = np.arange(22) * 2 * np.pi / 22
RING = {
    "x": np.vstack([3 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), [0.2, 0.1]]).round(1),
    "y": [1] * 22 + [-1],
}
CROSSED = {"x": [[1.4, 1.4], [-0.8, -0.8], [1.4, -0.8], [-0.8, 1.4]], "y": [1, 1, -1, -1]}


@pytest.mark.parametrize("solver", ["auto", "general"])
@pytest.mark.parametrize(
    ("problem", "data", "given", "value"),
    [
        ("soft-margin", RING, {}, 1),
        ("soft-margin", RING, {"C": 30_000}, 1),
        ("l1-svm", RING, {}, 1),
        ("nu-svc", RING, {"nu": 0.05}, 0),
        ("one-class", {"x": RING["x"]}, {}, 0),
        ("logistic", CROSSED, {}, 0),
        ("ls-svm", CROSSED, {}, 0),
    ],
)
def test_a_constant_model_is_named_and_has_no_margin(problem, data, given, value, solver):
    solution = svmsym.solve(problem, data, given=given, solver=solver, witnesses=False)
    assert solution.constant == pytest.approx(value, abs=1e-9)
    assert "The best f is constant" in str(solution)
    assert solution.to_json().get("margin_width") is None
    scene = scene_of(solution)
    assert (scene.sample(20).contours(0), scene.margin) == ([], None)
    assert summary(scene).startswith("no boundary")


def test_a_margin_keeps_its_width_beside_a_huge_value_of_f():
    solution = svmsym.solve("hard-margin", {"x": [-1, 1, 10**8], "y": [-1, 1, 1]})
    assert (solution.geometry.level, solution.geometry.width) == (1, 2)


@pytest.mark.parametrize(
    ("problem", "data", "options"),
    [
        ("soft-margin", {"x": [0, 1, 3], "y": [-1, -1, 1]}, {"given": {"C": 1e-9}}),
        ("ridge", {"x": [0, 1, 3], "y": [1, 2, 4]}, {"given": {"lambda": 1e10}}),
        ("one-class", {"x": [0, 1]}, {"kernel": "rbf"}),
    ],
)
def test_a_model_that_is_only_flat_on_the_data_is_not_constant(problem, data, options):
    assert svmsym.solve(problem, data, solver="general", **options).constant is None
