"""The readable solvers, step by step, against Leon (2014) and Zjevík (2011)."""

from itertools import islice

import numpy as np
import pytest
from flint import fmpq

from numeric.arithmetic import rationals
from numeric.exact.precise import solve_small
from numeric.textbook.pairs import (
    chunking,
    coordinate_steps,
    decomposition_rounds,
    osuna,
    pair_steps,
)
from numeric.textbook.platt import EndlessStepError, platt_steps
from numeric.textbook.polyak import polyak_steps
from tests.numeric import posing
from tests.numeric.posing import INF, program

X, Y = rationals([1, 2, 4, 5]), rationals([-1, -1, 1, 1])
K = np.outer(X, X)


def written(numbers):
    return " ".join(map(str, numbers))


def updates(*problem):
    return [look.update for look in platt_steps(*problem) if look.update]


@pytest.mark.parametrize(
    ("x", "y", "kinds", "alpha"),
    [
        ([1, 3], [-1, 1], "release cg cg", "7/2 3/2"),
        ([1, 3, 4], [-1, 1, 1], "release cg cg shortened cg cg", "7/2 3/2 0"),
        (X, Y, "release cg cg shortened cg shortened cg cg", "0 13/2 7/2 0"),
    ],
)
def test_polyak_takes_the_known_steps(x, y, kinds, alpha):
    Q = (np.outer(x, x) + 1) * np.outer(y, y)
    steps = list(polyak_steps(program(Q, [-1] * len(y), lower=[0] * len(y))))
    assert written(step.kind for step in steps) == kinds
    assert written(steps[-1].x) == alpha


def test_without_bounds_polyak_is_conjugate_gradients():
    steps = polyak_steps(program([[4, 1], [1, 3]], [-1, -2]))
    assert [written(step.x) for step in steps] == ["1/4 1/2", "1/11 7/11"]


def test_coordinate_ascent_takes_the_known_steps():
    steps = coordinate_steps(program([[4, -1], [-1, 2]], [-1, -1]), rationals([5, 5]))
    assert [written(step.x) for step in islice(steps, 3)] == ["3/2 5", "3/2 5/4", "9/16 5/4"]


@pytest.mark.parametrize("steps", [polyak_steps, coordinate_steps, pair_steps])
def test_a_constraint_that_a_method_cannot_keep_is_refused(steps):
    with pytest.raises(ValueError, match="keep"):
        next(steps(program([[1]], [1], [[1]], [1], [False])))


def test_pair_steps_are_exact_in_rationals():
    qp = program(K * np.outer(Y, Y), [-1] * 4, [Y], [0], [True], lower=[0] * 4)
    assert written(list(pair_steps(qp))[-1].x) == "0 1/2 1/2 0"


@pytest.mark.parametrize(("rule", "largest"), [(chunking(4), 30), (osuna(6), 6)])
def test_working_set_rules_reach_the_optimum(rule, largest):
    x, y = posing.clouds(30)
    Q = x @ x.T * np.outer(y, y)
    qp = program(Q, -(y**2), [y], [0], [True], 0 * y, y**2, lambda v: np.array(v, float))
    rounds = list(decomposition_rounds(qp, rule, tolerance=1e-9))
    assert len(rounds) > 1
    assert max(len(turn.working) for turn in rounds) <= largest
    assert rounds[-1].steps[-1].x * y == pytest.approx(solve_small(posing.classifier(x, y, 1.0)).a)


def test_platt_replays_leons_seven_steps():
    problem = K, Y, fmpq(10000), fmpq(1, 1000), {1: 3, 6: 2}
    steps = updates(*problem)
    assert written(f"{step.i1}{step.i2}" for step in steps) == "30 01 12 13 12 23 21"
    assert written(step.threshold for step in steps) == "3/2 7/4 3 7/3 3 53/18 3"
    assert written(step.H for step in steps[:4]) == "10000 1/8 79999/8 159995/16"
    assert written(steps[5].errors) == "-23/24 1/36 0 71/72"
    assert written(steps[-1].alpha) == "0 1/2 1/2 0"
    changed = "".join(str(int(look.update is not None)) for look in platt_steps(*problem))
    assert changed == "111101110000000"


@pytest.mark.parametrize(("C", "apart"), [(1.0, 1.0), (INF, 4.0)])
def test_platt_in_doubles_nears_the_optimum(C, apart):
    x, y = posing.clouds(30, apart=apart)
    x[2] = x[0]
    a = updates(x @ x.T, y, C, 1e-7)[-1].alpha * y
    assert a @ x == pytest.approx(solve_small(posing.classifier(x, y, C)).weights[0], abs=1e-4)


def test_without_curvature_platt_goes_to_an_end_if_there_is_one():
    problem = rationals(np.ones((2, 2))), rationals([1, -1])
    assert written(updates(*problem, fmpq(3), fmpq(1, 1000))[-1].alpha) == "3 3"
    with pytest.raises(EndlessStepError):
        updates(*problem, INF, fmpq(1, 1000))
