"""Lambdifying an expression into NumPy code that has no loop over an index.

A sum becomes an `einsum`, and a double sum over inner products becomes one product with the
kernel matrix. The only text of the user's that reaches the source is a name that is a plain
ASCII identifier.
"""

import keyword
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from numeric.memory import require_array
from svmsym.algebra import arrays, building, guards
from svmsym.algebra.relations import is_relation
from svmsym.algebra.rewriting import map_factors
from svmsym.algebra.signs import is_positive
from svmsym.algebra.terms import Expr, Factor, Index, Rational, Term, fresh, total
from svmsym.compile import conditional
from svmsym.compile.data_vectors import (
    data_vector,
    data_vectors,
    tied_factors,
    without_pointwise_vectors,
)
from svmsym.compile.operands import Operand, axes_of, connected_groups, subscripts_of
from svmsym.compile.runtime import LIBRARY
from svmsym.compile.sparse import Sparse
from svmsym.language.functions import FUNCTIONS, POWER, is_extreme
from svmsym.language.problem import NEW_POINT

Values = Mapping[str, Any]
"""By name: an array or a `Sparse` for each symbol, `Points` for a given vector, and each size.

There are two more entries, under the keys `UNIT` and `SPACE`.
"""
UNIT = "·unit"
"""1 in the arithmetic at hand: a float or a rational."""
SPACE = "·space"
"""The default `Space`."""


PLACES = ("_i", "_j")
TEMPORARIES = 3
"""A sum of arrays holds about this many at once."""
RESERVED = {*LIBRARY, "int", "one", "space"}


class Compiled:
    """An expression as a function of `Values`. The result has an axis for each of `indices`.

    A vector has one more, unless it is 0. `source` is the code that runs.
    """

    def __init__(self, expr: Expr, indices: Sequence[Index] = (), name: str = "value") -> None:
        self.expr, generator = expr, CodeGenerator()
        axes = (*indices, generator.coordinate) if expr.is_vector else tuple(indices)
        terms = generator.terms(expr, axes)
        body = (
            terms[0] if len(terms) == 1 else "(\n        {}\n    )".format("\n        ".join(terms))
        )
        self.parameters = tuple(generator.identifiers)
        self.source = (
            f"def {name}({', '.join(generator.identifiers.values())}):\n    return {body}\n"
        )
        namespace = dict(LIBRARY)
        exec(self.source, namespace)
        self._function: Any = namespace[name]
        self._sets, self._filled = tuple(index.set for index in indices), generator.filled

    def __call__(self, values: Values) -> Numbers:
        return self._spread(self._run(values), values)

    def sparse_or_dense(self, values: Values) -> Any:
        """As a call, but a result that is sparse stays a SciPy matrix."""
        result = self._run(values)
        return result.matrix if isinstance(result, Sparse) else self._spread(result, values)

    def _run(self, values: Values) -> Any:
        for sets in self._filled:
            what = f"a formula over {' × '.join(sets)} fills an array of {{}}, which"
            require_array(tuple(int(values.get(size, 1)) for size in sets), what, TEMPORARIES)
        return self._function(*[values[name] for name in self.parameters])

    def _spread(self, found: Any, values: Values) -> Numbers:
        result = np.asarray(found)
        if not self._sets:
            return result
        shape = (*self.shape(values), *result.shape[len(self._sets) :])
        return result if result.shape == shape else np.full(shape, result)

    def shape(self, values: Values) -> list[int]:
        return [int(values[size]) for size in self._sets]


class CodeGenerator:
    """Writes the code for expressions. `identifiers` has the name of each value that it uses."""

    def __init__(self) -> None:
        self.identifiers: dict[str, str] = {}
        self.coordinate = fresh("·coordinate")
        self.filled: set[tuple[str, ...]] = set()
        """The index sets of each array of several axes that is sure to be dense."""
        self._entries: tuple[Index, ...] = ()
        """The axes that stand for the rows and the columns of a weight's stored entries."""

    def name(self, key: str) -> str:
        if key not in self.identifiers:
            is_plain = re.fullmatch(r"[A-Za-z]\w*", key, re.ASCII) and key not in RESERVED
            special = {UNIT: "one", SPACE: "space"}.get(key, f"_{len(self.identifiers)}")
            self.identifiers[key] = key if is_plain and not keyword.iskeyword(key) else special
        return self.identifiers[key]

    def terms(self, expr: Expr, axes: tuple[Index, ...]) -> list[str]:
        """Code for each term with its sign, broadcastable over the axes."""
        texts: list[str] = []
        if axes != self._entries and conditional.is_filled(expr):
            self.filled.add(tuple(index.set for index in axes if index in expr.free))
        for term in conditional.prepared(map_factors(expr, without_pointwise_vectors)).opened():
            sign = "-" if term.coefficient < 0 else "+" if texts else ""
            texts.append(sign + " " * bool(texts) + self._term(term, axes))
        return texts or [f"0*{self.name(UNIT)}"]

    def _operand(self, *args: Expr) -> tuple[list[str], tuple[Index, ...]]:
        """Several expressions over the same axes."""
        axes = tuple(sorted(frozenset[Index]().union(*(arg.free for arg in args))))
        axes += (self.coordinate,) * args[0].is_vector
        return [" ".join(self.terms(arg, axes)) for arg in args], axes

    def _term(self, term: Term, axes: tuple[Index, ...]) -> str:
        size = abs(term.coefficient)
        above = [str(size.numerator)] * (size.numerator != 1)
        below = [str(size.denominator)] * (size.denominator != 1)
        inside, outside = term.around_sum()
        parts = [self._aligned(self._contracted(inside), axes)] if term.bound else []
        for factor, power in outside.factors.items():
            code = self._aligned(self._factor(factor, max(power, -power)), axes)
            is_scale = power < 0 and factor.has("unknown")
            (above if power > 0 else below).append(f"divisor({code})" if is_scale else code)
        if not parts and all(power < 0 for power in outside.factors.values()):
            parts = [self.name(UNIT)]
        code = "/".join(["*".join([*above, *parts]), *below])
        has_scale = any(power < 0 and f.has("unknown") for f, power in term.factors.items())
        return f"quotient({code})" if has_scale else code

    def _aligned(self, operand: Operand, axes: tuple[Index, ...]) -> str:
        present = tuple(axis for axis in axes if axis in operand.axes)
        code = self._einsum([operand], present)
        if not present or present == axes:
            return code
        if axes == self._entries:
            return f"{code}[{PLACES[axes.index(present[0])]}]"
        return f"{code}[{', '.join(':' if axis in present else 'None' for axis in axes)}]"

    def _einsum(self, operands: list[Operand], result: tuple[Index, ...]) -> str:
        if [operand.axes for operand in operands] == [result]:
            return operands[0].code
        codes = ", ".join(operand.code for operand in operands)
        is_costly = len(operands) > 2 and len(axes_of(operands)) > max(2, len(result))
        option = ", optimize=True" * is_costly
        return f'einsum("{subscripts_of(operands, result)}", {codes}{option})'

    def _contracted(self, term: Term) -> Operand:
        """A sum. Where a data vector is summed over, its coefficients are gathered first."""
        if found := conditional.listed_sum(term):
            return self._listed(found)
        for factor, power in term.factors.items():
            for place, given in enumerate(data_vectors(factor) if power == 1 else []):
                if given is None or not given.indices or len(given.free) < len(given.indices):
                    continue
                other = factor.args[1 - place] if factor.args else None
                across = other.free if other else frozenset()
                summed = given.free.intersection(term.bound) - across
                tied = tied_factors(term, factor, summed, across | given.free)
                is_apart = all((across - given.free).isdisjoint(f.free) for f in tied)
                if summed and is_apart and not (other and other.has("unknown")):
                    return self._combined(term, factor, given, tied, other)
        operands = [self._weighted(term, factor) for factor in term.factors]
        return self._summed(operands, term.bound)

    def _weighted(self, term: Term, factor: Factor) -> Operand:
        """In Σ Wᵢⱼ·(uᵢ − uⱼ)², the square is only needed where W is not 0."""
        if (weight := conditional.weight_of(factor, term)) is None:
            return self._factor(factor, term.factors[factor])
        outer, self._entries = self._entries, tuple(sorted(factor.free))
        code, axes = self._factor(factor, term.factors[factor])
        self._entries, matrix = outer, self.name(weight.symbol.name)
        matrix += ".T" * (weight.indices != axes)
        return Operand(f"at_entries({matrix}, lambda {', '.join(PLACES)}: {code})", axes)

    def _listed(self, found: conditional.ListedSum) -> Operand:
        """A sum over an index that an equality ties to others, as a gather or a scatter."""
        (relation, fixed, place), summed, rest = found
        if rest.factors:
            first = Factor("group", args=(summed.closed(),))
            term = rest * Term(Fraction(1), (), {first: 1})
            return self._contracted(term)
        (places,), sources = self._operand(place)
        listed = f"indexing.tuples({places}, {self.name(fixed.indices[0].set)})"
        operands = [Operand(listed, sources + fixed.indices)]
        operands += [self._factor(f, power) for f, power in summed.factors.items() if f != relation]
        result = tuple(axis for axis in axes_of(operands) if axis not in summed.bound)
        codes = ", ".join([self.name(UNIT), *(operand.code for operand in operands)])
        return Operand(f'indexing.contract("{subscripts_of(operands, result)}", {codes})', result)

    def _combined(
        self, term: Term, factor: Factor, given: Factor, tied: list[Factor], other: Expr | None
    ) -> Operand:
        """The weights are summed over every index that only they have, before the data are met."""
        rest = [
            self._factor(f, p) for f, p in term.factors.items() if f != factor and f not in tied
        ]
        weights = [self._factor(f, term.factors[f]) for f in tied]
        if missing := tuple(axis for axis in given.indices if axis not in axes_of(weights)):
            weights.append(Operand(self._ones(missing), missing))
        needed = {*axes_of(rest), *(other.free if other else ())}
        kept = [axis for axis in axes_of(weights) if axis in needed or axis not in term.bound]
        extra = tuple(axis for axis in kept if axis not in given.indices)
        apart = tuple(axis for axis in given.indices if axis in kept)
        option = f", apart={tuple(map(given.indices.index, apart))}" * bool(apart)
        coefficients = self._einsum(weights, (*extra, *given.indices))
        code = f"{self.name(given.symbol.name)}.combine({coefficients}{option})"
        vector = Operand(code, (*extra, *apart, self.coordinate))
        joined = vector if other is None else self._inner(vector, other)
        return self._summed([*rest, joined], term.bound)

    def _summed(self, operands: list[Operand], bound: tuple[Index, ...]) -> Operand:
        """Sums that share no index are taken apart, as einsum cannot pass on a lone rational."""
        if len(groups := connected_groups(operands)) > 1 and len(operands) > 2:
            operands = [self._summed(group, bound) for group in groups]
        result = tuple(axis for axis in axes_of(operands) if axis not in bound)
        return Operand(self._einsum(operands, result), result)

    def _ones(self, indices: tuple[Index, ...]) -> str:
        shape = "".join(f"int({self.name(index.set)})," for index in indices)
        return f"np.full(({shape}), {self.name(UNIT)})"

    def _factor(self, factor: Factor, power: Rational) -> Operand:
        code, axes = self._base(factor)
        if power < 0 and factor.has("unknown"):
            return Operand(f"(1/divisor({self._factor(factor, -power).code}))", axes)
        if power == 1:
            return Operand(code, axes)
        return Operand(f"({code}**{power if power.denominator == 1 else f'({power})'})", axes)

    def _base(self, factor: Factor) -> Operand:
        if factor.head == "ref":
            code = self.name(factor.symbol.name)
            if factor.symbol.is_vector:
                code += ".vectors()" * (factor.symbol.role == "given")
                return Operand(code, (*factor.indices, self.coordinate))
            return Operand(code, factor.indices)
        if factor.head == "delta":
            members = f"np.arange(int({self.name(factor.indices[0].set)}))"
            code = f"indexing.equal({members}, {members}, {self.name(UNIT)})"
            return Operand(code, factor.indices)
        if factor.head == "position":
            last = f"int({self.name(factor.indices[0].set)})"
            return Operand(f"(np.arange(1, {last} + 1)*{self.name(UNIT)})", factor.indices)
        if sides := conditional.equated_lists(factor):
            lists = ", ".join(self._operand(side)[0][0] for side in sides)
            code = f"indexing.equal({lists}, {self.name(UNIT)})"
            return Operand(code, tuple(sorted(factor.free)))
        if is_relation(factor):
            (gap,), axes = self._operand(*factor.args)
            return Operand(f"indexing.indicator({gap} {factor.head} 0, {self.name(UNIT)})", axes)
        if factor.head == "dot":
            return self._dot(factor)
        if factor.head == "log" and (terms := _exponents(factor.args[0])):
            return self._log_sum_exp(terms, tuple(sorted(factor.free)))
        if factor.head in FUNCTIONS and FUNCTIONS[factor.head].axes:
            return self._of_array(factor)
        codes, axes = self._operand(*factor.args)
        if factor.head == "group":
            return Operand(f"({codes[0]})", axes)
        if factor.head == POWER:
            return Operand("(({})**({}))".format(*codes), axes)
        callee = FUNCTIONS[factor.head].code
        code = codes[0] if codes[1:] else f"{callee}({codes[0]})"
        for further in codes[1:]:
            code = f"{callee}({code}, {further})"
        return Operand(code, axes)

    def _of_array(self, factor: Factor) -> Operand:
        """The function gets the array's axes last, and as one axis unless it takes a matrix."""
        function, (whole, *further) = FUNCTIONS[factor.head], factor.args
        body, own = arrays.entries(whole)
        if further and is_extreme(factor.head):
            body, where, own = guards.candidates_of(factor)
            outer = tuple(sorted(factor.free))
            marked = (self._array(part, outer, own, 1) for part in (body * where, where))
            return Operand(f"{function.code}({', '.join(marked)})", outer)
        outer = tuple(sorted(whole.free.union(*(arg.free for arg in further))))
        code = self._array(body, outer, own, function.axes)
        others = (" ".join(self.terms(arg, outer)) for arg in further)
        return Operand(f"{function.code}({', '.join([code, *others])})", outer + factor.indices)

    def _array(
        self, body: Expr, outer: tuple[Index, ...], own: tuple[Index, ...], axes: int
    ) -> str:
        code = f"({' '.join(self.terms(body, outer + own))})"
        if body.free != {*outer, *own}:
            code = f"({code}*{self._ones(outer + own)})"
        if axes < len(own):
            lengths = "".join(f"int({self.name(index.set)}), " for index in outer)
            code += f".reshape({lengths}-1)"
        return code

    def _log_sum_exp(self, terms: list[tuple[Expr, Term]], axes: tuple[Index, ...]) -> Operand:
        """Not by way of the exponentials, which would overflow."""
        codes = []
        for exponent, term in terms:
            code = " ".join(self.terms(exponent, (*axes, *term.bound)))
            for _ in term.bound:
                code = f"np.logaddexp.reduce({code}, axis=-1)"
            codes.append(code)
        return Operand(reduce("np.logaddexp({}, {})".format, codes), axes)

    def _dot(self, factor: Factor) -> Operand:
        first, second = data_vectors(factor)
        if first and first == second:
            return Operand(f"{self.name(first.symbol.name)}.squares()", first.indices)
        if first and second:
            a, b = sorted((first, second), key=lambda f: f.symbol.name.endswith(NEW_POINT))
            code = f"{self.name(a.symbol.name)}.gram({self.name(b.symbol.name)})"
            return Operand(code, a.indices + b.indices)
        vector, other = factor.args[::-1] if first else factor.args
        (code,), axes = self._operand(vector)
        if vector == other and not other.space:
            return Operand(f"{self.name(SPACE)}.squares({code})", axes[:-1])
        return self._inner(Operand(code, axes), other)

    def _inner(self, vector: Operand, other: Expr) -> Operand:
        if given := data_vector(other):
            if given.free.intersection(vector.axes):
                sides = [vector._replace(axes=vector.axes[:-1]), Operand("", given.indices)]
                axes, name = axes_of(sides), self.name(given.symbol.name)
                return Operand(
                    f'{name}.paired("{subscripts_of(sides, axes)}", {vector.code})', axes
                )
            code = f"{self.name(given.symbol.name)}.products({vector.code})"
            return Operand(code, vector.axes[:-1] + given.indices)
        (code,), axes = self._operand(other)
        if not other.space:
            code = f"{self.name(SPACE)}.metric({code})"
        return self._summed([vector, Operand(code, axes)], (self.coordinate,))


def _exponents(expr: Expr) -> list[tuple[Expr, Term]]:
    """If this is a sum of exponentials with positive weights: each term with its logarithm."""
    found = []
    for term in expr.opened():
        powers, rest = term.split(lambda factor: factor.head == "exp")
        if not is_positive(weight := rest.body()):
            return []
        exponent = total(factor.args[0] * power for factor, power in powers.factors.items())
        found.append((exponent + building.call("log", weight), term))
    return found if any(factor.head == "exp" for factor in expr.factors()) else []
