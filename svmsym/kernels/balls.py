"""Arithmetic that is exact as far as rationals go, and rigorous in flint's balls from there on.

A value that is not defined is a ball that is not finite.
"""

from operator import neg
from typing import Any

import numpy as np
from flint import arb, fmpq

from numeric.arithmetic import rational
from svmsym.algebra.concrete import Arithmetic
from svmsym.language.expressions import MAX_EXPONENT
from svmsym.language.functions import CONVEX, FUNCTIONS, Function

_LARGEST = fmpq(10) ** 308


def _quotient(above: Any, below: Any) -> Any:
    return arb.nan() if below == 0 else above / below


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, fmpq) and exponent.q == 1 and abs(exponent) <= MAX_EXPONENT:
        value = fmpq(1)
        for _ in range(abs(int(exponent))):  # flint's own power gives up on a ball around 0
            value *= base
        return value if exponent >= 0 else _quotient(fmpq(1), value)
    return arb(base) ** arb(exponent)


def _in_balls(function: Function, method: str) -> Any:
    def value(*args: Any) -> Any:
        if function.has_corners and arb not in map(type, args):
            return (max if function.curvature == CONVEX else min)(function.pieces(args, neg))
        balls = list(map(arb, args))
        is_sound = all(ball.is_finite() for ball in balls)
        return getattr(arb, method)(*balls) if is_sound else arb.nan()

    return np.frompyfunc(value, function.arity or 2, 1)


BALLS: Arithmetic = {
    "number": rational,
    "+": np.add,
    "*": np.multiply,
    "/": np.frompyfunc(_quotient, 2, 1),
    "^": np.frompyfunc(_power, 2, 1),
    **{f.name: _in_balls(f, f.libraries.flint) for f in FUNCTIONS.values() if f.libraries},
}


def is_defined(values: Any) -> Any:
    """Whether each is a number within the range of floats."""
    return np.vectorize(lambda value: abs(value) < _LARGEST, otypes=[bool])(values)
