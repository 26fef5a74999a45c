"""Each function's record is true, and a record is all that a new function needs."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sympy
from flint import arb, fmpq
from scipy.optimize import minimize

from svmsym.algebra.building import call
from svmsym.algebra.concrete import FLOATS, SYMBOLS
from svmsym.algebra.rewriting import derivative
from svmsym.algebra.terms import fresh, ref
from svmsym.compile.codegen import UNIT, Compiled
from svmsym.kernels.balls import BALLS
from svmsym.language.functions import FUNCTIONS
from svmsym.language.problem import Symbol

WITH_LIBRARIES = [function for function in FUNCTIONS.values() if function.libraries]
SMOOTH = [function for function in WITH_LIBRARIES if not function.has_corners]
T, OTHER, INDEX = Symbol("t", "unknown", ("N",)), Symbol("c", "given"), fresh("N")


def grid(function):
    return np.arange(1, 25) / 8 if function.needs_positive else np.arange(-24, 25) / 8


def arguments(function, first, second):
    return (first,) if function.arity == 1 else (first, second)


def generated(expr, t):
    return Compiled(expr, [INDEX])({"t": t, "c": np.float64(0.5), "N": len(t), UNIT: 1.0})


@pytest.mark.parametrize("function", WITH_LIBRARIES, ids=lambda function: function.name)
def test_floats_sympy_balls_and_generated_code_agree(function):
    name, t = function.name, grid(function)
    floats = FLOATS[name](*arguments(function, t, 0.5))
    code = generated(call(name, *arguments(function, ref(T, [INDEX]), ref(OTHER))), t)
    assert code == pytest.approx(floats)
    for arithmetic, number in ((SYMBOLS, sympy.Rational), (BALLS, fmpq), (BALLS, in_a_ball)):
        found = (arguments(function, number(int(8 * v), 8), number(1, 2)) for v in t)
        assert [float(arithmetic[name](*args)) for args in found] == pytest.approx(floats)


def in_a_ball(above, below):
    return arb(fmpq(above, below))


@pytest.mark.parametrize("function", WITH_LIBRARIES, ids=lambda function: function.name)
def test_a_record_states_the_true_shape(function):
    def at(t):
        return FLOATS[function.name](*arguments(function, t, 0.5))

    values = at(grid(function))
    assert set(np.sign(values)) <= set(function.signs)
    assert np.all(function.curvature * np.diff(values, 2) >= 0)
    assert not function.is_increasing or np.all(np.diff(values) >= 0)
    assert not function.is_even or np.array_equal(values, values[::-1])
    if function.passes_through:
        assert at(function.passes_through[0]) == function.passes_through[1]


@pytest.mark.parametrize("function", SMOOTH, ids=lambda function: function.name)
def test_the_derivative_is_the_slope(function):
    t, step = grid(function), 1e-30
    total = call(function.name, ref(T, [INDEX])).summed([INDEX])
    slope = FLOATS[function.name](t + step * 1j).imag / step
    assert generated(derivative(total, T, [INDEX]), t) == pytest.approx(slope)


WITH_NEW_RECORDS = """
import json, sys
from svmsym.language.functions import FUNCTIONS, Function, Libraries
FUNCTIONS["softplus"] = Function("softplus", definition="log(1 + exp(t))")
FUNCTIONS["cosh"] = Function(
    "cosh",
    signs=(1,),
    derivative="(exp(t) - exp(-t))/2",
    libraries=Libraries("cosh", "cosh", "cosh"),
    code="np.cosh",
)
import svmsym
for name, path in json.loads(sys.argv[1]).items():
    derivation, kernel = svmsym.derive(path), svmsym.kernel(name + "(x.z)")
    found = svmsym.solve(derivation, json.loads(sys.argv[2])).to_json()
    print(json.dumps([str(derivation), derivation.render("latex"), str(kernel), found]))
"""
PROBLEM = """
index i in N
given x[i]: vector, y[i]: sign
find w: vector, b
minimize dot(w, w)/2 + sum[i]({}(1 - y[i]*(dot(w, x[i]) + b)))
"""
DATA = {"x": [[0, 1], [1, 0], [2, 2], [3, 1]], "y": [1, -1, 1, -1]}
LOSSES = {"softplus": lambda t: np.logaddexp(0, t), "cosh": np.cosh}


def test_one_record_makes_a_function_parse_derive_print_and_solve(tmp_path):
    """In a process of its own, since the records are read when svmsym is imported."""
    paths = {name: str(tmp_path / f"{name}.svm") for name in LOSSES}
    for name, path in paths.items():
        Path(path).write_text(PROBLEM.format(name))
    command = [sys.executable, "-c", WITH_NEW_RECORDS, json.dumps(paths), json.dumps(DATA)]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    x, y = map(np.array, DATA.values())
    for (name, loss), line in zip(LOSSES.items(), run.stdout.splitlines(), strict=True):
        text, latex, kernel, found = json.loads(line)
        assert f"Σᵢ {name}(1 − yᵢ(⟨w, xᵢ⟩ + b))" in text
        assert f"\\operatorname{{{name}}}" in latex
        assert name in kernel
        best = minimize(
            lambda v, loss=loss: v[:2] @ v[:2] / 2 + loss(1 - y * (x @ v[:2] + v[2])).sum(),
            np.zeros(3),
        )
        assert found["status"] == "optimal"
        assert found["primal_objective"] == pytest.approx(best.fun)
