"""The optimum of a linear or quadratic dual as a function of one given, piece by piece.

Where the multipliers are piecewise linear in the given, `path` follows them. Elsewhere, as where
it changes the curvature, the active set at one value is solved again in rational functions of the
given. These are optimal until a constraint breaks or a denominator is 0, and the sweep goes on.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpq_poly

from numeric.arrays import Numbers
from numeric.exact.fields import Element, Near, element, real_roots
from svmsym.algebra.scalars import Sympy, to_rational
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import Instance
from svmsym.compile.values import bind_values
from svmsym.errors import UnsupportedError
from svmsym.kernels.kernel import Kernel
from svmsym.kernels.matrices import is_rational
from svmsym.solving.diagnosis.no_optimum import visible_unknowns
from svmsym.solving.lifting import Lifted, lift
from svmsym.solving.options import SolverOptions
from svmsym.solving.path import Path, follow
from svmsym.solving.pipeline import solve_instance
from svmsym.solving.recovery import as_stated
from svmsym.solving.regions import Answer, NoFormulaError, Piece, as_formulas, between

MOST_MULTIPLIERS = 30
MOST_PIECES = 80
SHARES = (Fraction(3, 7), Fraction(8, 11), Fraction(1, 10**9), 1 - Fraction(1, 10**9))
"""Where a gap is tried. The values with an optimum form an interval, so if a gap has some, they
begin at the end where it meets a piece."""
ROUNDED_DIGITS = 10


def sweep(
    functions: CompiledDual,
    instance_at: Callable[[Sympy], Instance],
    kernel: Kernel,
    symbol: Sympy,
    domain: Sympy,
) -> list[Piece]:
    instance = instance_at(between(domain.start, domain.end))
    if not functions.is_rational:
        raise NoFormulaError("its dual is not linear or quadratic with rational coefficients")
    if (size := functions.layout(instance.sizes).size) > MOST_MULTIPLIERS:
        raise NoFormulaError(f"it has {size:,} multipliers, and the limit is {MOST_MULTIPLIERS}")
    if (domain.start, domain.end) == (0, sympy.oo) and functions.duality.squaring is None:
        with suppress(UnsupportedError):
            if (path := follow(functions, instance, kernel, symbol.name)).succeeded:
                return list(_of_path(path, symbol))
    if instance.surds or not is_rational(kernel):
        raise NoFormulaError("it is not piecewise linear, and the data or kernel are not rational")

    def around(value: Sympy) -> Piece | None:
        own, options = instance_at(value), SolverOptions("exact", witnesses=False)
        if (result := solve_instance(functions, own, kernel, options)).status != "optimal":
            return None
        variable = element(Near(fmpq(value.p, value.q)), fmpq_poly([0, 1]))
        givens = bind_values(own, kernel, exact=True) | {symbol.name: np.array(variable)}
        point = lift(functions, result.attempt, givens)
        return _piece(functions, kernel, point, symbol, value) if point else None

    pieces: list[Piece] = []
    gaps = [(domain.start, domain.end)]
    while gaps:
        if len(pieces) > MOST_PIECES:
            raise NoFormulaError(f"it has more than {MOST_PIECES} regions")
        start, end = gaps.pop()
        found = next(filter(None, (around(between(start, end, s)) for s in SHARES)), None)
        found = found or Piece(start, end)
        low, high = (
            start if _is_at_most(found.start, start) else found.start,
            end if _is_at_most(end, found.end) else found.end,
        )
        pieces.append(replace(found, start=low, end=high))
        gaps += [gap for gap in ((start, low), (high, end)) if gap[0] != gap[1]]
    return sorted(pieces, key=lambda piece: piece.start.evalf(50))


def _is_at_most(first: Sympy, second: Sympy) -> bool:
    return bool(first == second or first.evalf(50) < second.evalf(50))


def _piece(
    functions: CompiledDual, kernel: Kernel, point: Lifted, symbol: Sympy, value: Sympy
) -> Piece | None:
    """None if the value is itself where the formulas change."""
    duality, ends = functions.duality, [-sympy.oo, sympy.oo]

    def polynomial(own: fmpq_poly) -> Sympy:
        return sympy.Poly([to_rational(c) for c in reversed(own.coeffs())], symbol)

    def formula(number: Any) -> Sympy:
        if not isinstance(number, Element):
            return to_rational(number)
        quotient = polynomial(number.above).as_expr() / polynomial(number.below).as_expr()
        return sympy.factor(quotient) if number.below.degree() else quotient

    groups = (visible_unknowns(duality.primal, kernel), duality.dual.unknowns)
    primal, dual = ({s.name: point.values[s.name] for s in group} for group in groups)
    shown = (entry for own in (*primal.values(), *dual.values()) for entry in own.flat)
    limits = [n.below for n in (*shown, *point.rooms) if isinstance(n, Element)]
    limits += [room.above for room in point.rooms if isinstance(room, Element)]
    roots = [
        (to_rational(root.mid().fmpq()), factor, place)
        for limit in limits
        for factor, _ in limit.factor()[1]
        for place, root in enumerate(real_roots(factor))
    ]
    if any(not factor(fmpq(value.p, value.q)) for _, factor, _ in roots):
        return None
    for side, sign in enumerate((-1, 1)):
        if beyond := [root for root in roots if sign * (root[0] - value) > 0]:
            _, factor, place = min(beyond, key=lambda root: abs(root[0] - value))
            ends[side] = polynomial(factor).real_roots()[place]
    answer = Answer(
        as_stated(functions, point.values, point.minimum, formula),
        {name: as_formulas(own, formula) for name, own in primal.items()},
        {name: as_formulas(own, formula) for name, own in dual.items()},
    )
    return Piece(ends[0], ends[1], answer)


def _of_path(path: Path, symbol: Sympy) -> Iterator[Piece]:
    def number(value: Any) -> Sympy:
        exact = sympy.oo if value == np.inf else to_rational(value)
        return exact if path.is_exact or not value else exact.evalf(ROUNDED_DIGITS)

    def formulas(coefficients: Numbers) -> Numbers:
        terms = (
            as_formulas(own, number) * symbol ** (path.power * k)
            for k, own in enumerate(coefficients)
        )
        return np.asarray(sum(terms), dtype=object)

    def end(coefficients: Numbers | None) -> Sympy:
        return None if coefficients is None else formulas(coefficients).item()

    if first := path.stretches[0].start:
        yield Piece(sympy.S.Zero, number(first))
    for stretch in path.stretches:
        answer = Answer(
            end(stretch.objective),
            {name: formulas(own) for name, own in stretch.primal.items()},
            {name: formulas(own) for name, own in stretch.dual.items()},
            tuple(replace(i, low=end(i.low), high=end(i.high)) for i in stretch.intervals),
        )
        yield Piece(number(stretch.start), number(stretch.end), answer)
    if (last := path.stretches[-1].end) != np.inf:
        yield Piece(number(last), sympy.oo)
