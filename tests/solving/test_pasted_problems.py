"""Solving a pasted problem answers its text, and says what the reading assumed."""

import io

import pytest

import svmsym

MARGIN = "min_{w,b} ||w||^2/2 s.t. y_i (w'x_i + b) >= 1"
SOFT = "min_{w,b,ξ} w·w + C Σ_i ξ_i s.t. y_i(w·x_i+b) ≥ 1−ξ_i"
BALL = "min_{R,a,ξ} R^2 + C Σ_i ξ_i s.t. ||x_i − a||^2 ≤ R^2 + ξ_i, ξ_i ≥ 0"
POINTS = [[1, 1], [2, 0], [2, 3]]


@pytest.mark.parametrize("notation", [None, "dot"])
@pytest.mark.parametrize(
    ("cost", "optimum", "words"),
    [("1/4", 0.5, "is imposed"), ("1/2", 1, "is imposed"), ("1", 1, "is left out")],
)
def test_a_squared_radius_never_falls_below_0(cost, optimum, words, notation):
    solution = svmsym.solve(BALL, {"x": [[0], [2]], "C": cost}, notation=notation)
    assert solution.primal_objective == pytest.approx(optimum)
    assert solution.primal["R2"] >= -1e-9
    assert f"R2 ≥ 0 {words}" in " ".join(str(solution).split())


def test_the_data_of_a_ball_that_is_solved_twice_are_read_once(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b'{"x": [[0], [2]], "C": 0.25}')))
    assert svmsym.solve(BALL, "-").primal_objective == pytest.approx(0.5)


def test_in_symbols_a_ball_is_not_said_to_be_unbounded():
    solution = svmsym.solve(BALL, {"x": [[0], [2]], "C": "C"})
    assert {region.status for region in solution.regions} == {"optimal"}
    assert "Outside these regions" in str(solution)


@pytest.mark.parametrize(
    "report",
    [
        lambda: svmsym.solve("min x^2 s.t. x > 1"),
        lambda: svmsym.solve(f"{SOFT}, ξ_i > 0", {"x": POINTS, "y": [-1, -1, 1], "C": 1}),
        lambda: svmsym.check_dual(MARGIN, "max 1'a - ½ (a∘y)' K (a∘y) s.t. y'a = 0, a > 0"),
    ],
    ids=["plain", "with data", "a dual"],
)
def test_a_solve_and_a_check_say_what_the_reading_assumed(report):
    found = report()
    assert "A strict bound" in " ".join(str(found).split())
    assert "A strict bound" in str(found.to_json())
