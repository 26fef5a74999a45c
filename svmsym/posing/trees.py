"""sympy expressions as the trees of a problem file."""

import re
from collections.abc import Collection, Iterable
from fractions import Fraction
from itertools import chain, count

import sympy
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from svmsym.algebra.scalars import IN_SYMPY, Sympy
from svmsym.algebra.sympy_functions import name_of, where
from svmsym.algebra.sympy_trees import from_sympy
from svmsym.errors import InputError
from svmsym.language import syntax
from svmsym.language.conditions import all_of, form_of, only_where, tree_of_form
from svmsym.language.expressions import INDEX_LETTERS, SPELT
from svmsym.language.syntax import Array, Element, Entry, Name, Node, Number, Sum, Where, apply
from svmsym.language.writer import OVER_AN_INDEX
from svmsym.posing.ranges import VALUES, Index, IndexSets, body_of, bound_by, is_entry, places_of

Named = dict[Sympy, tuple[Index, str]]
"""The indices that are in reach, each with its name in the problem file."""
SPELLINGS = {r"\^\{?\*\}?": "_star", r"\\(var(?=[a-z]{3}))?|[{}]": ""}
ON_MATRICES = {
    sympy.Transpose: "T",
    sympy.Adjoint: "T",
    sympy.Inverse: "inv",
    sympy.MatAdd: "+",
    sympy.MatMul: "*",
    sympy.DiagMatrix: "diag",
    sympy.DiagonalOf: "diag",
}


def spelt(name: str) -> str:
    """A symbol's name may be written for LaTeX, as \\xi^* is."""
    plain = name
    for pattern, replacement in SPELLINGS.items():
        plain = re.sub(pattern, replacement, plain)
    if not plain.rstrip("'").isidentifier():
        raise InputError(f"{name!r} cannot be a name. Use letters, digits and underscores.")
    return plain


class Trees:
    """`indices` gathers the index line: each name that is handed out, with its size."""

    def __init__(self, ranges: IndexSets, names: Collection[str]) -> None:
        self._ranges, self._names = ranges, names
        self.indices: dict[str, Sympy] = {}

    def index_over(self, size: Sympy, taken: Collection[str], *wished: str) -> str:
        made_up = chain(INDEX_LETTERS, (f"i{number}" for number in count(1)))
        known = [name for name, own in self.indices.items() if own == size]
        for name in chain(wished, known, made_up):
            is_free = name not in taken and name not in self._names
            if is_free and self.indices.setdefault(name, size) == size:
                return name
        raise AssertionError

    def opened(self, indices: Iterable[Index], named: Named) -> tuple[Named, Node | None]:
        """With names for these indices too, and the condition that keeps them to their limits."""
        conditions: list[Node] = []
        for index in indices:
            size, shift = self._ranges.size_of_index(index), self._ranges.shift(index)
            wished = [] if isinstance(index.symbol, sympy.Dummy) else [spelt(str(index.symbol))]
            name = self.index_over(size, [own for _, own in named.values()], *wished)
            for end, usual, relation in zip(index.limits, (1, size), (">=", "<="), strict=False):
                last = end + shift
                if usual not in (last, self._ranges.names.get(last)):
                    limit = _tidied(self.tree(last, named))
                    conditions.append(syntax.relate(Name(name), relation, limit))
            named = {**named, index.symbol: (index, name)}
        return named, all_of(conditions)

    def tree(self, value: Sympy, named: Named) -> Node:
        return from_sympy(value, lambda part: self._known(part, named))

    def _known(self, value: Sympy, named: Named) -> Node | None:
        """All but the arithmetic of single numbers."""
        if value in named:
            index, name = named[value]
            return syntax.add([Name(name), syntax.number(-self._ranges.shift(index))])
        if is_entry(value):
            return self._entry(value, named)
        if isinstance(value, sympy.Symbol | sympy.IndexedBase):
            return Name(spelt(name_of(value)))
        if value.is_Float and value.is_finite:
            size: Node = Number(abs(Fraction(repr(float(value)))))
            return syntax.negate(size) if value < 0 else size
        if isinstance(value, sympy.Sum | sympy.FunctionMatrix):
            return self._binder(value, named)
        if value.is_Matrix:
            return self._matrix(value, named)
        if value.is_Relational:
            left, right = (self.tree(side, named) for side in value.args)
            shared = syntax.number(form_of(left).get(syntax.ONE, 0))
            left, right = (_tidied(syntax.subtract(side, shared)) for side in (left, right))
            return syntax.relate(left, value.rel_op, right)
        if value.is_Mul and _is_plain_product(value):
            # As on paper: numbers, then names, then brackets and calls.
            factors = sorted(
                value.as_ordered_factors(), key=lambda f: not (f.is_Atom or is_entry(f))
            )
            return syntax.multiply(self.tree(factor, named) for factor in factors)
        if isinstance(value, sympy.And):
            return all_of(self.tree(part, named) for part in value.args)
        if value.is_Rational or value is sympy.E or value.is_Add or value.is_Mul or value.is_Pow:
            return None
        return self._call(value, named)

    def _entry(self, entry: Sympy, named: Named) -> Node:
        name, ranges = name_of(entry), self._ranges
        places = tuple(
            _tidied(self.tree(place + 1 - ranges.first((name, number)), named))
            for number, place in enumerate(places_of(entry))
        )
        tree = Entry(spelt(name), places)
        is_from_zero = ranges.is_label(name) and not ranges.first((name, VALUES))
        return syntax.subtract(tree, syntax.ONE) if is_from_zero else tree

    def _binder(self, value: Sympy, named: Named) -> Node:
        indices = bound_by(value)
        inner, condition = self.opened(indices, named)
        names = tuple(inner[index.symbol][1] for index in indices)
        body = self.tree(body_of(value), inner)
        if isinstance(value, sympy.Sum):
            return Sum(names[::-1], only_where(condition, body))
        return apply("T", Array(names, body)) if value.rows == 1 else Array(names, body)

    def _matrix(self, value: Sympy, named: Named) -> Node:
        if isinstance(value, sympy.MatrixSymbol | sympy.OneMatrix):
            sizes = [from_sympy(self._ranges.named(size)) for size in value.shape if size != 1]
            ones = apply("ones", *sizes) if sizes else syntax.ONE
            column = Name(spelt(value.name)) if isinstance(value, sympy.MatrixSymbol) else ones
            return apply("T", column) if value.rows == 1 != value.cols else column
        if isinstance(value, sympy.ZeroMatrix):
            return syntax.ZERO
        if isinstance(value, sympy.Identity):
            return apply("eye", from_sympy(self._ranges.named(value.rows)))
        if isinstance(value, sympy.MatrixBase):
            if value.shape == (1, 1):
                return self.tree(value[0, 0], named)
            raise InputError(
                "a Matrix of entries cannot stand beside a given MatrixSymbol. Make it a "
                "MatrixSymbol too, and give its entries as data."
            )
        if isinstance(value, ElementwiseApplyFunction):
            inside, (variable,) = self.tree(value.expr, named), value.function.variables
            return from_sympy(
                value.function.expr, lambda p: inside if p == variable else self._known(p, named)
            )
        parts = [self.tree(part, named) for part in value.args]
        if isinstance(value, sympy.HadamardProduct):
            return syntax.Apply(".*", tuple(parts))
        if type(value) in ON_MATRICES:
            is_number = value.shape == (1, 1) and not parts[1:]
            return parts[0] if is_number else _applied(ON_MATRICES[type(value)], parts)
        if isinstance(value, sympy.HadamardPower) or value.shape == (1, 1):
            return apply("^", *parts)
        if isinstance(value, sympy.MatPow) and value.exp in (-1, 2, sympy.S.Half):
            head = {-1: "inv", 2: "*"}.get(value.exp, "sqrtm")
            return apply(head, *parts[:1] * (2 if head == "*" else 1))
        raise _unknown(value)

    def _call(self, value: Sympy, named: Named) -> Node | None:
        name, args = type(value).__name__, value.args

        def tree(part: Sympy) -> Node:
            return self.tree(part, named)

        if isinstance(value, sympy.Trace):
            return tree(*args) if args[0].shape == (1, 1) else apply("trace", tree(*args))
        if isinstance(value, sympy.log) and isinstance(args[0], sympy.Determinant):
            return apply("logdet", tree(args[0].arg))
        if isinstance(value, MatrixElement):
            places = [_tidied(tree(place + 1)) for place in places_of(value)]
            plain = tuple(p.name for p in places if isinstance(p, Name))
            if len(plain) == len(places):
                return Element(tree(value.parent), plain) if plain else tree(value.parent)
        elif isinstance(value, sympy.KroneckerDelta):
            return Entry("delta", tuple(_tidied(tree(place)) for place in args[:2]))
        elif isinstance(value, where):
            return Where(tree(args[0]), tree(args[1]))
        elif isinstance(value, sympy.Piecewise):
            return self._cases(value, named)
        elif name in ("largest", "least"):
            inside = tree(*args)
            return apply(name if isinstance(inside, Array) else OVER_AN_INDEX[name], inside)
        elif name == "norm" and args[1:] == (sympy.oo,):
            return apply(name, tree(args[0]), Name("inf"))
        elif value.func in IN_SYMPY.values():
            return None
        elif value.is_Function and name in SPELT:
            return apply(name, *map(tree, args))
        raise _unknown(value)

    def _cases(self, value: Sympy, named: Named) -> Node:
        """Each case holds where its own condition does, and those before it fail."""
        terms, failed = [], sympy.true
        for own, condition in value.args:
            if own != 0:
                holds = self.tree(sympy.And(failed, condition), named)
                terms.append(Where(holds, self.tree(own, named)))
            failed &= ~condition
        return syntax.add(terms)


def _applied(head: str, parts: list[Node]) -> Node:
    if head == "*" and parts[0] == syntax.number(-1):
        return apply("-", syntax.multiply(parts[1:]))
    return syntax.Apply(head, tuple(parts[:1] if head == "inv" else parts))


def _is_plain_product(value: Sympy) -> bool:
    """Whether it has no minus in front, and nothing below the line."""
    return bool(value.as_coeff_Mul()[0] > 0 and sympy.fraction(value, exact=True)[1] == 1)


def _tidied(place: Node) -> Node:
    return tree_of_form(form_of(place))


def _unknown(value: Sympy) -> InputError:
    return InputError(
        f"the problem language has no {type(value).__name__}, as in {value}. "
        f"Its functions are {', '.join(SPELT)}."
    )
