from itertools import product

import numpy as np
import pytest

import svmsym


@pytest.mark.parametrize("kernel", ["linear", "(x.z)^2", "rbf"])
def test_labellings_that_are_inferred_agree_with_a_solve_for_each(kernel):
    x = np.array([[0, 0], [1, 1], [2, 2], [-1, -1], [2, 0]])
    labellings = [(1, *rest) for rest in product((1, -1), repeat=len(x) - 1)][1:]
    solved = (
        svmsym.solve("hard-margin", {"x": x, "y": y}, kernel=kernel, witnesses=False)
        for y in labellings
    )
    expected = [y for y, own in zip(labellings, solved, strict=True) if own.status == "infeasible"]
    assert list(svmsym.shatter({"x": x}, kernel=kernel).inseparable) == expected
