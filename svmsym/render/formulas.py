"""Formulas as they stand on a blackboard. One printer decides the layout; a dialect spells it."""

from __future__ import annotations

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from numeric.arrays import Ints
from svmsym.language.problem import NEW_POINT
from svmsym.language.syntax import (
    ONE,
    Apply,
    Delta,
    Name,
    Node,
    Number,
    Relation,
    Sum,
    addends,
    number,
    unsigned,
)
from svmsym.language.writer import decimal

GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
GREEK = {
    name: unicodedata.lookup(
        f"GREEK {'CAPITAL' if name[0].isupper() else 'SMALL'} LETTER {name.replace('mbd', 'md')}"
    )
    for name in GREEK_NAMES.split()
}
GREEK_BY_LETTER = {letter: name for name, letter in GREEK.items()}
BREAK = "|"
"""Stands between the terms of a `LongSum`, in which no name or number can hold it."""
ELLIPSIS = Apply("…", ())
MARKS = {"star": "*", "plus": "+", "pos": "+", "minus": "-", "neg": "-"}


def name_parts(name: str) -> tuple[str, str, str]:
    """The stem of a name, its subscript, and the mark that goes above: xi_star is ξ with a *."""
    name = name.removesuffix(NEW_POINT)
    stem, _, suffix = name.rpartition("_")
    if stem and suffix in MARKS:
        return (*name_parts(stem)[:2], MARKS[suffix])
    if found := re.fullmatch(r"([^\W\d_]+)_?([0-9]+)", name):
        return found[1], found[2], ""
    return name, "", ""


@dataclass(frozen=True, eq=False)
class LongSum(Node):
    """A sum of up to millions of terms, too many for a tree. Coefficients are text, as "-3/4".

    Each of `terms` is a coefficient and the places of at most one variable; the coefficient "…"
    is a gap. Each column of `products` is the place of a coefficient in `coefficients`, and those
    of two variables. If `halved`, the products follow as − ½ (…), with even 1α₁α₁ left as it is.
    `cut` marks an abridged sum.
    """

    variables: Sequence[Name]
    terms: Sequence[tuple[str, tuple[int, ...]]]
    coefficients: Sequence[str] = ()
    products: Ints | None = None
    halved: bool = False
    cut: bool = False


class Printer(ABC):
    """`pieces` cuts a formula where a line may break: before each sign and relation."""

    minus = "-"
    wide_comma = ", "
    plus_minus: str
    ellipsis: str
    relations: Mapping[str, str]

    def write(self, node: Node) -> str:
        return " ".join(self.pieces(node))

    def pieces(self, node: Node) -> list[str]:
        if isinstance(node, LongSum):
            return self.polynomial(node).split(BREAK)
        if not isinstance(node, Relation):
            return self._terms(node)
        sides = [self.pieces(side) for side in node.sides]
        pieces = sides.pop(0) if len(sides) > len(node.relations) else []
        for relation, (first, *rest) in zip(node.relations, sides, strict=True):
            pieces += [f"{self.relations[relation]} {first}", *rest]
        return pieces

    def polynomial(self, node: LongSum) -> str:
        """One text with `BREAK` between its terms, joined from parts that many terms share."""
        names = [self.write(variable) for variable in node.variables]
        gap = f"{BREAK}+ {self.ellipsis}"

        def opened(parts: list[str]) -> list[str]:
            parts += [gap] * node.cut
            first = parts[0][1:] if parts else "+ 0"
            parts[:1] = [first[2:] if first[0] == "+" else first.replace(" ", "", 1)]
            return parts

        def term(text: str, places: tuple[int, ...]) -> str:
            return (self._front(text, bool(places)) + "".join(names[n] for n in places)).rstrip()

        parts = [gap if text == "…" else term(text, places) for text, places in node.terms]
        products = self._products(node, names)
        if not node.halved:
            return "".join(opened(parts + products))
        inside, half = opened(products), self.fraction([ONE], [number(2)], alone=False)
        opening, closing = self.bracket("\0").split("\0")
        before = "".join(opened(parts)) + BREAK if parts else ""
        inside[0] = f"{before}{self.minus} {half} {opening}{inside[0]}"
        inside[-1] += closing
        return "".join(inside)

    def _front(self, coefficient: str, drops_one: bool) -> str:
        size = coefficient.lstrip("-")
        sign = "+" if size == coefficient else self.minus
        return f"{BREAK}{sign} {'' if drops_one and size == '1' else self.coefficient(size)}"

    def _products(self, node: LongSum, names: list[str]) -> list[str]:
        """Three parts for each term, picked in arrays, so that no Python code runs for a term."""
        if node.products is None:
            return []
        glue = self.join([names[0]] * 2).replace(names[0], "")
        fronts = np.array([self._front(c, not node.halved) for c in node.coefficients], object)
        lefts, rights = np.array([[name + glue for name in names], names], object)
        which, u, v = node.products
        parts = np.column_stack([fronts[which], lefts[u], rights[v]])
        for n in [] if node.halved else np.flatnonzero(u == v):
            parts[n, 1:] = self.power(names[u[n]], number(2)), ""
        flat: list[str] = parts.ravel().tolist()
        return flat

    def coefficient(self, size: str) -> str:
        """A number as it stands in front of a variable."""
        return f"{size} "

    def _terms(self, node: Node) -> list[str]:
        pieces: list[str] = []
        for term in addends(node):
            negative, body = unsigned(term)
            sign = f"{self.minus if negative else '+'} " if pieces else self.minus * negative
            pieces.append(sign + self._product(body))
        return pieces

    def _product(self, node: Node) -> str:
        above, below = _factors(node)
        if not below:
            return self.run(above)
        if not any(isinstance(factor, Sum) or _is_inner(factor) for factor in above):
            return self.fraction(above, below, alone=True)
        front = list(takewhile(lambda f: isinstance(f, Number) or _is_constant(f), above))
        return f"{self.fraction(front, below, alone=False)} {self.run(above[len(front) :])}"

    def run(self, factors: list[Node]) -> str:
        """Factors side by side. Only the last may be a sum without brackets around it."""
        texts = []
        for place, factor in enumerate(factors or [ONE]):
            is_open = isinstance(factor, Sum) and place < len(factors) - 1
            texts.append(self.bracket(self.write(factor)) if is_open else self._factor(factor))
        return self.join(texts)

    def stacked(self, above: list[Node], below: list[Node]) -> list[str]:
        """The two levels of a fraction with a bar, which does the work of brackets."""
        return [self.write(p[0]) if len(p) == 1 else self.run(p) for p in (above, below)]

    def _factor(self, node: Node) -> str:
        match node:
            case Number(value):
                return self.coefficient(decimal(value)).rstrip()
            case Name(name, indices):
                return self.name(name, indices)
            case Delta(indices):
                return self.name("delta", indices)
            case Sum(indices, body):
                is_plain = len(addends(body)) == 1 and not unsigned(body)[0]
                text = self.write(body)
                return f"{self.sum(indices)} {text if is_plain else self.bracket(text)}"
            case Apply("dot", (left, right)) if left == right:
                return self.power(self.enclosed("norm", [self.write(left)]), number(2))
            case Apply("^", (base, exponent)):
                is_atom = isinstance(base, Name | Number) or _is_call(base)
                text = self._factor(base) if is_atom else self.bracket(self.write(base))
                return self.power(text, exponent)
            case Apply("partial", (function, variable)):
                return self.partial(self.write(function), self.write(variable))
            case Apply("…", ()):
                return self.ellipsis
            case Apply("," | "tuple" as head, items):
                is_wide = any(isinstance(item, Relation) for item in items)
                text = (self.wide_comma if is_wide else ", ").join(map(self.write, items))
                return text if head == "," else self.bracket(text)
            case Apply("±", (value,)):
                return self.plus_minus + self.write(value)
            case Apply(head, args) if head not in ("+", "-", "*", "/"):
                return self.enclosed(head, [self.write(arg) for arg in args])
        return self.bracket(self.write(node))

    @abstractmethod
    def partial(self, function: str, variable: str) -> str: ...

    @abstractmethod
    def name(self, name: str, indices: Sequence[str]) -> str: ...

    @abstractmethod
    def sum(self, indices: Sequence[str]) -> str: ...

    @abstractmethod
    def bracket(self, text: str) -> str: ...

    @abstractmethod
    def power(self, base: str, exponent: Node) -> str: ...

    @abstractmethod
    def enclosed(self, head: str, args: list[str]) -> str:
        """A function, an inner product or a norm of arguments that are already written."""

    @abstractmethod
    def join(self, factors: list[str]) -> str: ...

    @abstractmethod
    def fraction(self, above: list[Node], below: list[Node], alone: bool) -> str:
        """One that is not `alone` stands in front of further factors."""


def _factors(node: Node) -> tuple[list[Node], list[Node]]:
    """The factors above and below the line, without ones."""
    if isinstance(node, Apply) and node.head == "*":
        parts = [_factors(arg) for arg in node.args]
        return [f for above, _ in parts for f in above], [f for _, below in parts for f in below]
    if isinstance(node, Apply) and node.head == "/":
        (above, below), divisor = _factors(node.args[0]), _factors(node.args[1])
        return above, below + (divisor[0] if not divisor[1] and divisor[0] else [node.args[1]])
    return [node] * (node != ONE), []


def _is_constant(node: Node) -> bool:
    return isinstance(node, Name) and not node.indices


def _is_call(node: Node) -> bool:
    is_square = isinstance(node, Apply) and node.head == "dot" and node.args[0] == node.args[1]
    return isinstance(node, Apply) and node.head not in (*"+-*/^", "sqrt") and not is_square


def _is_inner(node: Node) -> bool:
    """⟨u, v⟩, K(u, v) or ‖v‖², in front of which a fraction reads better than behind."""
    base = node.args[0] if isinstance(node, Apply) and node.head == "^" else node
    return isinstance(base, Apply) and base.head in ("dot", "norm", "K")
