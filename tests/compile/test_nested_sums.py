"""A sum of givens within another sum, such as a mean, is the same as the number that it gives."""

import numpy as np
import pytest

import svmsym

HEAD = "index i, j in N\ngiven x[i]: vector, s[i], p[i]: positive, m, n: positive\n"
PROBLEMS = {
    "constraint": "find w: vector\nminimize dot(w, w)/2\nsubject to\n"
    "sum[i]((s[i] - {mean})*dot(w, x[i])) >= 1",
    "objective": "find w: vector\nminimize dot(w, w) + sum[i]((s[i] - {mean} - dot(w, x[i]))^2)",
    "weight": "find w: vector\n"
    "minimize dot(w, w) + sum[i](p[i]/{total}*max(0, {mean} - s[i]*dot(w, x[i])))",
    "square as a weight": "find u[i]\n"
    "minimize sum[i]((s[i] - {mean})^2*u[i]^2)\nsubject to\nsum[i](u[i]) == {total}",
    "numbers": "find u[i]\nminimize sum[i](u[i]^2/{total})\nsubject to\n"
    "sum[i]((s[i] - {mean})*p[i]*u[i]) == {mean}",
}
DATA = {"x": [[1, 0], [0, 1], [2, 1], [1, 3]], "s": [1, 0, 0, 2], "p": [1, 2, 1, 3]}


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_a_nested_sum_solves_as_its_value_does(problem):
    data = DATA | {"m": np.mean(DATA["s"]), "n": sum(DATA["p"])}
    nested, plain = (
        svmsym.solve(HEAD + problem.format(mean=mean, total=total), data)
        for mean, total in (("sum[j](s[j])/N", "sum[j](p[j])"), ("m", "n"))
    )
    assert nested.status == plain.status == "optimal"
    assert nested.dual_objective == pytest.approx(plain.dual_objective, rel=1e-12)
