"""The numbers behind the pictures, against values that are known on paper."""

import subprocess
import sys

import numpy as np
import pytest

import svmsym
from svmsym.plots.duality import image_of
from svmsym.plots.fitting import estimator_scene, scene_of
from svmsym.plots.lift import lift_of
from svmsym.plots.paths import sampled
from svmsym.plots.traces import pair_step

LINE = {"x": [[1], [2], [3], [4], [6], [7], [8]], "y": [-1, -1, 1, -1, 1, 1, 1]}
PLANE = {"x": [[0, 0], [0, 2], [4, 0], [4, 2], [2.5, 1], [-1, 1]], "y": [-1, -1, 1, 1, -1, -1]}
RING = {"x": [[0, 0.5], [0.5, 0], [2, 0], [0, -2], [-2, 1], [1, 2]], "y": [1, 1, -1, -1, -1, -1]}
FOUR = {"x": [[1], [3], [4], [6]], "y": [-1, 1, 1, -1]}


@pytest.mark.parametrize("problem", ["soft-margin", "hinge-loss"])
def test_a_line_has_its_threshold_margins_and_slacks(problem):
    scene = scene_of(svmsym.solve(problem, LINE))
    crossings = [scene.sample().crossings(level * scene.margin) for level in (-1, 0, 1)]
    assert np.ravel(crossings) == pytest.approx([2, 4, 6])
    assert scene.slacks == pytest.approx([0, 0, 1.5, 1, 0, 0, 0])
    assert scene.support.tolist() == [False, True, True, True, True, False, False]


def test_a_steep_f_keeps_its_accuracy_and_its_least_support_vector():
    data = {"x": [[0], [1], [-30], [40]], "y": [-1, 1, 1, 1]}
    solution = svmsym.solve("hard-margin", data, kernel="poly", degree=5, gamma=1, coef0=1)
    scene, alpha = scene_of(solution), solution.exact["alpha"]
    assert 0 < alpha[2] < 1e-6 * alpha.max()
    assert (scene.score, scene.support.tolist()) == (1, (alpha > 0).tolist())


def test_a_slack_runs_straight_to_the_points_own_margin():
    solution = svmsym.solve("soft-margin", PLANE, given={"C": 0.3})
    scene, steepness = scene_of(solution), np.linalg.norm(solution.primal["w"])
    lengths = [np.linalg.norm(np.diff(s, axis=0)) for s in scene.slack_segments(scene.sample())]
    slacks = solution.primal["xi"][solution.primal["xi"] > 0]
    assert len(slacks)
    assert sorted(lengths) == pytest.approx(sorted(slacks / steepness))


def test_every_slack_is_drawn_where_the_axes_differ_in_scale():
    x = [[150, 7.5], [170, 7], [140, 8], [160, 6.5], [110, 2], [120, 1.5], [100, 2.5], [130, 3]]
    scene = scene_of(svmsym.solve("soft-margin", {"x": x, "y": [-1] * 4 + [1] * 4}, kernel="rbf"))
    assert len(scene.slack_segments(scene.sample())) == np.count_nonzero(scene.slacks) > 0


@pytest.mark.parametrize(
    ("problem", "data", "name"),
    [("nu-svc", PLANE, "rho"), ("nu-svr", {**LINE, "y": [1, 3, 2, 5, 4, 8, 6]}, "epsilon")],
)
def test_a_margin_that_is_an_unknown_is_read_off_the_constraints(problem, data, name):
    solution = svmsym.solve(problem, data)
    assert scene_of(solution).margin == pytest.approx(solution.primal[name])


def test_an_estimator_and_a_solution_make_the_same_scene():
    fitted = svmsym.SVC(kernel="linear", tol=1e-8).fit(LINE["x"], LINE["y"])
    own, solved = (
        estimator_scene(fitted, *LINE.values()),
        scene_of(svmsym.solve("soft-margin", LINE)),
    )
    assert own.sample().values == pytest.approx(solved.sample().values, abs=1e-5)
    assert (own.support == solved.support).all()


@pytest.mark.parametrize(
    ("data", "kernel", "dimension"),
    [
        (FOUR, {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}, 2),
        (RING, {"kernel": "poly", "degree": 2, "gamma": 1}, 3),
        (RING, {"kernel": "rbf", "gamma": 0.5}, 2),
    ],
)
def test_a_lift_makes_the_model_flat_and_keeps_its_margin(data, kernel, dimension):
    solution = svmsym.solve("hard-margin", data, **kernel)
    lift = lift_of(solution, scene_of(solution))
    assert lift.images.shape[1] == dimension
    assert lift.images @ lift.weights + lift.offset == pytest.approx(solution.decision)
    assert 2 / np.linalg.norm(lift.weights) == pytest.approx(solution.geometry.width)


@pytest.mark.parametrize(
    ("problem", "slope", "gap"),
    [
        ("find x\nminimize x^2 + x\nsubject to\n x + 1 <= 0", -1, 0),
        ("find x\nminimize x^2 + x\nsubject to\n x - 1 <= 0", 0, 0),
        ("find x, y\nmaximize x + y\nsubject to\n x^2 + y^2 <= 2", 0.5, 0),
        ("find x\nminimize x^4 - 2*x^2\nsubject to\n x == 0", 0, 1),
    ],
)
def test_the_duals_line_touches_the_set_and_does_not_cut_it(problem, slope, gap):
    solution = svmsym.solve(problem)
    image = image_of(solution)
    g, f = image.pairs.T
    clearance = solution.instance.problem.sign * (f - image.bound - image.slope * g)
    assert -1e-6 < clearance.min() < 1e-4
    assert not image.is_cut
    assert (image.slope, image.optimum[1] - image.bound) == pytest.approx((slope, gap), abs=1e-6)


@pytest.mark.parametrize("solver", ["smo", "platt"])
def test_a_pair_step_ends_at_the_best_point_of_its_segment(solver):
    trace = svmsym.trace("soft-margin", LINE, solver=solver, given={"C": 0.3})
    for number, taken in enumerate(trace.steps, start=1):
        step = pair_step(trace, number)
        along = step.objective(step.on_line(np.linspace(*step.ends, 50)))
        assert step.objective(step.new) == pytest.approx(float(taken.objective))
        assert along.max() <= float(taken.objective) + 1e-12


def test_a_sampled_path_passes_its_last_breakpoint_and_meets_the_solutions():
    path = svmsym.path("soft-margin", LINE)
    places, values = sampled(path)
    assert places[0] < path.breakpoints[0] < path.breakpoints[-1] < places[-1]
    solved = svmsym.solve("soft-margin", LINE, given={"C": places[40]})
    assert values["w"][40] == pytest.approx(solved.primal["w"])


def test_a_scene_needs_no_matplotlib_and_a_picture_no_pyplot():
    script = (
        "import sys, svmsym, svmsym.cli, svmsym.plots.fitting as fitting\n"
        f"solution = svmsym.solve('soft-margin', {PLANE})\n"
        "fitting.scene_of(solution).sample().contours(0)\n"
        "assert 'matplotlib' not in sys.modules\n"
        "svmsym.plot(solution).encoded('png')\n"
        "assert {'matplotlib.pyplot', 'sklearn', 'numba'}.isdisjoint(sys.modules)\n"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 0
