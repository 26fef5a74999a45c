import pytest

from tests.solving.random_primals import disagreement, primal


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@pytest.mark.parametrize("seed", [0, 1, 2, *range(4, 12), 49, 57, 79, 93, 336, 343])
def test_status_and_optimum_are_those_that_cvxpy_finds(seed):
    problem = primal(seed)
    assert disagreement(problem)[0] == "", problem.text
