"""Data at which a dual's formula divides by 0, as θ²/W does where a weight W is 0.

The dual function is then the formula's limit: 0 if θ is, and otherwise −∞.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from svmsym.algebra.building import hold, power, rebuilt
from svmsym.algebra.rewriting import map_factors
from svmsym.algebra.signs import is_nonzero
from svmsym.algebra.terms import Expr, Factor, Rational, ref
from svmsym.compile.codegen import Compiled, Values
from svmsym.compile.forms.form import UnsuitedError
from svmsym.duality.dual import Dual
from svmsym.language.problem import Symbol

NEARLY_ZERO = 1e-12
"""Stands for a divisor of 0, relative to the largest. It magnifies all but the round-off in θ."""


class Poles:
    """`dual` has a new symbol for each divisor, or argument of a logarithm, that may be 0."""

    def __init__(self, dual: Dual) -> None:
        self._divisors: dict[str, tuple[Expr, Compiled, float]] = {}
        constraints = tuple(c.mapped(self._named) for c in dual.constraints)
        self.dual = replace(dual, objective=self._named(dual.objective), constraints=constraints)

    def _named(self, expr: Expr) -> Expr:
        return map_factors(expr, self._factor) if _any_factor(expr, _is_pole) else expr

    def _factor(self, factor: Factor, exponent: Rational) -> Expr:
        if not _is_pole(factor, exponent):
            new = rebuilt(factor, map(self._named, factor.args)) if factor.args else factor.expr()
            return hold(power(new, exponent))
        is_log = factor.head == "log" and exponent > 0
        divisor, indices = factor.args[0] if is_log else factor.expr(), sorted(factor.free)
        name = f"·divisor{len(self._divisors)}"
        self._divisors[name] = divisor, Compiled(divisor, indices), float(abs(exponent))
        new = ref(Symbol(name, "given", tuple(index.set for index in indices)), indices)
        return power(rebuilt(factor, [new]) if is_log else new, exponent)

    def require_none(self, values: Values) -> None:
        for divisor, formula, _ in self._divisors.values():
            if not np.all(formula(values) != 0):
                names = ", ".join(sorted(s.name for s in divisor.symbols if s.role == "given"))
                raise UnsuitedError(
                    f"with these values of {names}, the dual's formula divides by 0"
                )

    def beside(self, values: Values) -> dict[str, Any]:
        """The values that `dual` takes, with each divisor that is 0 moved just off it."""
        moved = dict(values)
        for name, (_, formula, exponent) in self._divisors.items():
            moved[name] = own = formula(values)
            if own.dtype != object:
                least = NEARLY_ZERO ** (1 / max(exponent, 1)) * (np.abs(own).max() or 1)
                moved[name] = np.where(own == 0, least, own)
        return moved


poles_of = lru_cache(maxsize=32)(Poles)


def _is_pole(factor: Factor, exponent: Rational) -> bool:
    if factor.has("multiplier") or not (exponent < 0 or factor.head == "log"):
        return False
    return not is_nonzero(factor.expr() if exponent < 0 else factor.args[0])


def _any_factor(expr: Expr, test: Callable[[Factor, Rational], bool]) -> bool:
    return any(
        test(factor, exponent) or any(_any_factor(argument, test) for argument in factor.args)
        for factor, exponent in expr.powers()
    )
