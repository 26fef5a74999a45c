from itertools import pairwise

import numpy as np
import pytest
from flint import fmpq

from numeric.arithmetic import Rationals
from numeric.exact.faces import optimal_set
from numeric.exact.path import NoOptimumError, solution_path
from numeric.exact.solver import gradient_at, multiplier_interval, solve_exact
from numeric.standard import Standard
from tests.numeric import posing
from tests.numeric.posing import INF, classifier, program, written_out

NAMED = {case["name"]: written_out(posing.posed(case)) for case in posing.CASES}


def multiplier_intervals(qp, found):
    problem = Standard.of(qp).within(Rationals())
    x = np.append(found.x, qp.region.limits - qp.region.rows @ found.x)
    g, rows = gradient_at(problem, x), range(len(problem.b))
    return [multiplier_interval(problem.A, problem.box, x, g, row) for row in rows]


def value(qp, x):
    return x @ (qp.Q @ x / 2 + qp.c)


@pytest.mark.parametrize(
    ("qp", "dimension"),
    [
        (NAMED["ir-book-three-points"], 0),
        (NAMED["no-free-support-vector"], 0),
        (NAMED["square-multipliers-not-unique"], 1),
        (NAMED["six-points-two-triangles"], 1),
        (program(None, [0, 0, 1], lower=[0] * 3), 2),
        (program(None, [0, 0], [[1, 1]], [0], [False], lower=[0, 0]), 0),
        (program(None, [], [], [1], [False]), 0),
    ],
)
def test_the_optimal_set_has_its_known_dimension(qp, dimension):
    assert optimal_set(qp, solve_exact(qp)).dimension == dimension


def test_a_segment_of_multipliers_has_both_its_ends():
    qp, half = NAMED["square-multipliers-not-unique"], fmpq(1, 2)
    ends = optimal_set(qp, solve_exact(qp)).ends
    assert {tuple(end) for end in ends} == {(half, -half, 0, 0), (0, 0, -half, half)}


def test_a_half_line_of_optima_has_one_end():
    qp = program(None, [0], lower=[2])
    start, end = optimal_set(qp, solve_exact(qp)).ends
    assert (list(start), end) == ([2], None)


@pytest.mark.parametrize(
    ("qp", "interval"),
    [
        (NAMED["no-free-support-vector"], (fmpq(-15, 16), fmpq(1, 16))),
        (NAMED["svr-four-points-by-hand"], (fmpq(1, 2), fmpq(1, 2))),
        (NAMED["li-hang-three-points"], (-2, -2)),
        (written_out(classifier([[1], [2]], [1, 1], 1.0)), (1, INF)),
    ],
)
def test_the_bias_has_its_known_interval(qp, interval):
    assert multiplier_intervals(qp, solve_exact(qp)) == [interval]


def test_two_points_have_one_breakpoint():
    first, last = solution_path(*(written_out(classifier([[1], [-1]], [1, -1], C)) for C in (0, 1)))
    assert (first.start, first.end, last.end) == (0, fmpq(1, 2), INF)
    assert first.x.tolist() == [[0, 0], [1, -1]]
    assert last.x.tolist() == [[fmpq(1, 2), fmpq(-1, 2)], [0, 0]]


@pytest.mark.parametrize("seed", range(12))
def test_the_path_is_optimal_throughout_on_degenerate_data(seed):
    x, y = posing.clouds(10, seed=seed)
    x = np.round(x)
    pieces = solution_path(*(written_out(classifier(x, y, C)) for C in (0, 1)))
    assert (pieces[0].start, pieces[-1].end) == (0, INF)
    assert all(left.end == right.start for left, right in pairwise(pieces))
    for piece in pieces:
        end = piece.start + 100 if piece.end == INF else piece.end
        for t in ((9 * piece.start + end) / 10, end):
            qp = written_out(classifier(x, y, 1))
            qp.region.lower[:] *= t
            qp.region.upper[:] *= t
            a, b = (
                piece.x[0] + t * piece.x[1],
                (piece.row_multipliers[0] + t * piece.row_multipliers[1])[0],
            )
            found = solve_exact(qp)
            ((low, high),) = multiplier_intervals(qp, found)
            assert (qp.region.lower <= a).all()
            assert (a <= qp.region.upper).all()
            assert value(qp, a) == value(qp, found.x)
            assert low <= b <= high


def test_the_linear_term_may_carry_the_parameter():
    pieces = solution_path(*(program([[1]], [1 - t], lower=[0], upper=[2]) for t in (0, 1)))
    assert [piece.end for piece in pieces] == [1, 3, INF]


def test_a_parameter_without_an_optimum_is_named():
    with pytest.raises(NoOptimumError, match="parameter is 3"):
        solution_path(*(program([[1]], [0], [[1]], [t], [True], upper=[1]) for t in (0, 1)))
