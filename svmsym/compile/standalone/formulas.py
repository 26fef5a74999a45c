"""The code generator in a dialect for people: plain arrays, `@` and `.sum()`, and their names."""

import keyword
import re
import unicodedata
from collections.abc import Collection, Sequence

from svmsym.algebra.relations import is_relation
from svmsym.algebra.terms import Expr, Factor, Index, Term, total
from svmsym.compile.codegen import UNIT, CodeGenerator
from svmsym.compile.operands import Operand, axes_of, subscripts_of
from svmsym.language.problem import NEW_POINT, extent

HIDDEN = "·"
"""Begins the name of a symbol that no derivation shows."""


def sides(expr: Expr) -> tuple[Expr, Expr]:
    """The terms with a plus sign, and those with a minus sign without it."""
    left = total(s for s in expr.summands() if min(s.terms.values()) > 0)
    return left, left - expr


class Formulas(CodeGenerator):
    """For expressions without vectors. No identifier is among the `reserved`, or is given twice."""

    def __init__(self, reserved: Collection[str]) -> None:
        super().__init__()
        self._reserved = reserved

    def name(self, key: str) -> str:
        if key == UNIT:
            return "1"
        size, shift = extent(key)
        if shift:
            return f"({self.name(size)} + {shift})".replace("+ -", "- ")
        if key not in self.identifiers:
            self.identifiers[key] = self.unused(key)
        return self.identifiers[key]

    def name_first(self, keys: Collection[str]) -> None:
        """In this order, but a name that can stay as it is has the first claim to itself."""
        free = (key for key in keys if self.unused(key) == key)
        self.identifiers |= {key: key for key in free}
        self.identifiers = {key: self.name(key) for key in keys if not extent(key)[1]}

    def unused(self, wanted: str) -> str:
        """Python reads a name in the normal form NFKC, so two may only differ if those do."""
        name = unicodedata.normalize("NFKC", wanted)
        for old, new in ((HIDDEN, "z_"), (NEW_POINT, "_new"), ("'", "_prime"), ("dim()", "dim")):
            name = name.replace(old, new)
        name = re.sub(r"\W+", "_", name).strip("_")
        name = name if name.isidentifier() else "symbol"
        while keyword.iskeyword(name) or name in {*self._reserved, *self.identifiers.values()}:
            name += "_"
        return name

    def shape(self, sets: Sequence[str]) -> str:
        return f"({''.join(f'{self.name(size)}, ' for size in sets)})"

    def code(self, expr: Expr, indices: Sequence[Index] = (), whole: bool = True) -> str:
        """With an axis for each index. Unless it is to be `whole`, it may rely on broadcasting."""
        code = " ".join(self.terms(expr, tuple(indices)))
        if not whole or expr.free >= set(indices):
            return code
        shape = self.shape([index.set for index in indices])
        return f"np.full({shape}, {code})" if expr else f"np.zeros({shape})"

    def _base(self, factor: Factor) -> Operand:
        if is_relation(factor):
            (left, right), axes = self._operand(*sides(factor.args[0]))
            return Operand(f"indicator({left} {factor.head} {right})", axes)
        if factor.head == "position":
            return Operand(
                f"np.arange(1.0, {self.name(factor.indices[0].set)} + 1)", factor.indices
            )
        if factor.head == "delta":
            return Operand(f"np.eye({self.name(factor.indices[0].set)})", factor.indices)
        if factor.head == "log" and factor.has("multiplier"):  # logaddexp takes no complex step
            (code,), axes = self._operand(*factor.args)
            return Operand(f"log({code})", axes)
        return super()._base(factor)

    def _operand(self, *args: Expr) -> tuple[list[str], tuple[Index, ...]]:
        """The axes come in the order of an array that has them all, which saves transposing."""
        free = frozenset[Index]().union(*(arg.free for arg in args))
        orders = (f.indices for arg in args for f in arg.factors() if set(f.indices) == free)
        axes = tuple(dict.fromkeys(next(orders, sorted(free))))
        return [self.code(arg, axes, whole=False) for arg in args], axes

    def _ones(self, indices: tuple[Index, ...]) -> str:
        return f"np.ones({self.shape([index.set for index in indices])})"

    def _contracted(self, term: Term) -> Operand:
        """One index at a time, and first the one whose sum leaves the smallest array."""
        operands = [self._factor(factor, power) for factor, power in term.factors.items()]
        while summed := [axis for axis in axes_of(operands) if axis in term.bound]:
            options = []
            for axis in summed:
                own = [operand for operand in operands if axis in operand.axes]
                rest = [operand for operand in operands if axis not in operand.axes]
                kept = tuple(a for a in axes_of(own) if a not in summed or a in axes_of(rest))
                options.append((own, rest, kept))
            own, rest, kept = min(options, key=lambda option: len(option[2]))
            operands = [*rest, Operand(self._einsum(own, kept), kept)]
        return Operand(self._einsum(operands, axes_of(operands)), axes_of(operands))

    def _einsum(self, operands: list[Operand], result: tuple[Index, ...]) -> str:
        if all(len(set(operand.axes)) == len(operand.axes) for operand in operands):
            operands = self._multiplied(operands)
            if code := _with_operators(operands, result):
                return code
        codes = ", ".join(operand.code for operand in operands)
        return f'np.einsum("{subscripts_of(operands, result)}", {codes})'

    def _multiplied(self, operands: list[Operand]) -> list[Operand]:
        """Entry by entry: those with the same axes, and more while over two are left."""
        if len(operands) == 2 and len(operands[0].axes) == len(operands[1].axes) == 1:
            return operands
        for fits in (set.__eq__, set.__le__)[: 1 + (len(operands) > 2)]:
            for place, small in enumerate(operands):
                others = operands[:place] + operands[place + 1 :]
                for at, large in enumerate(others):
                    if fits(set(small.axes), set(large.axes)):
                        code = f"({self._aligned(small, large.axes)} * {large.code})"
                        others[at] = large._replace(code=code)
                        return self._multiplied(others)
        return operands


def _with_operators(operands: list[Operand], result: tuple[Index, ...]) -> str | None:
    """A sum over axes, a transpose or a product of matrices, if the contraction is one."""
    match operands:
        case [(code, axes)]:
            kept = tuple(axis for axis in axes if axis in result)
            summed = tuple(place for place, axis in enumerate(axes) if axis not in result)
            if summed:
                over = f"axis={summed if summed[1:] else summed[0]}" if kept else ""
                code = f"np.sum({code}, {over})"
            return code if kept == result else f"{code}.T" if kept == result[::-1] else None
        case [first, second] if max(len(first.axes), len(second.axes)) <= 2:
            shared = set(first.axes) & set(second.axes)
            if len(shared) != 1 or set(axes_of(operands)) - shared != set(result):
                return None
            if first == second and not result:
                return f"np.sum({first.code}**2)"
            if result and result[0] not in first.axes:
                first, second = second, first
            left = first.code + ".T" * (first.axes[-1] not in shared)
            return f"({left} @ {second.code}{'.T' * (second.axes[0] not in shared)})"
    return None
