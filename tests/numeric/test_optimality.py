import numpy as np
import pytest

from numeric import optimality
from numeric.forms import Tolerance
from tests.numeric import posing
from tests.numeric.posing import INF, classifier, regression

X, Y = posing.clouds(12)
VARIANTS = posing.variants(12)


def slopes(qp, a):
    return optimality.gradient(qp, a, optimality.values_of(qp, a))


@pytest.mark.parametrize("name", VARIANTS)
def test_the_gradient_from_values_is_that_of_the_matrix(name):
    qp = VARIANTS[name]
    a = np.random.default_rng(0).normal(size=len(qp.p))
    assert slopes(qp, a) == pytest.approx(optimality.block(qp, np.arange(len(a))) @ a - qp.p)


@pytest.mark.parametrize(
    ("qp", "loss"),
    [
        (classifier(X, Y, 2.0), lambda slack: 2 * slack),
        (classifier(X, Y, ridge=np.full(12, 0.5)), lambda slack: slack**2),
    ],
)
def test_the_gap_is_the_primal_less_the_dual(qp, loss):
    a = 0.1 * Y
    found = optimality.solution(qp, a, "unconverged", 0, "")
    w, b = a @ X, -found.multipliers[0, 0]
    primal = w @ w / 2 + loss(np.maximum(1 - Y * (X @ w + b), 0)).sum()
    gap, _ = optimality.duality_gap(qp, a, slopes(qp, a))
    assert gap == pytest.approx(primal + found.objective)


def test_a_violated_hard_margin_is_not_a_closed_gap():
    qp, a = classifier([[1], [-1]], [1, -1]), np.zeros(2)
    assert not optimality.is_met(qp, a, slopes(qp, a), Tolerance(gap=1e-3))


def test_tiny_targets_do_not_pass_under_an_absolute_tolerance():
    qp, a = regression(X, 1e-5 * Y, 1.0, 0.0), np.zeros(24)
    assert optimality.violation(qp, a, slopes(qp, a)) < 1e-3
    assert not optimality.is_met(qp, a, slopes(qp, a), Tolerance(violation=1e-3))


def test_half_lines_have_their_end_for_a_midpoint():
    assert list(optimality.midpoints(np.array([[1, 3], [1, INF], [-INF, INF]]))) == [2, 1, 0]


@pytest.mark.parametrize("nu", [0.01, 0.5, 0.9, 1.0])
def test_a_feasible_start_meets_the_totals_within_the_bounds(nu):
    qp = posing.nu_classifier(X, Y, nu)
    a = optimality.feasible_start(qp)
    assert optimality.memberships(qp) @ a == pytest.approx(qp.totals)
    assert (np.clip(a, qp.lower, qp.upper) == a).all()
