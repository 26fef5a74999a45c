"""A problem's `predict` line as sums of kernel values, so that a model needs no problem.

The line is cut into its largest parts of the form ⟨v, x⟩ + q·⟨x, x⟩ + b, where x is the new point.
Nearly always the whole line is one such part. Its gradient at x = 0 is v, which behind a kernel
comes as coefficients over the data.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache, partial, reduce
from math import comb
from typing import Any, NamedTuple

import numpy as np
import sympy
from flint import fmpq, fmpq_poly

from numeric.arithmetic import rationals
from numeric.arrays import Ints, Numbers
from numeric.gram import Gram
from numeric.kernel import Kernel, dense
from numeric.monomials import Polynomial
from svmsym.algebra.building import dot
from svmsym.algebra.rewriting import degree, derivative, expand, gather, without
from svmsym.algebra.terms import Expr, fresh, ref
from svmsym.compile.codegen import SPACE, Compiled, Values
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.spaces import RationalGram
from svmsym.duality.program import Definition
from svmsym.kernels.profile import XZ
from svmsym.language import syntax
from svmsym.language.problem import dimension_of
from svmsym.language.syntax import Apply, Name, Node, Number
from svmsym.language.task import task_of
from svmsym.language.writer import write
from svmsym.models.cancellation import AccurateSum, avoid_cancellation
from svmsym.models.machines import Machines
from svmsym.models.model import term_name
from svmsym.models.sums import compact

NEGLIGIBLE = 1e-6
"""Beside the largest, a multiplier this small is an interior-point method's way of writing 0."""

MOST_PRODUCTS = 4e6
"""The most monomials times support vectors that are multiplied out in rationals."""


class _NotLinearError(Exception):
    """The new point enters a sum or an inner product in another way."""


class LinearPart(NamedTuple):
    slope: Compiled | None
    square: Compiled
    intercept: Compiled


@lru_cache(maxsize=32)
def expansion_of(functions: CompiledDual) -> "Expansion | None":
    """None if the `predict` line cannot be cut into such parts."""
    try:
        return Expansion(functions)
    except _NotLinearError:
        return None


class Expansion:
    """`formula` joins the parts, unless the line is one.

    `recovery` recovers what they need, and the `scalars`: the unknowns that are one number.
    """

    def __init__(self, functions: CompiledDual) -> None:
        primal, self._notation = functions.duality.primal, functions.duality.notation
        task = task_of(primal)
        if primal.predict is None or task.new_point is None or len(task.new_point.axes) > 1:
            raise _NotLinearError
        self._point = task.new_point
        self.sees_kernel = self._point.is_vector and not self._point.space
        self.scalars = [d.symbol.name for d in primal.unknowns if not d.symbol.axes]
        multipliers = functions.duality.dual.unknowns
        self._per_point = [m.name for m in multipliers if m.sets[:1] == (task.points,)]
        self._free = self._notation.named(syntax.free_indices(primal.predict))
        self.parts: list[LinearPart] = []
        self._needed = set(self.scalars)
        joined = self._cut(primal.predict)
        self.formula = None if isinstance(joined, Name) else write(joined)
        self.recovery = list(self._definitions([*functions.recovery, *functions.slacks]))[::-1]

    def _cut(self, node: Node) -> Node:
        """The tree with a name in place of each part."""
        if isinstance(node, Number):
            return node
        if part := self._part(expand(self._notation.read(node))):
            self.parts.append(part)
            return Name(term_name(len(self.parts) - 1))
        match node:
            case Apply("norm", (vector,)):
                # Rounding may leave a square just below 0.
                square = self._cut(syntax.apply("dot", vector, vector))
                return syntax.apply("sqrt", syntax.apply("max", square, Number(Fraction(0))))
            case Apply(head) if head != "dot":
                return syntax.map_children(node, self._cut)
        raise _NotLinearError

    def _part(self, expr: Expr) -> LinearPart | None:
        point, square = self._point, Expr()
        if point.is_vector and not point.sets:
            length = dot(ref(point, ()), ref(point, ()))
            gathered = gather(expr, set(length.factors()).__contains__)
            square = next((part.cofactor for part in gathered if part.key == length), square)
            expr = expand(expr - square * length)
        if degree(expr, point.__eq__) > 1 or point in square.symbols:
            return None
        feature = tuple(map(fresh, point.sets))
        slope = derivative(expr, point, feature)
        self._needed |= {symbol.name for symbol in expr.symbols | square.symbols}
        return LinearPart(
            Compiled(slope, (*self._free, *feature)) if slope else None,
            Compiled(square, self._free),
            Compiled(without(expr, point), self._free),
        )

    def _definitions(self, definitions: list[Definition]) -> Iterator[Definition]:
        for definition in reversed(definitions):
            if definition.symbol.name in self._needed:
                self._needed |= {symbol.name for symbol in definition.value.symbols}
                yield definition

    def machines(self, values: Values, gram: Gram | None, tol: float) -> list[Machines]:
        """For each part a machine, or one for each value of the indices that the line leaves free.

        The values may be rationals. `gram` is their kernel matrix in floats, if they have one.
        """
        return [self._machines(part, values, gram, tol) for part in self.parts]

    def _machines(
        self, part: LinearPart, values: Values, gram: Gram | None, tol: float
    ) -> Machines:
        point, space = self._point, values[SPACE]
        intercepts, squares = part.intercept(values).ravel(), part.square(values).ravel()
        axes = (dimension_of(point.space),) if point.is_vector else point.sets
        gram = gram if self.sees_kernel else None
        shape = len(intercepts), len(gram) if gram else int(values[axes[0]]) if axes else 1
        slopes = part.slope(values).reshape(shape) if part.slope else np.zeros(shape)
        if gram is None:
            support = self._support(values)
            none, weights = np.zeros(len(support)), dict(enumerate(map(compact, dense(slopes))))
            return Machines(
                0 * support, support, none, none, dense(intercepts), dense(squares), weights
            )
        if isinstance(gram.kernel, Kernel) and gram.kernel.base == "distance":
            # K(x, x) is the same everywhere.
            intercepts, squares = intercepts + squares * space.gram.diagonal()[0], 0 * squares
        owners, support = dense(slopes).nonzero()
        dual = dense(slopes[owners, support])
        machines = Machines(
            owners, support, dual, dual.copy(), dense(intercepts).copy(), dense(squares)
        )
        for m in np.unique(owners).tolist():
            known = AccurateSum(gram, dense(space.metric(slopes[m])), space.weights(slopes[m]))
            if isinstance(space.gram, RationalGram):
                known = known._replace(
                    expand=partial(_expanded, space.gram, slopes[m], intercepts[m])
                )
            avoid_cancellation(machines, m, support[owners == m], known, tol)
        return machines

    def _support(self, values: Values) -> Ints:
        """The points that have a multiplier."""
        own = [np.abs(dense(values[name])) for name in self._per_point]
        each = [m if m.ndim == 1 else m.reshape(len(m), -1).max(axis=1) for m in own]
        sizes = reduce(np.maximum, each or [np.zeros(1)])
        return np.flatnonzero(sizes > NEGLIGIBLE * sizes.max())


def _expanded(gram: RationalGram, a: Numbers, intercept: Any) -> Polynomial | None:
    """The machine about the mean of its data, if its kernel is a polynomial in ⟨x, z⟩."""
    profile, support = gram.kernel.profile, np.flatnonzero(a)
    if profile.free_symbols != {XZ} or not profile.is_polynomial(XZ):
        return None
    terms, width = sympy.Poly(profile, XZ).all_coeffs()[::-1], gram.rows.shape[1]
    products = comb(width + len(terms) - 1, width) * len(support)
    if products > MOST_PRODUCTS or not all(term.is_Rational for term in terms):
        return None
    polynomial = fmpq_poly([fmpq(int(term.p), int(term.q)) for term in terms])
    centre = rationals(dense(gram.rows).mean(axis=0))
    return Polynomial.of_sum(polynomial, gram.rows[support], a[support], intercept, centre)
