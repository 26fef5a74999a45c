import numpy as np
import pytest

from numeric import optimality
from numeric.conic.quadratic import solve_sparse
from numeric.exact.solver import solve_exact
from numeric.forms import SmoothProgram
from numeric.newton.dense import solve_dense, solve_smooth
from tests.numeric import posing
from tests.numeric.posing import INF, assert_certified


def floats(numbers):
    return np.array(numbers, dtype=float)


def region(size, *rows, **bounds):
    return posing.program(None, [0] * size, *rows, **bounds, number=floats).region


def separable(f, slope, bend, where):
    """minimise Σ f(x_i)."""
    return SmoothProgram(lambda x: f(x).sum(), slope, lambda x: np.diag(bend(x)), where)


def entropy(where):
    return separable(lambda x: x * np.log(x), lambda x: np.log(x) + 1, lambda x: 1 / x, where)


def logarithm(where):
    return separable(lambda x: -np.log(x), lambda x: -1 / x, lambda x: x**-2, where)


def logistic(x, y, C):
    Q = (x @ x.T) * np.outer(y, y)
    return SmoothProgram(
        lambda a: a @ Q @ a / 2 + a @ np.log(a / C) + (C - a) @ np.log(1 - a / C),
        lambda a: Q @ a + np.log(a / (C - a)),
        lambda a: Q + np.diag(1 / a + 1 / (C - a)),
        region(len(y), [y], [0], [True], lower=0 * y, upper=C + 0 * y),
    )


OPTIMA = {
    "entropy": (entropy(region(3, [[1, 1, 1]], [1], [True], lower=[0] * 3)), [1 / 3] * 3),
    "repeated equality": (
        entropy(region(2, [[1, 1], [2, 2]], [1, 2], [True] * 2, lower=[0, 0])),
        [0.5, 0.5],
    ),
    "logarithm": (logarithm(region(2, [[1, 4]], [8], [False], lower=[0, 0])), [4, 1]),
    "far logarithm": (logarithm(region(2, [[1e-6, 1e6]], [2], [False], lower=[0, 0])), [1e6, 1e-6]),
    "exponential": (
        separable(lambda x: np.exp(x) - 900 * x, lambda x: np.exp(x) - 900, np.exp, region(1)),
        [np.log(900)],
    ),
    "power": (
        separable(
            lambda x: x**1.5 - 3 * x,
            lambda x: 1.5 * x**0.5 - 3,
            lambda x: 0.75 / x**0.5,
            region(1, lower=[0]),
        ),
        [4],
    ),
}


@pytest.mark.parametrize("name", OPTIMA)
def test_smooth_programs_reach_their_known_optima(name):
    program, x = OPTIMA[name]
    found, where = solve_smooth(program), program.region
    assert found.status == "optimal"
    assert found.x == pytest.approx(x, rel=1e-8, abs=1e-12)
    slopes = program.gradient(found.x)
    slopes += found.row_multipliers @ where.rows + found.bound_multipliers
    assert abs(slopes).max() <= 1e-9 * max(abs(program.gradient(found.x)).max(), 100)
    assert (found.row_multipliers[~where.equal] >= -1e-12).all()
    assert (found.bound_multipliers[np.isinf(where.upper)] <= 1e-12).all()


@pytest.mark.parametrize(
    "program",
    [
        entropy(region(2, [[1, 1]], [-1], [True], lower=[0, 0])),
        logarithm(region(2, lower=[0, 0], upper=[1, INF])),
        separable(lambda x: x, np.ones_like, np.zeros_like, region(1)),
    ],
)
def test_a_smooth_program_without_an_optimum_gets_none(program):
    assert solve_smooth(program) is None


@pytest.mark.parametrize(("C", "apart"), [(1, 1), (1e4, 1), (1e-6, 1), (100, 8)])
def test_the_logistic_dual_meets_its_primal(C, apart):
    x, y = posing.clouds(100, apart=apart)
    x[0, 0] = 30
    program = logistic(x, y, C)
    found = solve_smooth(program)
    w = (found.x * y) @ x
    primal = w @ w / 2 + C * np.logaddexp(0, -y * (x @ w + found.row_multipliers[0])).sum()
    assert found.status == "optimal"
    assert -program.value(found.x) == pytest.approx(primal, rel=1e-9)


def test_doubles_agree_with_rationals_on_degenerate_programs():
    for seed in range(150):
        qp = posing.random_program(seed, floats)
        found = solve_dense(qp, 1e-10) or solve_sparse(qp.Q, qp.c, qp.region)
        assert_certified(qp, found, 1e-6)
        exact = solve_exact(posing.random_program(seed)).status
        assert (found.status == "optimal") == (exact == "optimal")


@pytest.mark.parametrize("is_dense", [True, False])
def test_a_polished_answer_lies_exactly_on_its_bounds(is_dense):
    kernel = posing.classifier(*posing.clouds(150), 1.0, posing.rbf(0.5))
    Q, rows = optimality.block(kernel, kernel.points), optimality.memberships(kernel)
    qp = posing.program(Q, -kernel.p, rows, [0], [True], kernel.lower, kernel.upper, floats)
    found = solve_dense(qp, 1e-10) if is_dense else solve_sparse(qp.Q, qp.c, qp.region)
    assert_certified(qp, found, 1e-10)
    assert ((found.x == 0) | (abs(found.x) > 1e-6)).all()
