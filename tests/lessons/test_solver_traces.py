"""Traces and comparisons on a user's own problem, judged by the certified optimum."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import svmsym

FOUR = {"x": [1, 2, 4, 5], "y": [-1, -1, 1, 1]}
Y = np.resize([1, -1], 8)
EIGHT = {"x": (np.random.default_rng(0).normal(size=(8, 2)) + 0.7 * Y[:, None]).round(1), "y": Y}


@pytest.mark.parametrize(
    ("problem", "solver", "kernel"),
    [
        *(("soft-margin", solver, "linear") for solver in ("platt", "smo", "polyak", "coordinate")),
        *(("soft-margin", solver, "rbf") for solver in ("platt", "chunking", "osuna")),
        ("soft-margin-l2", "platt", "linear"),
        ("epsilon-svr", "smo", "linear"),
        ("nu-svc", "smo", "rbf"),
        ("one-class", "osuna", "linear"),
        ("no-bias", "coordinate", "linear"),
        ("ridge", "cg", "linear"),
        ("ls-svm", "cg", "rbf"),
    ],
)
def test_the_steps_end_at_the_certified_optimum(problem, solver, kernel):
    found = svmsym.trace(svmsym.derive(problem), EIGHT, solver=solver, kernel=kernel)
    assert found.status == "optimal"
    last = float(found.steps[-1].objective)
    assert last == pytest.approx(found.solution.dual_objective, rel=1e-3)
    assert len(json.loads(found.render("json"))["trace"]["steps"]) == len(found.steps)
    assert "Step 1" in str(found)


def test_a_run_keeps_apart_the_multipliers_that_the_printed_dual_merges():
    tube = "min_{w,b} w'w/2 + sum_i max(0, |y_i - w'x_i - b| - 1/2)"
    found = svmsym.trace(tube, {"x": [1, 2, 4, 5], "y": [0, 2, 1, 5]}, solver="smo")
    assert found.arrival.passed


def test_a_pair_step_records_its_range_and_its_clipping():
    steps = svmsym.trace(svmsym.derive("soft-margin"), EIGHT, solver="smo").steps
    assert {step.details["clipped"] for step in steps} == {True, False}
    for step in steps:
        told = step.details
        new = step.point[told["moving"][-1]]
        assert isinstance(new, Fraction)
        assert new == min(max(told["unclipped"], told["L"]), told["H"])
        assert told["clipped"] == (new != told["unclipped"])


def test_polyak_names_the_variables_at_their_bounds():
    for step in svmsym.trace(svmsym.derive("no-bias"), EIGHT, solver="polyak").steps:
        assert step.details["active"] == [v for v, a in enumerate(step.point) if a in (0, 1)]


def test_osuna_never_works_on_more_than_its_size():
    steps = svmsym.trace(svmsym.derive("soft-margin"), EIGHT, solver="osuna", working_set=3).steps
    assert max(len(step.details["working"]) for step in steps) == 3


@pytest.mark.parametrize("field", ["eta", "unclipped"])
def test_the_derived_pair_update_catches_a_wrong_step(field):
    found = svmsym.trace(svmsym.derive("hard-margin"), FOUR, solver="platt")
    assert found.pair_update.check.passed
    first, *rest = found.steps
    wrong = replace(first, details={**first.details, field: first.details[field] + 1})
    assert replace(found, run=replace(found.run, steps=(wrong, *rest))).status == "check-failed"


def test_long_fractions_give_way_to_decimals():
    found = svmsym.trace(svmsym.derive("soft-margin"), EIGHT, solver="polyak")
    assert isinstance(found.steps[-1].objective, float)
    assert "200 digits" in found.run.why_inexact


def test_a_run_that_stops_short_is_not_called_optimal():
    stopped = svmsym.trace(svmsym.derive("hard-margin"), FOUR, solver="platt", max_steps=2)
    assert (len(stopped.steps), stopped.run.ending, stopped.status) == (2, "limit", "unconverged")
    # Platt's test for a small step refuses them all on these badly conditioned flowers.
    flowers = {"x": [[5.1, 1.6], [4.7, 1.6], [5, 1.5], [6.1, 2.5]], "y": [1, 1, -1, -1]}
    options = {"solver": "platt", "kernel": "(x.z + 1)^2", "tol": 0.01}
    stalled = svmsym.trace(svmsym.derive("hard-margin"), flowers, **options)
    assert (stalled.run.ending, stalled.status) == ("finished", "unconverged")


@pytest.mark.parametrize("solver", ["platt", "smo", "polyak"])
def test_a_ray_ends_the_trace_of_an_infeasible_problem(solver):
    found = svmsym.trace(svmsym.derive("hard-margin"), {"x": [1, 1], "y": [-1, 1]}, solver=solver)
    assert (found.run.ending, found.status) == ("ray", "infeasible")


@pytest.mark.parametrize(
    ("problem", "options", "complaint"),
    [
        ("soft-margin", {"solver": "plat"}, "Did you mean platt"),
        ("soft-margin", {"solver": "cg"}, "keep no bounds"),
        ("epsilon-svr", {"solver": "platt"}, "Try smo"),
        ("logistic", {}, "linear or quadratic"),
        ("soft-margin", {"start": [1, 0, 0, 0]}, "does not meet"),
        ("soft-margin", {"start": [0]}, "needs 4 numbers"),
        ("soft-margin", {"solver": "platt", "forced": {1: 9}}, "not one of the points"),
        ("soft-margin", {"max_steps": 0}, "step limit"),
    ],
)
def test_what_cannot_be_traced_is_refused_with_a_reason(problem, options, complaint):
    with pytest.raises(svmsym.SvmsymError, match=complaint):
        svmsym.trace(svmsym.derive(problem), FOUR, **options)


@pytest.mark.parametrize(
    ("options", "status"),
    [(["--trace"], 0), (["--trace", "--max-steps", 1], 1), (["--max-steps", 1], 2), ([], 2)],
)
def test_the_exit_status_says_whether_the_trace_arrived(svmsym_command, tmp_path, options, status):
    (data := tmp_path / "four.json").write_text(json.dumps(FOUR))
    result = svmsym_command("solve", "-p", "hard-margin", "-d", data, "--solver", "platt", *options)
    assert result.exit_code == status


def test_compared_solvers_agree_and_are_scored_on_the_test_data(tmp_path):
    (tmp_path / "train.csv").write_text("1,no\n2,no\n4,yes\n5,yes\n")
    (tmp_path / "test.csv").write_text("0,no\n2.5,yes\n3.5,yes\n6,yes\n")
    found = svmsym.compare(
        svmsym.derive("soft-margin"), tmp_path / "train.csv", test=tmp_path / "test.csv",
        kernels=["linear", "rbf"], solvers=["cg", "polyak", "smo", "general", "osuna"],
    )  # fmt: skip
    assert [compared.spectrum.rank for compared in found.by_kernel] == [1, 4]
    for compared in found.by_kernel:
        by_name = {row.solver: row for row in compared.runs}
        assert by_name.pop("cg").status == "unsupported"
        assert all(e.status == "optimal" and e.gap < 1e-6 for e in by_name.values())
        assert all(e.difference < 1e-4 for e in by_name.values())
        assert by_name["smo"].score == 0.75
    assert "75.00%" in str(found)


def test_the_condition_number_is_that_of_the_duals_matrix():
    data = {"x": [[1, 0], [0, 3]], "y": [1, -1]}
    (compared,) = svmsym.compare(svmsym.derive("no-bias"), data, solvers=["smo"]).by_kernel
    assert compared.spectrum.condition == pytest.approx(9)


def test_a_test_label_that_training_never_saw_is_refused():
    with pytest.raises(svmsym.InputError, match="labels that the training data do not: '7'"):
        svmsym.compare(svmsym.derive("soft-margin"), FOUR, test={"x": [1, 2], "y": [1, 7]})


def test_test_points_in_memory_get_the_scaling_of_the_training_file(tmp_path):
    (tmp_path / "train.csv").write_text("100,no\n200,no\n400,yes\n500,yes\n")
    test = {"x": [[150], [450]], "y": ["no", "yes"]}
    found = svmsym.compare(
        "hard-margin", tmp_path / "train.csv", test=test, scale="minmax", solvers=["exact"]
    )
    assert found.by_kernel[0].runs[0].score == 1
