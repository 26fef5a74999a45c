import pytest
import sympy
from sympy import Abs, Eq, Implies, IndexedBase, Matrix, MatrixSymbol, Ne, Piecewise, Q, Sum, Symbol

import svmsym
from svmsym import InputError, dot
from svmsym.api.symbolic import SymbolicProblem
from tests.sameness import PRIMALS, difference, names_of

i, j, k, N, K, m, n, b, w, s, t = sympy.symbols("i j k N K m n b w s t")
C = Symbol("C", positive=True)
x, y, u, c, W = map(IndexedBase, "xyucW")
slack, row = IndexedBase(r"\xi^*", nonnegative=True), sympy.Idx("i", N)
A, P = MatrixSymbol("A", m, n), MatrixSymbol("P", n, n)
v, q, h = MatrixSymbol("v", n, 1), MatrixSymbol("q", n, 1), MatrixSymbol("h", m, 1)
pair = MatrixSymbol("v", 2, 1)

MATRICES = "given A: R^(m*n), P: pd(n), q: R^n, h: R^m\nfind v: R^n\n"
SERIES = "index i, j in N\ngiven y[i], C: positive\nfind u[i]\nminimize sum[i]((u[i] - y[i])^2)"
VARIATION = f"{SERIES} + C*sum[i](abs(u[i + 1] - u[i]))"


def fit(first):
    return Sum((u[i] - y[i]) ** 2, (i, first, N - 1 + first))


CASES = {
    "an Idx, and a slack that is assumed nonnegative": (
        (dot(w, w) + C * Sum(slack[row], row), [y[row] * dot(w, x[row]) >= 1 - slack[row]]),
        [w, slack],
        "index i in N\ngiven x[i]: vector, y[i], C: positive\nfind w: vector, xi_star[i] >= 0\n"
        "minimize dot(w, w) + C*sum[i](xi_star[i])\ns.t. y[i]*dot(w, x[i]) >= 1 - xi_star[i]",
    ),
    "no sum at all": (
        (svmsym.norm(w) ** 2, [y[i] * (sympy.Function("dot")(w, x[i]) + b) >= 1]),
        [w, b],
        "index i in N\ngiven x[i]: vector, y[i]\nfind w: vector, b\n"
        "minimize dot(w, w)\ns.t. y[i]*(dot(w, x[i]) + b) >= 1",
    ),
    "matrices": (
        (v.T * P * v / 2 - q.T * v, [(A * v, "<=", h), Q.positive_definite(P)]),
        [v],
        f"{MATRICES}minimize v^T*P*v/2 - q^T*v\ns.t. A*v <= h",
    ),
    "entries of matrices": (
        ((v.T * P * v)[0, 0], [Eq(A * v, h), v[k, 0] >= q[k, 0]]),
        [v],
        f"{MATRICES}minimize v^T*P*v\ns.t. A*v == h\nv >= q",
    ),
    "offsets from 0": (
        (fit(0) + C * Sum(Abs(u[i] - u[i - 1]), (i, 1, N - 1)), []),
        [u],
        VARIATION,
    ),
    "offsets from 1": (
        (fit(1) + C * Sum(Abs(u[i + 1] - u[i]), (i, 1, N - 1)), []),
        [u],
        VARIATION,
    ),
    "the first and the last entry": (
        (fit(0), [u[i - 1] <= u[i], u[0] >= 0, u[N - 1] <= 1]),
        [u],
        f"{SERIES}\ns.t. u[i] <= u[i + 1]\nu[1] >= 0\nu[N] <= 1",
    ),
    "a limit that is an index, and cases": (
        (
            fit(0) + Sum(u[j] * y[i], (j, i + 1, N - 1), (i, 0, N - 1)),
            [Piecewise((u[i], y[i] > 0), (2 * u[i], True)) >= 1],
        ),
        [u],
        f"{SERIES} + sum[i, j: j > i](u[j]*y[i])\ns.t. u[i] + [y[i] <= 0]*u[i] >= 1",
    ),
    "labels from 0": (
        (
            Sum(dot(W[k], W[k]), (k, 0, K - 1)),
            [Implies(Ne(k, c[i]), dot(W[c[i]] - W[k], x[i]) >= 1)],
        ),
        [W],
        "index i in N\nindex k in K\ngiven x[i]: vector, c[i] in K\nfind W[k]: vector\n"
        "minimize sum[k](dot(W[k], W[k]))\ns.t. dot(W[c[i]] - W[k], x[i]) >= 1 for i, k: k != c[i]",
    ),
    "a fixed size": (
        (pair.T * pair, [Eq(Matrix([[1, 0.1]]) * pair, Matrix([3])), (pair, ">=", 0)]),
        [pair],
        "find v0 >= 0, v1 >= 0\nminimize v0^2 + v1^2\ns.t. v0 + v1/10 == 3",
    ),
    "a sum of fixed length": (
        (Sum(u[i] ** 2, (i, 1, 2)), [u[i] >= t]),
        [u],
        "given t\nfind u1 >= t, u2 >= t\nminimize u1^2 + u2^2",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_problem_in_sympy_is_the_one_in_the_file(case):
    (objective, constraints), unknowns, text = CASES[case]
    posed = svmsym.problem(minimize=objective, subject_to=constraints, find=unknowns)
    assert difference(svmsym.load_problem(text), posed.problem) == ""


def test_assumptions_and_relations_give_the_types_of_the_givens():
    low = Symbol("low", nonpositive=True)
    posed = svmsym.problem(
        maximize=low * t - C * t**2 + s * y[1] + (v.T * P * v)[0, 0],
        subject_to=[s > 0, s < 1, Q.symmetric(P)],
        find=[t, v],
        types={y: "sign"},
    )
    for declared in ("low <= 0", "C: positive", "0 < s < 1", "P: symmetric(n)", "]: sign"):
        assert declared in posed.text


@pytest.mark.parametrize("name", list(PRIMALS)[::6])
def test_a_problem_comes_back_from_its_sympy_objects(name):
    problem = svmsym.load_problem(PRIMALS[name])
    parts, symbols = SymbolicProblem(problem), map(problem.symbols.get, names_of(problem))
    types = {symbol.name: symbol.structure or symbol.kind for symbol in symbols}
    back = svmsym.problem(
        **{parts.sense: parts.objective},
        subject_to=parts.constraints,
        find=[own for own in types if problem.symbols[own].role == "unknown"],
        types={own: word for own, word in types.items() if word != "label"},
    )
    assert difference(problem, back.problem) == ""


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"subject_to": [t == 1]}, "decided as it was written"),
        ({"subject_to": [t > 1]}, "cannot have >"),
        ({"maximize": t}, "either"),
        ({"minimize": "__import__('os')"}, "must be a sympy expression"),
        ({"minimize": sympy.floor(t)}, "has no floor"),
        ({"minimize": t + Symbol("a\nfind b")}, "cannot be a name"),
        ({"minimize": t + Symbol("t", positive=True)}, "two different symbols"),
        ({"minimize": t + u[i]}, "left free"),
        ({"minimize": Sum((t - y[i]) ** 2, (i, 1, 4))}, "ends at the number 4"),
        ({"minimize": t + Sum(y[i], (i, 1, N)) + Sum(y[i], (i, 1, m))}, "runs to N and to m"),
        ({"minimize": Sum((t - y[i]) ** 2, (i, 1, N - 1))}, "may have N - 1 entries or N"),
        ({"minimize": t + Sum(q[i, 0], (i, 1, n))}, "past the last entry of q"),
        ({"minimize": t + svmsym.norm(b * w)}, "which of b, w is the vector"),
        ({"minimize": Symbol("t", integer=True) ** 2}, "unknowns are real"),
        ({"find": [s]}, "occurs nowhere"),
        ({"types": {t: "big"}}, "not a type"),
    ],
)
def test_what_has_no_meaning_is_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        svmsym.problem(**{"minimize": t**2, "find": [t]} | keywords)
