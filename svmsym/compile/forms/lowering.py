"""A convex program with data, lowered to cones with sparse matrices.

Each curved term gives way to a new variable that bounds it: from above if it is convex, and from
below if it is concave. The `side` of a function is 1 for the first and −1 for the second.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from math import prod
from operator import add

import numpy as np
from scipy import sparse

from numeric.conic import curves
from numeric.conic.curves import ConvexFunction
from numeric.conic.program import (
    ConicProgram,
    Matrix,
    Nonnegative,
    SetFamily,
    Zero,
)
from svmsym.algebra import arrays, guards
from svmsym.algebra.building import call, divide, power
from svmsym.algebra.quadratic_forms import Form, form_of, with_squares
from svmsym.algebra.rewriting import degree, expand, flatten, gather, squared_in
from svmsym.algebra.signs import is_nonnegative
from svmsym.algebra.terms import Expr, Factor, Index, Term, fresh, ref, total
from svmsym.compile.codegen import Compiled, Values
from svmsym.compile.forms import conditional, matrix_cones
from svmsym.compile.forms.affine import Affine
from svmsym.compile.forms.builder import Builder
from svmsym.compile.forms.formula_curves import curve_by_formula
from svmsym.compile.forms.norm_cones import NORM_CONES
from svmsym.compile.forms.perspectives import above_ratio, beside_product
from svmsym.compile.instance import dense
from svmsym.duality.constraint import Constraint
from svmsym.duality.perspectives import powers_of, ratio_in
from svmsym.duality.program import Program, has_unknown, is_unknown
from svmsym.duality.quadratics import signed_unknowns
from svmsym.duality.reformulation import is_square
from svmsym.duality.squares import complete_squares
from svmsym.language import cones
from svmsym.language.functions import FUNCTIONS, POWER
from svmsym.language.problem import Symbol

HALF = Fraction(1, 2)
BLOCKS: dict[cones.Cone, type[SetFamily]] = {cones.ZERO: Zero, cones.NONNEGATIVE: Nonnegative}

OF_ARRAYS = NORM_CONES | matrix_cones.MATRIX_CONES


class NoConeError(Exception):
    """No rule here composes the term from cones."""


class ConicLowering(Builder):
    """`conic` is the program, whose variables begin with the unknowns' `columns`.

    `rows` has the place of each constraint, by its multiplier, and `packings` the matrix that takes
    its entries to those rows. Vectors must have coordinates. Where conditions leave a column out of
    every row, it is no variable: `variables` marks the others.
    """

    def __init__(self, program: Program, values: Values) -> None:
        self._program = program
        self.columns = matrix_cones.columns_of(program.unknowns, values)
        super().__init__(values, 2 + max(int(c.max(initial=-1)) for c in self.columns.values()))
        self.rows: dict[Symbol, slice] = {}
        self.packings: dict[Symbol, Matrix] = {}
        for constraint in program.constraints:
            self._constrain(constraint)
        self.conic = self._assembled(program.objective)

    def _constrain(self, constraint: Constraint) -> None:
        axes = self._axes(constraint.indices)
        if constraint.multiplier.is_vector:
            axes = {**axes, **self._coordinate(constraint.multiplier.space)}
        value = (self._convex(-constraint.expr) * -1).over(axes)
        packing = matrix_cones.packing_of(constraint.multiplier, self._values)
        if constraint.where.free:
            where = constraint.where
            if constraint.is_semidefinite:
                where = guards.on_indices(where, constraint.indices[:-2])
            packing = packing[packing @ conditional.existing(where, axes, self._values) > 0]
        self.packings[constraint.multiplier] = packing
        rows = packing @ value.matrix
        start = sum(part.matrix.shape[0] for _, part in self._blocks)
        self.rows[constraint.multiplier] = slice(start, start + rows.shape[0])
        if constraint.is_semidefinite:
            *_, order = axes.values()
            count = 2 * rows.shape[0] // (order * (order + 1))
            block: SetFamily = matrix_cones.semidefinite(count, order)
        else:
            block = BLOCKS[constraint.cone](rows.shape[0])
        self._blocks.append((block, Affine(axes, rows)))

    def _assembled(self, objective: Expr) -> ConicProgram:
        """The objective's own squares need no cone."""
        summands = _summands(objective)
        roots = [self._root(next(s.opened())) for s in summands if is_square(s)]
        rest = self._convex(total(s for s in summands if not is_square(s)))
        nothing = sparse.csr_array((0, self._width))
        R, A = (
            sparse.vstack([nothing, *(part.widened(self._width) for part in parts)], format="csr")
            for parts in (roots, (part for _, part in self._blocks))
        )
        A.eliminate_zeros()
        Q = sparse.csr_array(2 * R.T @ R)
        q = (rest.widened(self._width) + Q[[0]]).toarray()[0, 1:]
        blocks = tuple(block for block, _ in self._blocks if block.count)
        Q, A, b = Q[1:, 1:], A[:, 1:], A[:, [0]].toarray().ravel()
        self.variables = used = (Q.diagonal() != 0) | (q != 0) | (abs(A).sum(axis=0) != 0)
        if used.any() and self._program.lagrangian.has_conditions:
            return ConicProgram(Q[used][:, used], q[used], A[:, used], b, blocks)
        self.variables = np.ones_like(used)
        return ConicProgram(Q, q, A, b, blocks)

    def _bound(self, expr: Expr, side: int) -> Affine:
        """Something affine that lies on this side of the expression, and can reach it."""
        result = Affine.constant({}, np.zeros(()))
        for term in guards.spread_out(flatten(expr, has_unknown)).opened():
            core, rest = term.split(has_unknown)
            weight = rest.closed()
            if not core.factors:
                axes, values = self._data(weight)
                result += Affine.constant(axes, dense(values))
                continue
            if (form := form_of(term.closed())) and form.matrix.has("unknown"):
                result += self._matrix_fraction(form, side)
                continue
            if degree(core.body(), is_unknown) == 1:
                part = self._affine(next(iter(core.factors)))
            elif is_nonnegative(weight) or is_nonnegative(-weight):
                with self._under(weight):
                    part = self._composed(core, side if is_nonnegative(weight) else -side)
            else:
                raise NoConeError
            result += self._scaled(part, weight, core.bound)
        return result

    def _convex(self, expr: Expr) -> Affine:
        """By cones where it can be, and otherwise as the curves that the derivation found in it."""
        groups: dict[frozenset[Symbol], Expr] = {}
        for summand in _summands(expr):
            is_curved = degree(summand, is_unknown) > 1
            unknowns = frozenset(s for s in summand.symbols if is_curved and is_unknown(s))
            groups[unknowns] = groups.get(unknowns, Expr()) + summand
        result = Affine.constant({}, np.zeros(()))
        for group in groups.values():
            count, width = len(self._blocks), self._width
            try:
                result += self._bound(group, 1)
            except NoConeError:
                self._blocks, self._width = self._blocks[:count], width
                result = sum(self._by_formulas(group), result)
        return result

    def _by_formulas(self, expr: Expr) -> Iterator[Affine]:
        """The terms in one entry of an unknown make one curve, which is convex as a whole."""
        bodies: dict[tuple[tuple[Index, ...], Factor], Expr] = {}
        for bound, key, cofactor in gather(expr, has_unknown):
            place = bound, next(_entries(key))
            bodies[place] = bodies.get(place, Expr()) + key * cofactor
        for (bound, entry), body in bodies.items():
            with self._under(body):
                curve = curve_by_formula(body, entry, self._where, self._program, self._values)
                t = self._epigraph(curve, entry.expr(), body)
            yield self._scaled(t, guards.guard(body), bound)

    def _affine(self, factor: Factor) -> Affine:
        """An unknown, or an inner product with data."""
        if factor.head == "dot":
            data, vector = sorted(factor.args, key=lambda side: side.has("unknown"))
            return self._scaled(self._bound(vector, 1), data, self._coordinate(data.space))
        symbol = factor.symbol
        indices = (*factor.indices, *(self._coordinate(symbol.space) if symbol.is_vector else ()))
        axes = self._axes(indices)
        columns = self.columns[symbol.name] + 1
        numbers = [list(axes).index(index) for index in indices]
        return Affine.variables(axes, np.einsum(columns, numbers, list(range(len(axes)))))

    def _composed(self, core: Term, side: int) -> Affine:
        """The rules of composition: a monotone curve passes its side on to its argument."""
        if len(core.factors) > 1 and not all(factor.head == "exp" for factor in core.factors):
            return self._product(core, side)
        whole, (factor, exponent) = core.body(), next(iter(core.factors.items()))
        if factor.head == "exp":
            factor = factor._replace(args=(total(f.args[0] * p for f, p in core.factors.items()),))
            exponent = 1
        base = factor.args[0] if factor.head in ("group", "abs") else factor.expr()
        if factor.head == POWER and not factor.args[1].free:
            p = float(exponent) * float(self._data(factor.args[1])[1])
            if p == 1 or side != (1 if p * (p - 1) > 0 else -1):
                raise NoConeError
            if p < 1:
                return self._epigraph(curves.power(p), factor.args[0], whole, -1) * side
            # The cone holds |u|ᵖ, whose slope is well below 0 at a u that is −0 but for round-off.
            u = self._bound(factor.args[0], 1)
            above = self.new(axes := {**self._axes(sorted(whole.free)), **u.axes})
            self.require(Nonnegative(prod(axes.values())), (above + u * -1).over(axes))
            return self._above_curve(curves.power(p), above, axes)
        function = FUNCTIONS.get(factor.head)
        if function and function.epigraph and (exponent, side) == (1, function.curvature):
            curve = curves.BY_NAME[function.epigraph]
            return self._epigraph(curve, factor.args[0], whole, side) * side
        if function and factor.head in OF_ARRAYS and (exponent, side) == (1, function.curvature):
            return self._of_array(factor)
        if (factor.head, exponent, side) == ("log", 1, 1):
            return self._log_sum_exp(factor.args[0])
        if side > 0 and is_square(whole):
            squared = squared_in(factor, exponent)
            assert squared is not None
            return self._epigraph(curves.power(2), squared, whole).over(
                self._axes(sorted(base.free))
            )
        if (exponent, side) == (HALF, 1):
            return self._norm(base)
        # An odd power is |u|^p only where something else keeps u from falling below 0.
        is_floored = exponent % 2 != 1 or not self._program.floored.isdisjoint(base.symbols)
        is_plain = degree(base, is_unknown) == 1 and (is_floored or factor.head == "abs")
        if side > 0 and exponent > 1 and (is_plain or is_nonnegative(base)):
            return self._epigraph(curves.power(float(exponent)), base, whole)
        # An even negative power is also convex to the left of its pole.
        is_falling = exponent < 0 and exponent % 2 != 0
        if is_falling if side > 0 else 0 < exponent < 1:
            return self._epigraph(curves.power(float(exponent)), base, whole, -1) * side
        raise NoConeError

    def _product(self, core: Term, side: int) -> Affine:
        """A square over something affine, or the entropy u·log(c·u)."""
        is_joint = not core.body().symbols.isdisjoint(self._program.scales)
        if side < 0 or len(core.factors) != 2:
            if is_joint:
                return self._perspective(core.body(), side)
            raise NoConeError
        above, below = core.split(lambda factor: core.factors[factor] > 0)
        divisor = flatten(power(below.body(), -1), has_unknown)
        if is_square(above.body()) and degree(divisor, is_unknown) == 1:
            # ‖u‖² ≤ a·t is ‖(a − t, 2u)‖ ≤ a + t.
            axes = self._axes(sorted(core.body().free))
            a, t = self._bound(divisor, 1), self.new(axes)
            self._second_order(axes, [a + t, a + t * -1, self._root(replace(above, bound=())) * 2])
            return t
        if is_joint:
            return self._perspective(core.body(), side)
        linear, rest = (p.body() for p in core.split(lambda f: degree(f.expr(), is_unknown) == 1))
        (factor, exponent), u = next(rest.powers()), flatten(linear, has_unknown)
        if exponent != 1 or degree(linear, is_unknown) != 1:
            raise NoConeError
        if factor.head == "group":
            return self._bound(linear * factor.args[0], side)
        scale = expand(divide(factor.args[0], u)) if factor.args[0] != u else None
        if factor.head != "log" or (scale and (scale.has("unknown") or not is_nonnegative(scale))):
            raise NoConeError
        entropy = self._epigraph(curves.ENTROPY, u, core.body())
        return entropy + self._bound(u * call("log", scale), 1) if scale else entropy

    def _perspective(self, core: Expr, side: int) -> Affine:
        """Of lone unknowns, which the reformulation has proved convex or concave."""
        axes = self._axes(indices := sorted(core.free))
        if ratio := ratio_in(core):
            return above_ratio(
                self, axes, ratio.head, self._bound(ratio.u, 1), self._bound(ratio.v, 1)
            )
        powers = []
        for base, exponent in powers_of(core).exponents.items():
            is_squared = degree(base, is_unknown) == 2
            values = Compiled(exponent * (1 + is_squared), indices)(self._values)
            powers.append((self._norm(base) if is_squared else self._bound(base, 1), values))
        return beside_product(self, axes, powers, side)

    def _epigraph(
        self, curve: ConvexFunction, argument: Expr, whole: Expr, side: int = 1
    ) -> Affine:
        """A new t ≥ φ(u), where u lies on this side of the argument."""
        u = self._bound(argument, side)
        return self._above_curve(curve, u, {**self._axes(sorted(whole.free)), **u.axes})

    def _root(self, square: Term) -> Affine:
        """The entries whose squares a weighted square adds up."""
        core, weight = square.split(has_unknown)
        base = squared_in(*next(iter(core.factors.items())))
        assert base is not None
        own, weights = self._data(weight.closed())
        is_summed = len(own) == 2 and own.keys() <= set(square.bound) and base.free >= own.keys()
        if is_summed and (entries := sparse.coo_array(weights)).nnz:
            # Over the edges of a graph, only the pairs that have a weight get a row.
            places, edge = dict(zip(own, entries.coords, strict=True)), fresh("·edge")
            summands = flatten(base, has_unknown).summands()
            part = reduce(add, (self._bound(s, 1).listed(places, edge) for s in summands))
            return part.times({edge: entries.nnz}, np.sqrt(entries.data), part.axes)
        part = self._bound(base, 1)
        return part.times(own, weights**0.5, {**own, **part.axes})

    def _norm(self, radicand: Expr) -> Affine:
        summands = with_squares(flatten(radicand, has_unknown)).summands()
        offset = total(s for s in summands if not s.has("unknown"))
        squares = [s for s in summands if s.has("unknown")]
        if not (all(map(is_square, squares)) and is_nonnegative(offset)):
            raise NoConeError
        axes, (own, values) = self._axes(sorted(radicand.free)), self._data(offset)
        t, roots = self.new(axes), [self._root(next(square.opened())) for square in squares]
        self._second_order(axes, [t, Affine.constant(own, np.sqrt(dense(values))), *roots])
        return t

    def _of_array(self, factor: Factor) -> Affine:
        body, own = arrays.entries(factor.args[0])
        outer = self._axes(indices := sorted(factor.free))
        u = self._bound(body, 1).over({**outer, **self._axes(own)})
        orders = (Compiled(order, indices)(self._values) for order in factor.args[1:])
        return OF_ARRAYS[factor.head](self, u, outer, *orders)

    def _matrix_fraction(self, form: Form, side: int) -> Affine:
        """A multiple of uᵀM⁻¹u."""
        if signed_unknowns(replace(form, weight=form.weight * side), self._program) is None:
            raise NoConeError
        whole = next(form.matrix.factors()).args[0]
        outer = self._axes(sorted((whole.free | form.base.free) - {form.row}))
        matrix, entry = arrays.entries(whole)
        M = self._bound(matrix, 1).over({**outer, **self._axes(entry)})
        u = self._bound(form.base, 1).over({**outer, **self._axes([form.row])})
        return self._scaled(matrix_cones.fraction(self, M, u, outer), form.weight, form.shared)

    def _log_sum_exp(self, terms: Expr) -> Affine:
        """log Σ c·exp(a) ≤ t is Σ c·exp(a − t) ≤ 1."""
        indices = sorted(terms.free)
        symbol = Symbol(f"·{self._width}", "unknown", tuple(index.set for index in indices))
        t = self.new(axes := self._axes(indices))
        self.columns[symbol.name] = t.matrix.indices.reshape(tuple(axes.values())) - 1
        shares = flatten(terms, has_unknown) * call("exp", -ref(symbol, indices))
        room = self._bound(-shares + 1, -1).over(axes)
        self.require(Nonnegative(prod(axes.values())), room)
        return t


def _summands(expr: Expr) -> list[Expr]:
    """With the quadratic ones as squares."""
    expr = with_squares(flatten(expr, has_unknown))
    form = total(s for s in expr.summands() if degree(s, is_unknown) == 2)
    loose = total(s for s in form.summands() if not is_square(s))
    related = total(s for s in form.summands() if {u for u in s.symbols if u.axes} <= loose.symbols)
    for part in (loose, related, form) if loose else ():
        if (squares := complete_squares(part)) is not None:
            return (expr - part + squares).summands()
    return expr.summands()


def _entries(expr: Expr) -> Iterator[Factor]:
    for factor in expr.factors():
        if is_unknown(factor.symbol):
            yield factor
        for argument in factor.args:
            yield from _entries(argument)
