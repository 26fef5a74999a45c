"""A refusal only gives advice that works when it is followed."""

import re

import pytest

import svmsym
from svmsym.duality.pipeline import dualise
from svmsym.language.checker import parse_problem

FORM = "given P: R^(n*n), q: R^n; find x: R^n; "
CIRCLE = "find u, v; minimize u + v; subject to; "
SQUARES = "index i, j in N; given C, x[i]; find a[i]; minimize C*sum[i, j](a[i]*a[j]*x[i]*x[j])"
SPHERE = "index i in N; given x[i]; find c, R >= 0; minimize R^2; subject to; (c - x[i])^2 <= R^2"


def dual_of(lines):
    return dualise(parse_problem(lines.replace("; ", "\n")))


@pytest.mark.parametrize(
    ("text", "advice", "edits"),
    [
        ("given C; find u; maximize C*log(u) - u", "Declare C `pos", {"n C": "n C: nonnegative"}),
        ("given C; find u; minimize C*log(u) + u", "need `-C`", {"n C": "n D >= 0", "C*": "-D*"}),
        ("given a, b; find u; minimize (a - b)*u^2", "need `a - b`", {", b": " >= 0", " - b": ""}),
        ("given c: R^n; find x: R^n; minimize c^T*(x^2)", "`> 0`", {"c: R^n": "c: R^n > 0"}),
        (SQUARES, "Declare C `positive`", {"C,": "C: positive,"}),
        (FORM + "maximize x^T*P*x + q^T*x", "minus a `psd`", {"R^(n*n)": "psd(n)", "*P": "*(-P)"}),
        (CIRCLE + "u^2 + v^2 == 1", "with `<=`", {"==": "<="}),
        (CIRCLE + "log(u) == -v", "with `>=`", {"==": ">="}),
        (SPHERE, "make its square the unknown", {"R^2": "R"}),
        ("given p; find u; maximize u^p - u", "`given 0 < p < 1`", {"n p": "n 0 < p < 1"}),
        ("given p; find u; minimize u^(p - 1) - u", "keeps `p - 1 > 1`", {"n p": "n p > 2"}),
    ],
)
def test_following_the_advice_gives_a_dual(text, advice, edits):
    with pytest.raises(svmsym.UnsupportedError, match=re.escape(advice)):
        dual_of(text)
    for old, new in edits.items():
        text = text.replace(old, new)
    assert not dual_of(text).dual.objective.has("unknown")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("given C; find u; minimize -C*u^2", "Declare"),
        ("given a; find u, v; minimize a*u^2 + u*v", "Declare"),
        ("given p; find u; maximize abs(u)^p - u", "Declare"),
        ("given S: pd(n); find x: R^n; minimize x^T*inv(-S)*x", "Declare"),
        ("given A: R^(n*n), B: psd(n); find t; minimize t; subject to; A*B << t*eye(n)", "Declare"),
        ("given p: positive; find x: R^n; minimize norm(x, p/2) + sum(x)", "given p/2"),
        ("find x: R^n; maximize -1/norm(x, 1)", "Minimise"),
        ("find u, v; minimize u^2/sin(v)", "Add the constraint"),
        ("find u; minimize u - u^2", "its square"),
        (CIRCLE + "u*v >= -1", "sqrt"),
        (CIRCLE + "u*v == 1", "inequality"),
    ],
)
def test_advice_that_would_not_work_is_not_given(text, advice):
    with pytest.raises(svmsym.UnsupportedError) as caught:
        dual_of(text)
    assert advice not in str(caught.value)
