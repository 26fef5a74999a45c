import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmsym import load_problem
from svmsym.algebra.collecting import tidy
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import derivative, expand
from svmsym.algebra.signs import is_nonnegative
from svmsym.compile.binding import instantiate
from svmsym.compile.codegen import Compiled
from svmsym.compile.values import bind_values
from svmsym.explain.checks.sampling import Sampler
from svmsym.kernels.kernel import make_kernel

HEAD = """index i, j, m in N
index k, l in K
given x[i]: vector, y[i]: sign, Y[i, k]: indicator, A[i, j], C: positive, r
find w: vector, a[i], c[i, k], b
minimize """


def read(*texts):
    notation = Notation(load_problem(HEAD + "0"))
    return notation, *(notation.read(load_problem(HEAD + text).objective) for text in texts)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("sum[i](a[i])", "sum[j](a[j])"),
        ("sum[i](y[i]^2*a[i]/y[i])", "sum[i](y[i]*a[i])"),
        ("sum[i, j](a[i]*y[j]*dot(x[i], x[j]))", "sum[i, j](a[j]*y[i]*dot(x[i], x[j]))"),
        ("sum[i, j](delta[i, j]*a[i]*a[j])", "sum[m](a[m]^2)"),
        ("sum[i, j](a[i] + C)", "N*sum[i](a[i]) + N^2*C"),
        ("sum[i, k](Y[i, k]*a[i])", "sum[i](a[i])"),
        ("sum[i, k, l](Y[i, k]*Y[i, l]*c[i, l])", "sum[i, k](Y[i, k]*c[i, k])"),
        ("norm(sum[i](a[i]*x[i]))^2", "sum[i, j](a[i]*a[j]*dot(x[j], x[i]))"),
        ("sum[i](a[i]*exp(sum[j](A[i, j])))", "sum[j](a[j]*exp(sum[i](A[j, i])))"),
    ],
)
def test_equal_sums_have_one_normal_form(left, right):
    _, first, second = read(left, right)
    assert expand(first) == expand(second)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("sum[i, j](a[i]*A[i, j])", "sum[i, j](a[j]*A[i, j])"),
        ("sum[i](a[i])^2", "sum[i](a[i]^2)"),
        ("sqrt(b^2)", "b"),
        ("sum[i, k](Y[i, k]*c[i, k])", "sum[i, k](c[i, k])"),
        ("sum[i](exp(sum[j](A[i, j])))", "sum[i](exp(sum[j](A[j, i])))"),
    ],
)
def test_different_sums_do_not(left, right):
    _, first, second = read(left, right)
    assert expand(first) != expand(second)


@pytest.mark.parametrize(
    ("text", "proved"),
    [
        ("C*b^2 + exp(b)", True),
        ("sum[i](C*(1 + y[i]))", True),
        ("sum[i, k](1 - Y[i, k])", True),
        ("max(0, b) + dot(w, w)", True),
        ("r*b^2", False),
        ("1 - C", False),
        ("sum[i](y[i])", False),
        ("min(1, b)", False),
        ("log(C)", False),
    ],
)
def test_a_sign_is_claimed_only_where_the_types_prove_it(text, proved):
    assert is_nonnegative(read(text)[1]) == proved


ATOMS = """a[i] a[j] y[i] y[j] A[i,j] A[j,j] Y[i,k] Y[j,k] c[i,k] delta[i,j] b C N 2
dot(w,x[i]) dot(x[i],x[j])"""
expressions = st.recursive(
    st.sampled_from(ATOMS.split()),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from("+-*"), inner).map(lambda parts: f"({''.join(parts)})"),
        st.tuples(st.sampled_from("ijk"), inner).map(lambda parts: "sum[{}]({})".format(*parts)),
        inner.map(lambda part: f"exp({part}/64)"),
    ),
    max_leaves=6,
).map(lambda text: f"sum[i, j, k]({text})")


@settings(max_examples=40)
@given(expressions)
def test_expanding_tidying_differentiating_and_compiling_agree_with_the_tree(text):
    problem = load_problem(HEAD + text)
    notation, expr = read(text)
    sampler = Sampler(notation)
    forms = (expand(expr), tidy(expr))
    assert sampler.agree((problem.objective, notation.write(form)) for form in forms)
    for unknown in (declaration.symbol for declaration in problem.unknowns):
        indices = notation.indices_of(unknown)
        slope = notation.write(derivative(expr, unknown, indices), indices)
        assert sampler.differentiates(problem.objective, unknown, slope)
    everything = load_problem(
        HEAD + "sum[i, j, k](dot(w, x[i])*y[i]*Y[i, k]*A[i, j]*C*r*a[i]*c[i, k]*b)"
    )
    point = sampler.point([everything.objective, problem.objective])
    floats = {name: np.asarray(value, dtype=float) for name, value in point.values.items()}
    givens = {given.symbol.name: floats[given.symbol.name] for given in problem.givens}
    values = floats | bind_values(instantiate(problem, givens), make_kernel())
    wanted = float(point.evaluate(problem.objective))
    for form in (expr, *forms):
        assert Compiled(form)(values) == pytest.approx(wanted, rel=1e-9, abs=1e-9)
