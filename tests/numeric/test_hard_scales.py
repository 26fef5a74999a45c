"""Scales at which doubles, or even 60 digits, can pass round-off for an optimum."""

from dataclasses import replace

import numpy as np
import pytest

from numeric import optimality
from numeric.exact.precise import dense_form, kernel_matrix, solve_small
from numeric.exact.solver import solve_exact
from numeric.forms import Tolerance
from numeric.kernel import Kernel
from numeric.monomials import Polynomial
from numeric.newton.extended import refined
from numeric.newton.fallback import second_order_fallback
from numeric.newton.pooling import solve_pooled
from tests.numeric import posing

USUAL = Tolerance(violation=1e-3)


def sample(count, width=2):
    random = np.random.default_rng(count)
    x = random.normal(size=(count, width))
    return x, x[:, 0] + random.normal(size=count) / 2


def nu_regression(x, y, C, nu, kernel):
    half, groups = C * nu * len(y) / 2, np.repeat([0, 1], len(y))
    qp = posing.regression(x, y, C, 0, kernel)
    return replace(qp, groups=groups, totals=np.array([half, -half]))


def assert_same_values(found, wanted):
    assert found.status == "optimal"
    assert found.values == pytest.approx(wanted.values, abs=1e-4 * np.ptp(wanted.values))


@pytest.mark.parametrize("unit", [1e-4, 1, 1e3, 1e5])
def test_the_unit_of_a_homogeneous_kernel_only_scales_a_nu_classifier(unit):
    x, y = sample(80, 3)
    kernel, signs = Kernel(outer=5), np.sign(y)
    wanted = solve_small(posing.nu_classifier(x, signs, 0.71, kernel))
    found = second_order_fallback(posing.nu_classifier(x * unit, signs, 0.71, kernel), USUAL)
    assert_same_values(replace(found, values=found.values / unit**10), wanted)


def test_a_kernel_that_cancels_more_than_60_digits_gets_more():
    x, y = sample(16, 1)
    qp = posing.regression((x * 1e6).round(), y, 1.0, 0.1, Kernel(offset=1.0, outer=7))
    K = kernel_matrix(qp.gram)
    a = solve_exact(dense_form(qp, K)).x
    wanted = (K @ (a[:16] + a[16:])).astype(float)
    assert second_order_fallback(qp, USUAL).values[:, 0] == pytest.approx(wanted, abs=1e-9)


def test_sums_past_the_range_of_doubles_end_unconverged():
    x, y = sample(12, 1)
    qp = posing.classifier(x * 1e150, np.resize([1, -1], len(y)), 1e12)
    assert second_order_fallback(qp, USUAL).status == "unconverged"


@pytest.mark.parametrize("count", [12, 80])
def test_the_weights_of_a_polynomial_kernel_give_its_values(count):
    x, y = sample(count)
    kernel = Kernel(scale=0.5, offset=2.0, outer=3)
    found = second_order_fallback(posing.classifier(x, np.sign(y), 10.0, kernel), USUAL)
    polynomial = Polynomial.of_weights(kernel, x.shape[1], found.weights[0])
    assert polynomial.at(x) == pytest.approx(found.values[:, 0])


@pytest.mark.parametrize("kernel", [posing.LINEAR, posing.rbf(0.5)])
def test_a_start_near_the_optimum_reaches_it_in_fewer_steps(kernel):
    x, y = sample(50)
    qp = posing.classifier(x, np.sign(y), 3.0, kernel)
    cold = solve_small(qp)
    for near in (cold.a, solve_small(posing.classifier(x, np.sign(y), 4.0, kernel)).a):
        assert_same_values(solve_small(qp, near), cold)
    assert solve_small(qp, cold.a).steps < cold.steps / 4


@pytest.mark.skipif(np.finfo(np.longdouble).eps > 1e-18, reason="no extended precision")
def test_extended_residuals_close_a_gap_that_doubles_leave_open():
    x, y = sample(60)
    qp, tolerance = posing.classifier(x, np.sign(y), 1e9, posing.rbf(0.5)), Tolerance(gap=1e-8)
    wanted = solve_small(qp)
    g = optimality.gradient(qp, wanted.a, optimality.values_of(qp, wanted.a))
    assert not optimality.is_met(qp, wanted.a, g, tolerance)
    assert refined(qp, tolerance, wanted.a).values == pytest.approx(wanted.values, abs=1e-7)


def test_repeated_rows_are_solved_as_weighted_ones():
    x, y = sample(20)
    signs, kernel = np.sign(y), posing.rbf(1e-4)
    qp = posing.classifier(np.tile(x, (64, 1)), np.tile(signs, 64), 1e12, kernel)
    found = second_order_fallback(qp, USUAL)
    wanted = solve_small(posing.classifier(x, signs, 64e12, kernel))
    assert_same_values(replace(found, values=found.values[:20]), wanted)


def test_a_tube_of_no_width_is_solved_with_its_pairs_pooled():
    x, y = sample(15, 4)
    qp = nu_regression(x, y, 1e4, 0.5, posing.rbf(1.0))
    found = solve_pooled(qp, solve_small)
    assert_same_values(found, solve_small(qp))
    assert optimality.memberships(qp) @ found.a == pytest.approx(qp.totals)
    assert optimality.values_of(qp, found.a) == pytest.approx(found.values, abs=1e-9)


def test_a_tube_with_a_width_cannot_be_pooled():
    x, y = sample(15, 4)
    assert solve_pooled(nu_regression(x, y, 0.01, 0.2, posing.rbf(1.0)), solve_small) is None
