"""Recognising a dual as a `SeparableProgram`.

Its objective must be squares of sums through the data, and terms in one multiplier each. Besides
bounds it may have linear constraints, and norms below a constant.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from svmsym.algebra import guards
from svmsym.algebra.building import ONE, divide, hold
from svmsym.algebra.collecting import tidy
from svmsym.algebra.rewriting import (
    degree,
    derivative,
    expand,
    expand_around_squares,
    gather,
    squared_in,
    substitute,
    without,
)
from svmsym.algebra.signs import is_nonzero
from svmsym.algebra.terms import Expr, Factor, Index, Term, fresh, ref, total
from svmsym.compile.codegen import Compiled, Values
from svmsym.compile.forms.form import UnsuitedError
from svmsym.compile.forms.linear_maps import LinearMap
from svmsym.compile.forms.separable_pieces import ConjugateTerm, Pair, Pieces, Rows, Square
from svmsym.compile.layout import ranges_of, split_bounds
from svmsym.compile.poles import poles_of
from svmsym.duality.constraint import EUCLIDEAN, LARGEST_SIZE, Constraint
from svmsym.duality.curves import NoCurveError, curve_over
from svmsym.duality.dual import written_constraints
from svmsym.duality.elimination import Elimination, at_one_entry
from svmsym.duality.pipeline import Duality
from svmsym.duality.program import Definition, is_multiplier
from svmsym.duality.substituting import linear_in
from svmsym.errors import InputError
from svmsym.explain.steps import prose
from svmsym.language.problem import Symbol
from svmsym.language.syntax import Node
from svmsym.language.writer import write

if TYPE_CHECKING:
    from svmsym.compile.forms.separable_problem import SeparableProblem

NO_CURVE = "is not a curve in one multiplier at a time"


class NotSeparableError(UnsuitedError):
    """`cause` is the message, with the term or the constraint as a formula."""

    def __init__(self, template: str, *parts: str | Node) -> None:
        self.cause = prose(template, *parts)
        super().__init__("".join(p if isinstance(p, str) else write(p) for p in self.cause))


class SeparablePlan(Pieces):
    """What can be worked out before there are data."""

    @classmethod
    def accepts(cls, duality: Duality) -> SeparablePlan:
        return cls(duality)

    def __init__(self, duality: Duality) -> None:
        self.duality, self.dual = duality, (dual := duality.dual)
        for unknown in dual.unknowns:
            if unknown.is_vector or unknown.structure:
                kind = "vector" if unknown.is_vector else "symmetric matrix"
                raise UnsuitedError(f"its multiplier {unknown.name} is a {kind}")
        self._poles, self.ranges = poles_of(dual), ranges_of(dual, dual.unknowns)
        rest = -dual.objective
        self.conjugates, self.pairs = [], []
        self._paired: list[tuple[Expr, list[Symbol]]] = []
        for elimination in duality.eliminated_by("conjugate"):
            rest -= self._conjugate(elimination)
        self.squares = []
        summands = expand_around_squares(rest).summands()
        self._read_plain(expand(total(s for s in summands if not self._square(s))))
        self.bounds, others = split_bounds(dual)
        self.rows = list(self._rows(others))
        self.pairs += [pair for square in list(self.squares) if (pair := self._pair(square))]
        for term, own in self._paired:
            if not self._have_only_difference(own, self.squares):
                raise self._refusal(term, NO_CURVE)
        maps = [*(square.base for square in self.squares), *(rows.sums for rows in self.rows)]
        if not any(own.has_data for own in maps):
            raise UnsuitedError("no sum in it runs through a matrix of data")

    def bind(self, values: Values) -> SeparableProblem:
        from svmsym.compile.forms.separable_problem import SeparableProblem

        self._poles.require_none(values)
        return SeparableProblem(self, values)

    def _refusal(self, term: Expr, fault: str) -> UnsuitedError:
        return NotSeparableError("its term {} {}", self.duality.notation.write(tidy(term)), fault)

    def _conjugate(self, elimination: Elimination) -> Expr:
        """The dual's term that stands for a curve of the primal. That of α + α* is cut in two."""
        duality, unknown, at = self.duality, elimination.unknown, elimination.indices
        term = duality.tidied(elimination.before - elimination.terms - elimination.after)
        curved = total(s for s in elimination.terms.summands() if degree(s, unknown.__eq__) > 1)
        pull = expand(duality.tidied(derivative(curved - elimination.terms, unknown, at)))
        own = [symbol for symbol in self.dual.unknowns if symbol in pull.symbols]
        is_lone = {s for s in curved.symbols if s.role not in ("given", "size")} == {unknown}
        scales = [scale for symbol in own if (scale := linear_in(pull, symbol, at))]
        is_plain_sum = (
            len(scales) == len(own) <= 2 and len({(s.indices, s.value) for s in scales}) == 1
        )
        if not (is_lone and is_plain_sum) or self._is_curved(own):
            raise self._refusal(term, NO_CURVE)
        for scale in scales:
            others = [symbol for symbol in own if symbol != scale.symbol]
            self._curve(elimination, curved, scale, without(pull, *own), without(term, *others))
        if len(own) == 1:
            return term
        self.pairs.append(Pair((own[0].name, own[1].name)))
        self._paired.append((term, own))
        try:
            return term + without(term, *own)
        except InputError:  # It has no value where both are 0, as t·log(t) has none.
            raise self._refusal(term, NO_CURVE) from None

    def _curve(
        self, elimination: Elimination, curved: Expr, scale: Definition, offset: Expr, term: Expr
    ) -> None:
        """Where the primal has ψ(r) − r·(s·m + o), the dual has the term ψ*(s·m + o).

        That has the slope t in m where s·m + o = ψ′(t/s), so no equation has to be solved.
        """
        duality, unknown, at = self.duality, elimination.unknown, elimination.indices
        multiplier, entry, step = scale.symbol, scale.indices, guards.unguarded(scale.value)
        try:
            function = guards.unguarded(at_one_entry(curved, unknown, at))
            curve = curve_over(function, ref(unknown, at))
        except NoCurveError:
            raise self._refusal(term, NO_CURVE) from None
        if not is_nonzero(step) or not (step.value or curve.low.is_infinite):
            raise self._refusal(term, "weights its multiplier by data")
        curve = curve.from_zero() if unknown in duality.program.floored else curve
        r, slope = Symbol("·r", "unknown"), Symbol("·slope", "unknown", multiplier.sets)
        first = derivative(substitute(function, unknown, at, ref(r)), r, ())
        formulas = (
            divide(hold(first - guards.unguarded(offset)), step),
            divide(hold(derivative(first, r, ())), step * step),
        )
        argument = divide(ref(slope, entry), step)
        inverse, bend = (Compiled(substitute(f, r, (), argument), entry) for f in formulas)
        gradient = Compiled(derivative(term, multiplier, entry), entry)
        side = -1 if (step.value or 1) < 0 else 1
        ends = tuple(
            Compiled(curve.scalars.take_back(end) * step, entry)
            if end.is_finite
            else side * float(end)
            for end in (curve.low, curve.high)[::side]
        )
        self.conjugates.append(
            ConjugateTerm(multiplier, slope, Compiled(term), gradient, inverse, bend, ends)
        )

    def _square(self, summand: Expr) -> bool:
        """Whether it is the square of more than one multiplier's entry, which is then kept."""
        (term,) = summand.opened()
        core, weight = term.split(lambda factor: factor.has("multiplier"))
        bases = [squared_in(*pair) for pair in core.factors.items()]
        if len(bases) != 1 or (base := bases[0]) is None or degree(base, is_multiplier) != 1:
            return False
        own = gather(expand(base), lambda factor: factor.has("multiplier"))
        own = [part for part in own if part.key.has("multiplier")]
        if len(own) == 1 and not own[0].bound:
            return False
        indices = tuple(index for index in core.bound if index in base.free)
        if len({index.set for index in indices}) < len(indices):
            raise self._refusal(summand, "has a square for each pair")
        weights = (weight.closed() * 2).summed(i for i in core.bound if i not in indices)
        for elimination in self.duality.eliminated_by("quadratic"):
            if found := self._ratio(elimination, base, indices):
                ratio, indices = found
                sums = LinearMap(base, indices)
                factor = Compiled(divide(ratio, hold(weights)), indices)
                self.squares.append(
                    Square(sums, Compiled(weights, sums.axes), elimination.unknown, factor)
                )
                return True
        sums = LinearMap(base, indices)
        self.squares.append(Square(sums, Compiled(weights, sums.axes)))
        return True

    def _ratio(
        self, elimination: Elimination, base: Expr, indices: tuple[Index, ...]
    ) -> tuple[Expr, tuple[Index, ...]] | None:
        """The unknown's value over the base, if that is data; and the base's indices in order."""
        order = tuple(sorted(indices, key=lambda index: index.set))
        own = sorted(elimination.indices, key=lambda index: index.set)
        if [i.set for i in order] != [i.set for i in own] or elimination.divisor.has("multiplier"):
            return None
        naming = dict(zip(own, order, strict=True))
        pull = expand(self.duality.tidied(-without(elimination.gradient, elimination.unknown)))
        pull, base = pull.renamed(naming), expand(base)
        if pull.has("unknown") or len(pull) != len(base) or pull.is_vector != base.is_vector:
            return None
        scale = _scale(next(base.opened()))
        for ratio in (divide(_scale(term), scale) for term in pull.opened()):
            if expand(base * ratio) == pull:
                whole = divide(ratio, hold(elimination.divisor.renamed(naming)))
                return whole, tuple(naming[index] for index in elimination.indices)
        return None

    def _pair(self, square: Square) -> Pair | None:
        """Takes out a square of α + α*, if all else has only their difference."""
        base, at = square.base.expr, square.base.axes
        own = [symbol for symbol in self.dual.unknowns if symbol in base.symbols]
        if len(own) != 2 or any(symbol.sets != tuple(i.set for i in at) for symbol in own):
            return None
        first, second = (ref(symbol, at) for symbol in own)
        others = [other for other in self.squares if other is not square]
        if (
            base != first + second
            or self._is_curved(own)
            or not self._have_only_difference(own, others)
        ):
            return None
        self.squares.remove(square)
        return Pair((own[0].name, own[1].name), square.weight)

    def _is_curved(self, multipliers: list[Symbol]) -> bool:
        return any(conjugate.multiplier in multipliers for conjugate in self.conjugates)

    def _have_only_difference(self, pair: list[Symbol], squares: list[Square]) -> bool:
        """Whether these squares and all constraints stay the same as the two rise together."""
        at = tuple(map(fresh, pair[0].sets))
        maps = [*(square.base for square in squares), *(rows.sums for rows in self.rows)]
        return all(
            expand(substitute(own.expr, pair[0], at, ref(pair[1], at))) == without(own.expr, *pair)
            for own in maps
        )

    def _read_plain(self, rest: Expr) -> None:
        """What is left must be linear, or a square of one entry."""
        unknowns = self.dual.unknowns
        for summand in rest.summands():
            own = [p for f, p in summand.powers() if f.has("multiplier")]
            is_plain = all(f.head == "ref" for f in summand.factors() if f.has("multiplier"))
            if not is_plain or own not in ([], [1], [2]):
                if any(factor.is_symmetric for factor in summand.factors()):
                    raise UnsuitedError("a square matrix couples its multipliers")
                raise self._refusal(summand, "is neither a square through the data nor separable")
        self.constant = Compiled(without(rest, *unknowns))
        self.costs, self.ridges = {}, {}
        for unknown in unknowns:
            entry, twin = (tuple(map(fresh, unknown.sets)) for _ in range(2))
            slope = derivative(rest, unknown, entry)
            bend = derivative(slope, unknown, twin).renamed(dict(zip(twin, entry, strict=True)))
            self.costs[unknown.name] = Compiled(without(slope, *unknowns), entry)
            self.ridges[unknown.name] = Compiled(bend, entry)

    def _rows(self, constraints: list[Constraint]) -> Iterator[Rows]:
        left = list(constraints)
        while left:
            constraint = left.pop(0)
            if constraint.parts:
                yield self._under_norm(constraint)
                continue
            if not constraint.is_linear:
                raise self._curved(constraint)
            sums = LinearMap(constraint.expr, constraint.indices)
            for other in (o for o in left if o.is_inequality and constraint.is_inequality):
                if found := self._opposite(constraint, other):
                    left.remove(other)
                    yield Rows(constraint, sums, Compiled(found[0], sums.axes), other, found[1])
                    break
            else:
                yield Rows(constraint, sums)

    def _opposite(self, first: Constraint, second: Constraint) -> tuple[Expr, Fraction] | None:
        """If both bound the same sums: the most that the first may be, and the ratio."""
        same_sets = [i.set for i in first.indices] == [i.set for i in second.indices]
        if not (same_sets and second.is_linear):
            return None
        own = expand(first.expr)
        other = expand(second.expr).renamed(dict(zip(second.indices, first.indices, strict=True)))
        for monomial, size in own.terms.items():
            if any(factor.has("multiplier") for factor, _ in monomial.factors):
                ratio = -other.terms.get(monomial, 0) / size
                if ratio > 0 and not (room := own + other * (1 / ratio)).has("multiplier"):
                    return room, ratio
                break
        return None

    def _under_norm(self, constraint: Constraint) -> Rows:
        part, *others = constraint.parts
        is_plain = constraint.norm in (EUCLIDEAN, LARGEST_SIZE) and part.weight == ONE
        if others or not is_plain or constraint.limit.has("multiplier") or not part.multiplier:
            raise self._curved(constraint)
        if degree(part.expr, is_multiplier) != 1:
            raise self._curved(constraint)
        sums = LinearMap(part.expr, next(part.multiplier.factors()).indices)
        return Rows(constraint, sums, Compiled(constraint.limit, constraint.indices))

    def _curved(self, constraint: Constraint) -> UnsuitedError:
        (written,) = written_constraints((constraint,), self.duality.notation)
        fault = "is neither linear nor a norm below a constant"
        return NotSeparableError("its constraint {} {}", written.node, fault)


def _scale(term: Term) -> Expr:
    """What stands in front of a term's sum, but for multipliers, vectors and conditions."""
    front = term.around_sum()[1]

    def varies(factor: Factor) -> bool:
        return factor.has("multiplier") or not is_nonzero(factor.expr())

    return front.split(varies)[1].closed()
