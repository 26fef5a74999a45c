"""Points at which a dual's formula is undefined, as θ²/W is where a weight or a multiplier W is 0.

The dual function is then the formula's limit: 0 if θ is, and otherwise −∞.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from svmsym.algebra.building import hold, power, rebuilt
from svmsym.algebra.quadratic_forms import with_squares
from svmsym.algebra.rewriting import map_factors
from svmsym.algebra.signs import is_nonzero, is_positive
from svmsym.algebra.terms import Expr, Factor, Rational, ref, total
from svmsym.compile.codegen import Compiled, Values
from svmsym.compile.forms.form import UnsuitedError
from svmsym.duality.dual import Dual
from svmsym.language.functions import POWER
from svmsym.language.problem import Symbol

OFF_POLE = 1e-13
"""A divisor of 0 becomes this share of the largest, so θ²/W is huge unless θ is only round-off."""


class _Argument(NamedTuple):
    """Of a power with this exponent, or with an exponent of 0, of a logarithm."""

    expr: Expr
    formula: Compiled
    exponent: Rational


class Poles:
    """`dual` has a new symbol for each argument of a quotient, root or logarithm that may be 0."""

    def __init__(self, dual: Dual) -> None:
        self._arguments: dict[str, _Argument] = {}
        constraints = tuple(c.mapped(self._named) for c in dual.constraints)
        self.dual = replace(dual, objective=self._named(dual.objective), constraints=constraints)

    def _named(self, expr: Expr) -> Expr:
        has_pole = any(_is_pole(*pair) for pair in _powers(expr))
        if not has_pole:
            return expr
        # Where Pθ = 0, θᵀPθ is round-off, but ‖P^½θ‖² is its square, and can be divided by 0.
        summands = (with_squares(s, "multiplier") if _divides(s) else s for s in expr.summands())
        return map_factors(total(summands), self._factor)

    def _factor(self, factor: Factor, exponent: Rational) -> Expr:
        inner = [self._named(argument) for argument in factor.args]
        base = rebuilt(factor, inner) if inner else factor.expr()
        if not _is_pole(factor, exponent):
            return hold(power(base, exponent))
        if factor.head == POWER:
            order = Fraction(-1 if is_positive(-factor.args[1] * exponent) else 1, 2)
            return power(rebuilt(factor, [self._new(factor, inner[0], order), inner[1]]), exponent)
        if factor.head == "log" and exponent == 1:
            return rebuilt(factor, [self._new(factor, inner[0], 0)])
        return power(self._new(factor, base, exponent), exponent)

    def _new(self, factor: Factor, argument: Expr, exponent: Rational) -> Expr:
        indices = sorted(factor.free)
        name = f"·argument{len(self._arguments)}"
        self._arguments[name] = _Argument(factor.expr(), Compiled(argument, indices), exponent)
        return ref(Symbol(name, "given", tuple(index.set for index in indices)), indices)

    def require_none(self, values: Values) -> None:
        """Of those that the data alone put there."""
        known = dict(values)
        for name, (expr, formula, _) in self._arguments.items():
            if not expr.has("multiplier"):
                known[name] = formula(known)
                if not np.all(known[name] != 0):
                    names = ", ".join(sorted(s.name for s in expr.symbols if s.role == "given"))
                    raise UnsuitedError(f"with these values of {names}, the dual divides by 0")

    def beside(self, values: Values) -> dict[str, Any]:
        """The values that `dual` takes. A divisor moves just off 0, and a root's argument up to it.

        Whether that argument is more than round-off below 0 is for the dual's constraints to say.
        """
        moved = dict(values)
        for name, (expr, formula, exponent) in self._arguments.items():
            moved[name] = own = formula(moved)
            if own.dtype == object:
                continue
            if exponent == 0 or exponent.denominator > 1:
                moved[name] = own = np.maximum(own, 0)
            if exponent < 0 and expr.has("multiplier"):
                largest = max(np.abs(values[u.name]).max() for u in self.dual.unknowns)
                least = OFF_POLE * (largest or 1)
                moved[name] = np.where(np.abs(own) < least, least, own)
            elif exponent <= 0 and not expr.has("multiplier"):
                least = OFF_POLE ** (1 / float(max(-exponent, 1))) * (np.abs(own).max() or 1)
                moved[name] = np.where(own == 0, least, own)
        return moved


poles_of = lru_cache(maxsize=32)(Poles)


def _is_pole(factor: Factor, exponent: Rational) -> bool:
    is_log = factor.head == "log" and exponent == 1
    if factor.has("multiplier"):
        return is_log or factor.head == POWER or exponent < 0 or exponent.denominator > 1
    return (is_log or exponent < 0) and not is_nonzero(factor.args[0] if is_log else factor.expr())


def _divides(summand: Expr) -> bool:
    return any(exponent < 0 and f.has("multiplier") for f, exponent in summand.powers())


def _powers(expr: Expr) -> Iterator[tuple[Factor, Rational]]:
    for factor, exponent in expr.powers():
        yield factor, exponent
        for argument in factor.args:
            yield from _powers(argument)
