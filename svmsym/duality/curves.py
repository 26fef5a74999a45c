"""Functions of one variable, φ(base) with the base affine in the unknowns, and their shape."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from svmsym.algebra.building import divide, hold, power, product, rebuilt
from svmsym.algebra.rewriting import degree, expand, map_factors
from svmsym.algebra.scalars import IN_SYMPY, Scalars, Sympy
from svmsym.algebra.signs import is_nonzero, is_positive, signs_of
from svmsym.algebra.terms import Expr, Factor, Rational, ref, total
from svmsym.duality.program import has_unknown, is_unknown
from svmsym.language.functions import FUNCTIONS
from svmsym.language.problem import Symbol

MAX_OPERATIONS = 40
MAX_TOWER = 2
"""Past these sizes of a formula, sympy's limits and proofs of signs run away."""
PLACEHOLDER = ref(Symbol("·variable", "unknown"))


class NoCurveError(Exception):
    """The expression is not a function of one affine base, or its domain is not an interval."""


@dataclass(frozen=True)
class Curve:
    """`formula` is φ(t) for sympy, and t stands for `base` and runs from `low` to `high`."""

    base: Expr
    formula: Sympy
    t: Sympy
    scalars: Scalars
    low: Sympy
    high: Sympy

    def from_zero(self) -> Curve:
        """The same function, for a base that is known to be nonnegative."""
        return self if self.low.is_nonnegative or self.power else replace(self, low=sympy.S.Zero)

    @cached_property
    def slope(self) -> Sympy:
        return self.formula.diff(self.t)

    @cached_property
    def power(self) -> tuple[Sympy, Sympy, Sympy] | None:
        """The a, k and p of a·(k·t + m)ᵖ with a given p, whose shape the signs of these settle."""
        a, rest = sympy.factor_terms(self.formula).as_independent(self.t, as_Add=False)
        g, p = rest.as_base_exp()
        return (
            None if p.is_number or p.has(self.t) or (k := g.diff(self.t)).has(self.t) else (a, k, p)
        )

    def _signs(self, *factors: Sympy) -> frozenset[int]:
        return signs_of(product(self.scalars.take_back(sympy.factor(own)) for own in factors))

    def is_convex(self) -> bool:
        if self.power:
            a, _, p = self.power
            return self._signs(a, p, p - 1) == {1}
        poles = [p.base for p in self.formula.atoms(sympy.Pow) if p.exp.is_negative]
        clear = all(self._is(pole, "positive") or self._is(-pole, "positive") for pole in poles)
        return clear and self._is(self.slope.diff(self.t), "nonnegative")

    def is_monotone(self, direction: int) -> bool:
        if self.power:
            return self._signs(*self.power) <= {0, direction}
        return self._is(direction * self.slope, "nonnegative")

    def end_slope(self, end: int) -> Sympy:
        """The limit of φ′ at the low (−1) or the high (+1) end of the domain."""
        if self.power and (self.low.is_finite != self.high.is_finite):
            at_root = (self.low if end < 0 else self.high).is_finite
            is_flat = at_root == (self._signs(self.power[2] - 1) == {1})
            return sympy.S.Zero if is_flat else end * sympy.oo
        where, side = (self.low, "+") if end < 0 else (self.high, "-")
        slope, where = map(self.scalars.within_ranges, (self.slope, where))
        return self.scalars.in_givens(
            sympy.limit(_with_plain_exponents(slope), self.t, where, side)
        )

    def _is(self, value: Sympy, fact: str) -> bool:
        """Whether sympy proves `value` "positive" or "nonnegative" all over the domain."""
        if self.low.is_finite or self.high.is_finite:
            value = value.subs(self.t, inside(self.low, self.high, sympy.Dummy(positive=True)))
        value = self.scalars.within_ranges(value)
        # Each form is dearer than the one before, so the first that settles the sign decides.
        for rewritten in (sympy.Id, _factored, sympy.factor, sympy.simplify):
            if getattr(form := rewritten(value), f"is_{fact}"):
                return True
            if form.is_negative:
                break
        return False


def _factored(value: Sympy) -> Sympy:
    """With one positive symbol for the exponentials that are powers of one another.

    sympy would take exp(100·t − 50) for a polynomial of degree 100 in exp(t), and factor that.
    """
    multiples: dict[Sympy, dict[Sympy, Sympy]] = {}
    for part in (part for part in value.atoms(sympy.exp) if part.exp.is_real):
        number, rest = part.exp.as_content_primitive()
        side = -1 if rest.could_extract_minus_sign() else 1
        multiples.setdefault(side * rest, {})[part] = side * number
    for numbers in multiples.values():
        base, unit = sympy.Dummy(positive=True), sympy.gcd_list(list(numbers.values()))
        value = value.xreplace({part: base ** (k / unit) for part, k in numbers.items()})
    return sympy.factor(value) if multiples else value


def _with_plain_exponents(value: Sympy) -> Sympy:
    """Each exponent as a product, which shows its sign, and each base with one exponent."""
    return sympy.powsimp(value, combine="exp").replace(
        lambda part: part.is_Pow and not part.exp.is_number,
        lambda part: part.base ** sympy.factor(part.exp),
    )


def inside(low: Sympy, high: Sympy, p: Sympy) -> Sympy:
    """A point that runs over the open interval as p runs over the positive numbers."""
    if low.is_finite and high.is_finite:
        return (low + high * p) / (1 + p)
    return low + p if low.is_finite else high - p if high.is_finite else p - 1 / p


def curve_over(expr: Expr, base: Expr) -> Curve:
    scalars = Scalars()
    t, formula = scalars.symbol(PLACEHOLDER), scalars.lend(_abstracted(expr, base))
    if sympy.count_ops(formula) > MAX_OPERATIONS or _tower(formula) > MAX_TOWER:
        raise NoCurveError
    return Curve(base, formula, t, scalars, *_domain(formula, t))


def _tower(formula: Sympy) -> int:
    """How many exponentials stand within one another; sympy's limits run away on a tall one."""
    inner = (_tower(argument) for argument in formula.args)
    return max(inner, default=0) + (formula.func is sympy.exp)


def curve_of(expr: Expr, prefer_bare: bool) -> Curve:
    """Over the lone unknown in the expression if that is preferred, or over an argument."""
    leaves = list(_leaves(expr))
    if prefer_bare and (bare := bare_unknown(leaves[0])) is not None and bare.free >= expr.free:
        leaves.insert(0, bare)
    for base in leaves:
        try:
            return curve_over(expr, base)
        except NoCurveError:
            continue
    raise NoCurveError


def is_curve(expr: Expr) -> bool:
    try:
        curve_of(expr, prefer_bare=False)
    except NoCurveError:
        return False
    return True


def bare_unknown(affine: Expr) -> Expr | None:
    """The u of a·u + b, if it is one entry of an unknown and the sign of a is known."""
    terms = [term for term in expand(affine).opened() if any(map(has_unknown, term.factors))]
    if len(terms) != 1 or terms[0].bound:
        return None
    unknown, scale = terms[0].split(has_unknown)
    (factor,) = unknown.factors
    distinct = len(set(factor.indices)) == len(factor.indices)
    signed = is_positive(scale.closed()) or is_positive(-scale.closed())
    return factor.expr() if factor.head == "ref" and distinct and signed else None


def _affine_and_rest(expr: Expr) -> tuple[Expr, Expr]:
    affine = total(s for s in expr.summands() if degree(s, is_unknown) <= 1)
    return affine, expr - affine


def _leaves(expr: Expr) -> Iterator[Expr]:
    affine, rest = _affine_and_rest(expr)
    if affine.has("unknown"):
        yield affine
    for term in rest.opened():
        for factor in filter(has_unknown, term.factors):
            is_leaf = degree(factor.expr(), is_unknown) == 1 and factor.head != "group"
            takes_array = factor.head in FUNCTIONS and FUNCTIONS[factor.head].axes
            if (
                factor.free & set(term.bound)
                or takes_array
                or (factor.head == "dot" and not is_leaf)
            ):
                raise NoCurveError
            for part in [factor.expr()] if is_leaf else factor.args:
                yield from _leaves(part)


def _abstracted(expr: Expr, base: Expr) -> Expr:
    """The expression with the placeholder in place of the base."""

    def change(factor: Factor, exponent: Rational) -> Expr:
        if not has_unknown(factor):
            return factor.expr(exponent)
        if degree(factor.expr(), is_unknown) == 1:
            return hold(power(_in_terms_of(factor.expr(), base), exponent))
        return hold(power(rebuilt(factor, [_abstracted(a, base) for a in factor.args]), exponent))

    affine, rest = _affine_and_rest(expr)
    return _in_terms_of(affine, base) + map_factors(rest, change)


def _in_terms_of(affine: Expr, base: Expr) -> Expr:
    """c·placeholder + d, where affine = c·base + d and neither c nor d holds an unknown."""
    if not affine.has("unknown"):
        return affine
    divisor = next(_scales(base))
    for scale in _scales(affine):
        ratio = divide(scale, divisor)
        offset = expand(affine - ratio * base)
        divided_by = (f.expr() for f, exponent in ratio.powers() if exponent < 0)
        if not offset.has("unknown") and all(map(is_nonzero, divided_by)):
            return ratio * PLACEHOLDER + offset
    raise NoCurveError


def _scales(affine: Expr) -> Iterator[Expr]:
    """What stands in front of each term that holds an unknown."""
    for term in expand(affine).opened():
        if any(map(has_unknown, term.factors)):
            yield term.around_sum()[1].split(has_unknown)[1].closed()


def _domain(formula: Sympy, t: Sympy) -> tuple[Sympy, Sympy]:
    """The interval on which every logarithm and root has a positive argument."""
    roots = [p.base for p in formula.atoms(sympy.Pow) if not p.exp.is_integer]
    bounded = tuple(f for head, f in IN_SYMPY.items() if FUNCTIONS[head].needs_positive)
    calls = [call for call in formula.atoms(sympy.Function) if call.func in bounded]
    lows, highs = [-sympy.oo], [sympy.oo]
    for argument in [*roots, *(call.args[0] for call in calls)]:
        if argument.is_positive or not argument.has(t):
            continue
        slope = argument.diff(t)
        if not slope.has(t) and (slope.is_positive or slope.is_negative):
            (lows if slope.is_positive else highs).append(-argument.subs(t, 0) / slope)
            continue
        if argument.free_symbols != {t} or not argument.is_polynomial(t):
            raise NoCurveError
        interval = sympy.solveset(argument > 0, t, sympy.Reals)
        if not isinstance(interval, sympy.Interval):
            raise NoCurveError
        lows.append(interval.start)
        highs.append(interval.end)
    low, high = sympy.Max(*lows), sympy.Min(*highs)
    if low.has(sympy.Max) or high.has(sympy.Min):
        raise NoCurveError
    return low, high
