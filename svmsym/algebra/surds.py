"""Irrational numbers that a user writes, such as sqrt(2), and exact arithmetic with them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from functools import reduce
from math import prod
from typing import Any, Self

import sympy
from flint import fmpq, fmpq_poly

from numeric.exact.fields import AtRoot, Element, element, real_roots
from svmsym.algebra.scalars import Sympy, to_rational
from svmsym.algebra.sympy_trees import from_sympy, to_sympy
from svmsym.errors import InputError, UnsupportedError
from svmsym.language.expressions import Scope
from svmsym.language.numbers import parse_number
from svmsym.language.parser import parse_formula
from svmsym.language.source import Source
from svmsym.language.syntax import Apply, Node, Number, children
from svmsym.language.writer import write

DIGITS = 80
"""To which a fraction stands for an irrational number: more than any rounded solve keeps."""
MAX_DEGREE = 16
"""Of a field of surds. Each independent square root doubles it."""
LARGEST_PART = 10**150
LONGEST = 200
HEADS = ("+", "-", "*", "/", "^", "sqrt", "exp", "log")


def _exactly(operation: Callable[[Any, Any], Any]) -> Any:
    def method(self: Surd, other: Any) -> Any:
        if not isinstance(other, Fraction | int):
            return operation(float(self), other)
        return real_number(sympy.expand(operation(self.exact, in_sympy(other))))

    return method


class Surd(Fraction):
    """An irrational number. It passes for a fraction that is very near, and keeps its `exact` form.

    Whatever calls its own result exact must look for these.
    """

    __slots__ = ("exact",)
    exact: Sympy

    def __new__(cls, exact: Sympy) -> Self:
        surd = super().__new__(cls, str(exact.evalf(DIGITS)))
        surd.exact = exact
        return surd

    def __reduce__(self) -> tuple[Any, ...]:
        return Surd, (self.exact,)

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __str__(self) -> str:
        return write(from_sympy(self.exact))

    __add__ = __radd__ = _exactly(operator.add)
    __mul__ = __rmul__ = _exactly(operator.mul)
    __sub__, __rsub__ = _exactly(operator.sub), _exactly(lambda own, other: other - own)
    __truediv__, __rtruediv__ = _exactly(operator.truediv), _exactly(lambda own, other: other / own)

    def __neg__(self) -> Surd:
        return Surd(-self.exact)


def in_sympy(number: Any) -> Sympy:
    """A float counts as the shortest decimal that gives it."""
    if isinstance(number, Surd):
        return number.exact
    return sympy.Rational(repr(float(number))) if isinstance(number, float) else to_rational(number)


def exact_node(number: Fraction) -> Node:
    return from_sympy(in_sympy(number))


def real_number(value: Sympy) -> Fraction:
    """A `Surd`, unless the number is rational, as (1 + √2)(1 − √2) is."""
    simplest = value if value.is_Rational else sympy.radsimp(value).expand()
    return Fraction(int(simplest.p), int(simplest.q)) if simplest.is_Rational else Surd(simplest)


def parse_real(given: object, what: str) -> Fraction:
    """As `parse_number`, or a number such as sqrt(2), √3/2, 2^(1/3) or log(2)."""
    if isinstance(given, Surd):
        return given
    try:
        return parse_number(given, what)
    except InputError as error:
        refusal = InputError(str(error).replace(" or 1/3", ", 1/3 or sqrt(2)", 1))
    text = re.sub(r"√\s*([0-9.]+)", r"√(\1)", str(given).replace("−", "-").replace("**", "^"))
    text = re.sub(r"(?<=[0-9)])\s*√", "*√", text).replace("√", "sqrt")
    source = Source(text, what)
    try:
        value = _value(parse_formula(source), Scope(source)) if len(text) <= LONGEST else None
    except InputError:
        value = None
    if value is None:
        raise refusal
    return real_number(value)


def _value(node: Node, scope: Scope) -> Sympy | None:
    """From the inside out, so that a tower of powers is stopped before it is worked out."""
    if not (isinstance(node, Number) or (isinstance(node, Apply) and node.head in HEADS)):
        return None
    if any(_value(part, scope) is None for part in children(node)):
        return None
    if isinstance(node, Apply) and node.head.isalpha() and len(node.args) != 1:
        return None
    if isinstance(node, Apply) and node.head == "^" and scope.constant(node.args[1]) is None:
        return None
    scope.constant(node)
    value = to_sympy(node)
    rounded = value.evalf(DIGITS)
    return value if rounded.is_real and abs(rounded) < LARGEST_PART else None


def radicals_in(numbers: Iterable[Sympy]) -> list[Sympy]:
    powers = (power for number in numbers for power in number.atoms(sympy.Pow))
    roots = {power for power in powers if power.is_number and not power.exp.is_Integer}
    return sorted(roots, key=sympy.default_sort_key)


class SurdField:
    """The least field that holds the numbers in some formulas, as ℚ(t) for one of its members t.

    The message of its `UnsupportedError` is a clause, which the caller puts after the word "as".
    """

    def __init__(self, formulas: Iterable[Sympy]) -> None:
        formulas = list(formulas)
        parts = (p for formula in formulas for p in sympy.preorder_traversal(formula))
        if odd := next((p for p in parts if p.is_number and not p.is_algebraic), None):
            raise UnsupportedError(f"{write(from_sympy(odd))} is not made of fractions and roots")
        self._known: dict[Sympy, Any] = {}
        self._powers = [sympy.S.One]
        self.field, self.generator = AtRoot(fmpq_poly([0, 1]), 0), sympy.S.Zero
        if not (radicals := radicals_in(formulas)):
            return
        if _degree_bound(radicals) > MAX_DEGREE:
            raise UnsupportedError("there are too many different roots to keep them exact")
        self._domain = sympy.QQ.algebraic_field(*radicals)
        self.generator = self._domain.ext.as_expr()
        modulus, near = _polynomial(self._domain.mod.to_list()), self.generator.evalf(DIGITS)
        errors = [abs(to_rational(root.mid().fmpq()) - near) for root in real_roots(modulus)]
        self.field = AtRoot(modulus, errors.index(min(errors)))

    @property
    def is_rational(self) -> bool:
        return self.field.modulus.degree() == 1

    def number(self, formula: Sympy, values: Mapping[Sympy, Any] | None = None) -> Any:
        """As an `Element`, or an `fmpq`. `values` are those of its symbols."""
        if formula.is_Symbol and values:
            return values[formula]
        if formula.is_Rational:
            return fmpq(formula.p, formula.q)
        if formula.is_Add or formula.is_Mul:
            parts = (self.number(part, values) for part in formula.args)
            return reduce(operator.add if formula.is_Add else operator.mul, parts)
        if formula.exp.is_Integer:
            return self.number(formula.base, values) ** int(formula.exp)
        if formula not in self._known:
            coefficients = self._domain.from_sympy(formula).to_list()
            self._known[formula] = element(self.field, _polynomial(coefficients))
        return self._known[formula]

    def formula(self, number: Any) -> Sympy:
        if not isinstance(number, Element):
            return to_rational(number)
        while len(self._powers) <= number.above.degree():
            self._powers.append(sympy.expand(self._powers[-1] * self.generator))
        pairs = zip(number.above.coeffs(), self._powers, strict=False)
        return sympy.Add(*(to_rational(c) * power for c, power in pairs))


def _degree_bound(radicals: list[Sympy]) -> int:
    """√2, √3 and √6 count as two, since they share their primes."""
    orders: dict[Sympy, int] = {}
    for root in radicals:
        for base in sympy.primefactors(root.base, 1000) if root.base.is_Integer else [root.base]:
            orders[base] = sympy.ilcm(orders.get(base, 1), root.exp.q)
    return int(min(prod(orders.values()), prod(root.exp.q for root in radicals)))


def _polynomial(falling: list[Any]) -> fmpq_poly:
    return fmpq_poly([fmpq(int(c.numerator), int(c.denominator)) for c in reversed(falling)])
