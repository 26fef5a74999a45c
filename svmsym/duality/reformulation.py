"""Proving a program convex while rewriting it into the few shapes that can be minimised out.

Afterwards every function is affine, apart from squares in which each unknown meets only itself,
quadratic forms and norms of whole unknowns, and convex curves and perspectives of single unknowns.
Whatever stood in the way has a new unknown and constraint.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from enum import IntEnum
from fractions import Fraction
from operator import neg

from svmsym.algebra import arrays, guards, rewriting
from svmsym.algebra.building import ONE, ZERO, call, delta, power, square
from svmsym.algebra.quadratic_forms import Form, form_of, with_squares, without_root
from svmsym.algebra.rewriting import degree, expand, flatten, flatten_lone, gather, squared_in
from svmsym.algebra.signs import is_nonnegative, is_nonzero, is_positive
from svmsym.algebra.symmetry import is_definite
from svmsym.algebra.terms import Expr, Factor, Index, total
from svmsym.duality import refusals
from svmsym.duality.additions import FOR_ARGUMENTS, FOR_LINKS, Additions, Change
from svmsym.duality.composition import composed, entries_under
from svmsym.duality.constraint import Constraint
from svmsym.duality.curves import PLACEHOLDER, Curve, NoCurveError, curve_of, curve_over, is_curve
from svmsym.duality.facts import follows
from svmsym.duality.norms import is_array_norm, is_whole, radicand
from svmsym.duality.perspectives import in_lowest, regrouped
from svmsym.duality.program import FOR_INEQUALITIES, Program, has_unknown, is_unknown
from svmsym.duality.quadratics import convex_form, signed_unknowns
from svmsym.duality.semidefinite import require_symmetric_and_affine, said_of_names
from svmsym.duality.shapes import pairwise, with_label_as_condition
from svmsym.duality.squares import complete_squares
from svmsym.errors import UnsupportedError
from svmsym.language.functions import CONVEX, EIGENVALUES, FUNCTIONS, has_corners, is_extreme
from svmsym.language.problem import Symbol

HALF = Fraction(1, 2)
FOR_EPIGRAPHS = ("xi", "t", "u", "zeta")
FOR_DETERMINANTS = ("X", "Y", "M", "P")


class Splitting(IntEnum):
    """How readily an argument gets an unknown of its own. Less gives the smaller dual."""

    WHERE_PLAINLY_NEEDED = 0
    ALL_NORMS_AND_CURVES = 1
    COUPLED_SQUARES_TOO = 2


def reformulate(program: Program, splitting: Splitting) -> tuple[Program, list[Change]]:
    """Term by term, or failing that, with the curves of one unknown added up first."""
    try:
        return _Reformulation(program, splitting, joins_curves=False).run()
    except refusals.NotConvexError as refusal:
        try:
            return _Reformulation(program, splitting, joins_curves=True).run()
        except refusals.NotConvexError:
            raise refusal from None


class _Reformulation(Additions):
    def __init__(self, program: Program, splitting: Splitting, joins_curves: bool) -> None:
        super().__init__(program.notation.copy())
        self.program = replace(program, notation=self.notation)
        self.splitting, self.joins_curves = splitting, joins_curves
        self.floored: set[Symbol] = set()
        self.scales: list[Symbol] = []
        self.renamed: set[Symbol] = set()
        self.place = refusals.Place(self.program, None)

    def run(self) -> tuple[Program, list[Change]]:
        program = self.program
        for constraint in program.constraints:
            if constraint.is_equality and degree(constraint.expr, is_unknown) > 1:
                relation = self._convex_relation(constraint)
                raise refusals.curved_equality(refusals.Place(program, constraint), relation)
        require_symmetric_and_affine(program)
        objective = self._function(program.objective, None)
        program = program.rewritten(objective, lambda c: -self._function(-c.expr, c))
        program = said_of_names(program, [c.definition for c in self.changes if c.rule == "logdet"])
        result = replace(
            program,
            constraints=(*program.constraints, *self.added),
            unknowns=(*program.unknowns, *(change.definition.symbol for change in self.changes)),
            floored=frozenset(self.floored),
            scales=tuple(reversed(dict.fromkeys(reversed(self.scales)))),
        )
        return result, self.changes

    def _convex_relation(self, equality: Constraint) -> str:
        """The inequality that is convex between the sides of a curved equality, if one is."""
        for relation, side in () if equality.expr.is_vector else (("<=", 1), (">=", -1)):
            with suppress(UnsupportedError):
                self._function(equality.expr * side, equality)
                return relation
        return ""

    def _function(self, expr: Expr, constraint: Constraint | None) -> Expr:
        """The objective or a constraint's function, which stays as written if it is in shape."""
        self.place = refusals.Place(self.program, constraint)
        new = self.convex(expr)
        return expr if new == _opened(expr) else new

    def convex(self, expr: Expr) -> Expr:
        """An expression in the shapes above whose minimum over the new unknowns is `expr`."""
        summands = [
            with_label_as_condition(s) if degree(s, is_unknown) > 1 else s
            for s in regrouped(_opened(expr).summands())
        ]
        quadratic = total(s for s in summands if degree(s, is_unknown) == 2)
        others = [s for s in summands if degree(s, is_unknown) != 2]
        if self.joins_curves:
            curved = total(s for s in others if degree(s, is_unknown) > 2)
            parts = [total(others) - curved, *self._joined(curved)]
        else:
            parts = [s if degree(s, is_unknown) < 2 else self._nonlinear(s) for s in others]
        squares = self._quadratic(quadratic)
        leads = bool(summands) and degree(summands[0], is_unknown) == 2
        return total([squares, *parts] if leads else [*parts, squares])

    def _joined(self, curved: Expr) -> Iterator[Expr]:
        """Terms with the same unknowns as one curve: log(1 + u) − log(u) is convex as a whole."""
        groups: dict[tuple[tuple[Index, ...], frozenset[Symbol]], Expr] = {}
        for bound, key, cofactor in gather(curved, has_unknown):
            place = bound, frozenset(filter(is_unknown, key.symbols))
            groups[place] = groups.get(place, ZERO) + key * cofactor
        for (bound, _), body in groups.items():
            if len(body) == 1 or not is_curve(body):
                yield from map(self._nonlinear, body.summed(bound).summands())
                continue
            try:
                with self._under(body):
                    joined = self._composite(guards.unguarded(body)) * guards.guard(body)
                yield joined.summed(bound)
            except NoCurveError:
                raise refusals.not_convex(self.place, body.summed(bound)) from None

    def _quadratic(self, form: Expr) -> Expr:
        loose = total(s for s in form.summands() if not (is_square(s) or convex_form(s)))
        related = total(
            s for s in form.summands() if {u for u in s.symbols if u.axes} <= loose.symbols
        )
        # The fewer squares are opened to absorb the loose terms, the more of the user's remain.
        found = ((part, complete_squares(part)) for part in (loose, related, form))
        squares = next((form - part + done for part, done in found if done is not None), None)
        if squares is None:
            raise refusals.indefinite(self.place, loose)
        result = total(self._square(summand) for summand in squares.summands())
        return form if result == squares else result

    def _square(self, summand: Expr) -> Expr:
        """weight·base², with the base split off unless each unknown in it meets only itself."""
        if degree(summand, is_unknown) < 2:
            return summand
        if found := convex_form(summand) or without_root(summand):
            # A singular matrix with a multiplier has a range that varies, which its root does not.
            is_thorough = self.splitting >= Splitting.COUPLED_SQUARES_TOO
            rules = {change.rule for change in self.changes}
            is_plain = not self.program.inequalities and "epigraph" not in rules
            if not is_thorough or is_plain or is_definite(found.matrix, found.entry):
                return self._form(found, is_thorough)
            summand = found.as_squares
        (term,) = summand.opened()
        core, weight = term.split(has_unknown)
        base = squared_in(*next(iter(core.factors.items())))
        assert base is not None
        if (difference := self._pairwise(base, core.bound)) is not None:
            return (weight.closed() * square(difference)).summed(core.bound)
        parts = gather(expand(base), has_unknown)
        entries = [next(part.key.factors()) for part in parts if part.key.has("unknown")]
        is_shared = len(entries) > 1 or weight.closed().has_conditions
        coupled = is_shared and self.splitting >= Splitting.COUPLED_SQUARES_TOO
        is_diagonal = len({entry.symbol for entry in entries}) == len(entries) and all(
            not part.bound and is_nonzero(part.cofactor) and not part.cofactor.is_vector
            for part in parts
            if part.key.has("unknown")
        )
        plain = all(e.head == "ref" and len(set(e.indices)) == len(e.indices) for e in entries)
        coupled |= not self.renamed.isdisjoint(base.symbols)
        if is_diagonal and plain and not coupled:
            return summand
        with self._under(weight.closed()):
            return (weight.closed() * square(self._named("square", base))).summed(core.bound)

    def _pairwise(self, base: Expr, bound: tuple[Index, ...]) -> Expr | None:
        """fᵢ − fⱼ with a name for each fᵢ, which takes N multipliers where each pair's takes N².

        In a constraint, the form's matrix would depend on that constraint's multiplier.
        """
        if self.place.constraint or self.where != ONE or not (found := pairwise(base, bound)):
            return None
        value, first, second = found
        new = self._new_unknown("form", value, ("f", *FOR_ARGUMENTS))
        self._require(new, "==", value, *FOR_LINKS)
        return new - new.renamed({first: second})

    def _form(self, form: Form, splits: bool) -> Expr:
        """uᵀPu, with u split off unless it is an unknown itself."""
        if is_whole(form.base, {*form.base.free, form.row}) and not splits:
            return form.expr
        return replace(form, base=self._named("form", form.base, [form.row])).expr

    def _nonlinear(self, summand: Expr) -> Expr:
        form = form_of(summand)
        if form and (signed := signed_unknowns(form, self.program)):
            self.floored |= signed
            return self._form(form, splits=True)
        if any(factor.head == "inv" and has_unknown(factor) for factor in summand.factors()):
            raise refusals.unproved_inverse(self.place, summand)
        (term,) = with_squares(summand).opened()
        picked, rest = term.split(has_unknown)
        weight = rest.closed()
        sign = 1 if is_nonnegative(weight) else -1 if is_nonnegative(-weight) else 0
        if not sign:
            for side in (1, -1):
                with suppress(NoCurveError):
                    self._convex_core(picked.body() * side)
                    raise refusals.unsigned_weight(self.place, summand, weight * side)
            raise refusals.not_convex(self.place, summand)
        try:
            with self._under(weight):
                core = self._convex_core(picked.body() * sign)
        except NoCurveError:
            raise refusals.not_convex(self.place, summand) from None
        return (weight * sign * core).summed(picked.bound)

    def _convex_core(self, core: Expr) -> Expr:
        """The core is ± a product of factors that hold unknowns."""
        (term,) = core.opened()
        factor, exponent = next(iter(term.factors.items()))
        if factor.head == "logdet" and core == -factor.expr():
            return -self._logdet(factor)
        if len(term.factors) == 1 and term.coefficient > 0:
            if is_array_norm(factor) and exponent == 1:
                return self._array_norm(factor)
            squares = with_squares(radicand(factor))
            offset = total(s for s in squares.summands() if not s.has("unknown"))
            is_norm = all(map(is_square, (squares - offset).summands())) and is_nonnegative(offset)
            if exponent == HALF and is_norm and not (offset and is_curve(core)):
                return self._norm(squares - offset, offset)
            is_logarithm = exponent == 1 and factor.head == "log"
            if is_logarithm and _is_sum_of_exponentials(factor.args[0]) and not is_curve(core):
                return self._log_sum_exp(factor.args[0])
            if exponent > 2 and exponent % 2 == 0 and degree(factor.expr(), is_unknown) == 1:
                core = Factor("abs", args=(flatten_lone(factor.expr()),)).expr(exponent)
        with self.attempt():
            return self._composite(core)
        return composed(self, core)

    def lone(self, base: Expr, indices: Collection[Index], is_new: bool = False) -> Expr:
        """An unknown with at least these indices that equals the affine base."""
        is_new |= self.splitting >= Splitting.ALL_NORMS_AND_CURVES
        stays = is_whole(base, {*base.free, *indices})
        if stays and is_new:
            # Its squares get a name too, so that it is left linear and ties their multipliers.
            self.renamed |= base.symbols
        stays &= not is_new
        return base if stays else self._named("perspective", base, indices)

    def bounding(self, expr: Expr, side: int) -> Expr:
        """A new unknown above a convex expression (1) or below a concave one (−1)."""
        factor = next(expr.factors())
        if expr == factor.expr() and (has_corners(factor.head) or is_extreme(factor.head)):
            if FUNCTIONS[factor.head].curvature != side:
                raise NoCurveError
            return self._epigraph(factor)
        new = self._new_unknown("epigraph" if side > 0 else "hypograph", expr, FOR_EPIGRAPHS[1:])
        try:
            self._require(new, ">=" if side > 0 else "<=", self.convex(expr * side) * side)
        except refusals.NotConvexError:
            raise NoCurveError from None
        return new

    def _composite(self, core: Expr) -> Expr:
        """A convex curve of an affine base, or a monotone one of max, min, abs and ‖·‖²."""
        bounds: dict[Symbol, int] = {}
        floors = []

        def relax(factor: Factor) -> Expr | None:
            squared = factor.head == "dot" and is_square(factor.expr())
            is_kinked = has_corners(factor.head) or is_extreme(factor.head)
            if not has_unknown(factor) or not (is_kinked or squared or factor.head in EIGENVALUES):
                return None
            new = self._epigraph(factor)
            (symbol,) = new.symbols
            bounds[symbol] = FUNCTIONS[factor.head].curvature or CONVEX
            floors.append(is_nonnegative(factor.expr() * bounds[symbol]))
            return new

        return self.monotone(rewriting.replace(core, relax), bounds, floors)

    def monotone(self, core: Expr, bounds: dict[Symbol, int], floors: list[bool]) -> Expr:
        """The core as a convex curve that only rises as a new unknown moves away from its bound.

        `bounds` has 1 for each new unknown that is bounded below, and −1 for one bounded above.
        `floors` says of each whether its bound, times that sign, is known to be nonnegative.
        """
        if degree(core, is_unknown) == 1:
            if _direction(core, bounds) < 0:
                raise NoCurveError
            return core
        curve = curve_of(core, prefer_bare=self.splitting == Splitting.WHERE_PLAINLY_NEEDED)
        direction = _direction(curve.base, bounds) if bounds else 0
        if direction < 0 and not curve.low.is_finite:
            curve, direction = curve_over(core, -curve.base), 1
        facts = [c.expr for c in self.program.inequalities]
        if not (bounds or curve.low.is_finite or curve.is_convex()) and follows(
            -curve.base * self.where, facts
        ):
            curve = curve_over(core, -curve.base)
        offset = expand(rewriting.without(curve.base, *bounds))
        signed = direction > 0 and all(floors) and is_nonnegative(offset)
        floored = signed or follows(curve.base * self.where, facts)
        for candidate in [curve, curve.from_zero()] if floored else [curve]:
            if candidate.is_convex() and (not direction or candidate.is_monotone(direction)):
                if degree(core, is_unknown) == 2:
                    return self._quadratic(core)
                return self._curve(core, candidate, floored, candidate is not curve)
        raise NoCurveError

    def _curve(self, core: Expr, curve: Curve, nonnegative: bool, restricted: bool) -> Expr:
        """φ of a lone unknown, which is a new one unless the base is one already."""
        entry = next(curve.base.factors())
        is_lone = curve.base == entry.expr() and entry.head == "ref" and entry.free >= core.free
        variable = curve.base
        if not is_lone or self.splitting >= Splitting.ALL_NORMS_AND_CURVES:
            variable = self._new_unknown("curve", curve.base, FOR_ARGUMENTS)
            # The multiplier is φ′ times the sign of this order, which is chosen to make it ≥ 0.
            sides = (curve.base, variable) if curve.is_monotone(-1) else (variable, curve.base)
            self._require(sides[0], "==", sides[1], *FOR_INEQUALITIES)
        if restricted:
            self.floored |= variable.symbols
        for end, limit in ((-1, curve.low), (1, curve.high)):
            # An infinite slope keeps the optimum off that end of the domain; a finite one does not.
            is_known = nonnegative and limit == 0 and end < 0
            if limit.is_finite and not is_known and curve.end_slope(end).is_finite:
                self._require(variable, ">=" if end < 0 else "<=", curve.scalars.take_back(limit))
        (placeholder,) = PLACEHOLDER.symbols
        return rewriting.substitute(
            curve.scalars.take_back(curve.formula), placeholder, (), variable
        )

    def _epigraph(self, factor: Factor) -> Expr:
        """max(a, b) is the least t with t ≥ a and t ≥ b."""
        function = FUNCTIONS[factor.head]
        is_slack = function.is_increasing and function.curvature == CONVEX and not function.axes
        new = self._new_unknown("epigraph", factor.expr(), FOR_EPIGRAPHS[not is_slack :])
        if factor.head in EIGENVALUES:
            matrix, axes = arrays.entries(factor.args[0])
            relation = "<<" if function.curvature == CONVEX else ">>"
            self._require(matrix, relation, new * delta(*axes), entry=axes)
            return new
        pieces = function.pieces(factor.args, neg) if function.has_corners else [factor.expr()]
        among = ONE
        if is_extreme(factor.head):
            candidate, among, _ = guards.candidates_of(factor)
            pieces = [candidate]
        names: list[tuple[str, ...]] = [()] * len(pieces)
        if function.is_even:
            first = self.notation.unused(*FOR_INEQUALITIES)
            names = [(first,), (f"{first}_star",)]
        for piece, name in sorted(
            zip(pieces, names, strict=True), key=lambda p: not p[0].has("unknown")
        ):
            side = function.curvature or CONVEX
            with self._under(among):
                bound = self.convex(piece * side) * side
                self._require(new, ">=" if side > 0 else "<=", bound, *name, further=among.free)
        return new

    def _norm(self, squares: Expr, offset: Expr) -> Expr:
        """The root of a sum of squares, each of them of a whole unknown of its own."""
        if len(squares) == 1 and not offset:
            inside, outside = next(squares.opened()).around_sum()
            varying, weight = outside.split(has_unknown)
            if weight.closed() != ONE:
                return power(weight.closed(), HALF) * self._norm((inside * varying).closed(), ZERO)
        outer = squares.free | offset.free
        bases: list[Expr] = []
        parts = []
        for term in squares.opened():
            core, weight = term.split(has_unknown)
            base = squared_in(*next(iter(core.factors.items())))
            assert base is not None
            stays = is_whole(base, {*outer, *core.bound}) and all(
                base.symbols != other.symbols for other in bases
            )
            stays &= not weight.closed().has_conditions
            if not stays or self.splitting >= Splitting.ALL_NORMS_AND_CURVES:
                with self._under(weight.closed()):
                    base = self._named("norm", base, outer)
            bases.append(base)
            parts.append((weight.closed() * square(base)).summed(core.bound))
        if offset:
            parts.append(square(self._named("norm", power(offset, HALF), outer)))
        return power(total(parts), HALF)

    def _array_norm(self, factor: Factor) -> Expr:
        """The same norm of a whole unknown, which is a new one unless the array is one already."""
        (body, axes), order = arrays.entries(factor.args[0]), factor.args[1:]
        for p in (p for p in order if p.has("unknown") or not is_positive(in_lowest(p - 1))):
            raise refusals.unknown_order(self.place, factor.expr(), p)
        if degree(body, is_unknown) > 1:
            body = entries_under(self, factor, body)
        indices = {*factor.free, *axes}
        if not is_whole(body, indices) or self.splitting >= Splitting.ALL_NORMS_AND_CURVES:
            body = self._named("norm", body, indices)
        return call(factor.head, arrays.array(body, axes), *order)

    def _logdet(self, factor: Factor) -> Expr:
        """Of a whole symmetric unknown, which is a new one unless the matrix is one already."""
        matrix, entry = arrays.entries(factor.args[0])
        first = next(matrix.factors())
        stays = is_whole(matrix, {*factor.free, *entry}) and set(first.indices[-2:]) == set(entry)
        if stays and self.splitting < Splitting.ALL_NORMS_AND_CURVES:
            return factor.expr()
        new = self._new_unknown("logdet", matrix, FOR_DETERMINANTS, entry)
        self._require(matrix, "==", new, entry=entry)
        return call("logdet", arrays.array(new, entry))

    def _log_sum_exp(self, terms: Expr) -> Expr:
        """log S is the least value of t + S·exp(−t) − 1."""
        t = self._new_unknown("log-sum-exp", call("log", terms), ("t", "s", "tau"))
        shifted = []
        for term in flatten(terms, has_unknown).opened():
            core, weight = term.split(has_unknown)
            exponent = total(factor.args[0] * own for factor, own in core.factors.items())
            shifted.append((weight.closed() * call("exp", exponent - t)).summed(core.bound))
        return self.convex(t + total(shifted) - 1)


def _opened(expr: Expr) -> Expr:
    """With the brackets gone that hide a curved term. Affine terms stay as they were written."""
    summands = expr.summands()
    return total(flatten(s, has_unknown) if degree(s, is_unknown) > 1 else s for s in summands)


def is_square(summand: Expr) -> bool:
    """Whether this is a nonnegative weight times the square of something affine."""
    (term,) = summand.opened()
    core, weight = term.split(has_unknown)
    bases = [squared_in(*pair) for pair in core.factors.items()]
    is_affine = len(bases) == 1 and bases[0] is not None and degree(bases[0], is_unknown) == 1
    return is_affine and is_nonnegative(weight.closed())


def _is_sum_of_exponentials(expr: Expr) -> bool:
    parts = [term.split(has_unknown) for term in flatten(expr, has_unknown).opened()]
    return all(
        is_nonnegative(weight.closed())
        and all(f.head == "exp" and degree(f.args[0], is_unknown) == 1 for f in core.factors)
        for core, weight in parts
    )


def _direction(affine: Expr, bounds: dict[Symbol, int]) -> int:
    """Which way the expression moves when the epigraph unknowns leave their bounds."""
    slopes = [
        part.cofactor * bounds[symbol]
        for part in gather(expand(affine), lambda factor: factor.symbol in bounds)
        for symbol in part.key.symbols
    ]
    for direction in (1, -1):
        if all(is_nonnegative(slope * direction) for slope in slopes):
            return direction
    raise NoCurveError
