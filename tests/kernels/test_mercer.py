"""Verdicts are held to the literature, and each is confirmed without the code that gave it."""

import numpy as np
import pytest
import sympy

import svmsym
from svmsym.algebra.concrete import SYMBOLS
from svmsym.kernels.closure import prove
from svmsym.kernels.formula import read_formula
from svmsym.kernels.kernel import make_kernel
from svmsym.language.writer import write

KERNELS = [
    "linear", "poly", "rbf", "mercer-sigmoid", "spectrum", "(x.z + c)^3", "(<x, z> + 1)^2 - 1",
    "(x*z + 1)^2", "exp(-(x - z)^2)", "exp(-norm(x - z))", "2^(x·z)", "1/(1 + norm(x - z)^2)",
    "1/sqrt(c + norm(x - z)^2)", "cos(x - z)", "min(abs(x), abs(z))", "x.z/(norm(x)*norm(z))",
    "exp(-sum[k](abs(x[k] - z[k])^1.5))", "2*x1*z1 - x1*z2 - x2*z1 + x2*z2", "0",
    "norm(x)^2 + norm(z)^2 - norm(x - z)^2",
]  # fmt: skip
OTHERS = [
    "sigmoid", "tanh(x.z + 1)", "(x.z - 1)^2", "(x.z + 1)^1.5", "(x.z + 1)^7.5", "(x.z)^2.5", "-1",
    "exp(-norm(x - z)^2.1)", "exp(-norm(x + z)^2)", "norm(x - z)", "min(x, z)", "cos(x + z)",
    "x1*z2 + x2*z1", "x.z^2 - x.x*z.z/2", "(c - 2)*x.z", "x.z^p", "x.z - 1e-30",
]  # fmt: skip


@pytest.mark.parametrize("formula", KERNELS)
def test_known_kernels_are_proved(formula):
    assert svmsym.kernel(formula).verdict == "kernel"


@pytest.mark.parametrize("formula", OTHERS)
def test_a_counterexample_has_a_negative_form_in_sympy_too(formula):
    study = svmsym.kernel(formula)
    found = study.mercer.counterexample
    points = np.frompyfunc(sympy.Rational, 1, 1)(np.array(found.points))
    matrix = study.kernel.with_values(found.parameters).evaluate(points[:, None], points, SYMBOLS)
    c = np.array(found.coefficients, dtype=object)
    assert study.verdict == "not a kernel"
    assert sympy.N(c @ matrix @ c, 60) < 0
    assert "negative quadratic form" in str(study)


def test_a_formula_that_is_not_symmetric_is_refuted_by_two_points():
    found = svmsym.kernel("x1*z2 + 5*x.z").mercer.counterexample
    assert found.matrix[0, 1] != found.matrix[1, 0]


def test_a_true_kernel_beyond_the_rules_is_unknown():
    assert svmsym.kernel("max(0, 1 - abs(x - z))").verdict == "unknown"


def test_a_verdict_may_depend_on_the_dimension():
    verdicts = [svmsym.kernel("x.z^2 - x.x*z.z/2", dimension=d).verdict for d in (2, 3)]
    assert verdicts == ["kernel", "not a kernel"]


def random_formula(random, depth):
    atoms = ["x.z", "norm(x-z)", "norm(x-z)^2", "x1*z1", "(x1+z1)", "abs(x2-z2)", "x.x*z.z", "1"]
    atoms += ["2", "x1*z2", "sum[k]((x[k]-z[k])^2)", "cos(x1-z1)", "(x.x+z.z)"]
    shapes = ["({}+{})", "({}*{})", "({}-{})", "exp(-{})", "exp({}/4)", "({})^2", "1/(1+{})"]
    shapes += ["sqrt({})", "log(1+{})", "(-{})", "({})^1.5", "abs({})", "min({},{})"]
    if not depth or random.random() < 0.15:
        return random.choice(atoms)
    return random.choice(shapes).format(*(random_formula(random, depth - 1) for _ in range(2)))


def test_no_random_formula_that_is_proved_has_a_negative_eigenvalue():
    random, proved = np.random.default_rng(0), 0
    for _ in range(250):
        try:
            kernel = make_kernel(random_formula(random, 3))
            is_proved = prove(kernel.profile) is not None
        except svmsym.InputError:
            continue
        points = random.normal(size=(25, 2)) * random.choice([0.2, 1])
        with np.errstate(all="ignore"):
            matrix = kernel.evaluate(points[:, None], points)
        if is_proved and np.isfinite(matrix).all():
            proved += 1
            slack = 1e-9 * max(1, np.abs(matrix).max())
            assert np.abs(matrix - matrix.T).max() <= slack, kernel.name
            assert np.linalg.eigvalsh(matrix)[0] >= -slack, kernel.name
    assert proved > 30


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("rbff", "Did you mean rbf"),
        ("dot(x, y)", "The two points are x and z"),
        ("(x.y + 1)^2", "The two points are x and z"),
        ("dot(x1, x2)", "The two points are x and z"),
        ("(xz + 1)^2", "inner product as dot"),
        ("x'z >= 1", "no relation"),
        ("exp(-||x - x'||^2)", "The two points are x and z"),
        ("x^T y", "The two points are x and z"),
        ("exp(-||x - z||^2/2σ^2)", "can be read as"),
        ("sum[k: k > 1](x[k]*z[k])", "cannot have a condition"),
        ("max[k](x[k]*z[k])", "runs over the coordinates"),
        ("sum[m](x[m]*z[m])", "Call it k"),
        ("x[1]*z[1]", "Write x1"),
        ("exp(-norm(x - z, 1))", "The 1-norm is"),
        ("__import__('os')", "cannot read"),
        ("x[k]*z[k]", "outside a sum"),
        ("9^9^9^abs(9)", "range of floats"),
        ("((x.z + 1)^64)^64", "degree 256"),
        ("2^(1e200*x.x/x.x)", "in an exponent"),
        ("1/(x.z - x.z)", "no real values"),
        ("x.z + " * 100 + "1", "400 characters"),
    ],
)
def test_a_bad_formula_is_refused_with_its_cause(formula, message):
    with pytest.raises(svmsym.InputError, match=message):
        svmsym.kernel(formula)


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("(x'z + 1)^2", "(x.z + 1)^2"),
        ("(1 + xᵀz)²", "(1 + x.z)^2"),
        ("exp(-||x-z||^2/(2σ^2))", "exp(-norm(x - z)^2/(2*sigma^2))"),
        (r"e^{-\gamma \|\mathbf{x} - \mathbf{z}\|^2}", "exp(-gamma*norm(x - z)^2)"),
        (r"\tanh(\kappa x^\top z + \theta)", "tanh(kappa*x.z + theta)"),
    ],
)
def test_a_kernel_may_be_written_as_on_paper(text, meaning):
    assert write(read_formula(text)) == write(read_formula(meaning))
