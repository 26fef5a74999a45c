"""The unknowns and the constraints that a reformulation adds to a program."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass

from svmsym.algebra import guards
from svmsym.algebra.building import ONE, ZERO
from svmsym.algebra.notation import Notation
from svmsym.algebra.symmetry import structure_for
from svmsym.algebra.terms import Expr, Index, ref
from svmsym.duality.cases import confined
from svmsym.duality.constraint import Constraint
from svmsym.duality.curves import NoCurveError
from svmsym.duality.program import Definition, constraint_of
from svmsym.language.problem import WrittenConstraint

FOR_ARGUMENTS = ("r", "s", "z", "e", "u", "v")
FOR_LINKS = ("theta", "alpha", "beta")


@dataclass(frozen=True)
class Change:
    """One new unknown. `definition` is its value at the optimum.

    `rule` is "epigraph", "hypograph", "perspective", "square", "form", "curve", "norm", "logdet" or
    "log-sum-exp".
    """

    rule: str
    definition: Definition


class Additions:
    """`changes` has the new unknowns and `added` the new constraints.

    `where` is the guard of the term in hand, outside which nothing is added.
    """

    def __init__(self, notation: Notation) -> None:
        self.notation = notation
        self.changes: list[Change] = []
        self.added: list[Constraint] = []
        self.where = ONE

    @contextmanager
    def _under(self, weight: Expr) -> Iterator[None]:
        """A new unknown and its constraints exist only for the indices at which its term does."""
        outer, self.where = self.where, self.where * guards.guard(weight)
        try:
            yield
        finally:
            self.where = outer

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """If the block raises `NoCurveError`, all that it did is undone."""
        names = self.notation.copy()
        kept = {name: copy(own) for name, own in vars(self).items() if isinstance(own, list | set)}
        try:
            yield
        except NoCurveError:
            vars(self).update(kept)
            vars(self.notation).update(vars(names))

    def _named(self, rule: str, base: Expr, indices: Collection[Index] = ()) -> Expr:
        new = self._new_unknown(rule, base, FOR_ARGUMENTS, indices)
        self._require(new, "==", base, *FOR_LINKS)
        return new

    def keep_nonnegative(self, variable: Expr) -> None:
        self._require(variable, ">=", ZERO)

    def _new_unknown(
        self, rule: str, value: Expr, names: tuple[str, ...], further: Collection[Index] = ()
    ) -> Expr:
        """One with the value's indices, and any `further` ones: for logdet, a row and a column."""
        naming = self.notation.name_for(sorted(value.free.union(further)))
        indices = self.notation.ordered(naming.values())
        structure = structure_for(value.renamed(naming), indices)
        if rule == "logdet":
            entry, structure = [naming[index] for index in further], "symmetric"
            indices = tuple(sorted(indices, key=entry.__contains__))
        kind, space = ("vector", value.space) if value.is_vector else ("real", "")
        symbol = self.notation.declare(
            self.notation.unused(*names), "unknown", indices, kind, space, structure
        )
        best = value * guards.on_indices(self.where, naming)
        self.changes.append(Change(rule, Definition(symbol, indices, best.renamed(naming))))
        unnaming = {named: index for index, named in naming.items()}
        return ref(symbol, [unnaming[index] for index in indices])

    def _require(
        self,
        left: Expr,
        relation: str,
        right: Expr,
        *names: str,
        further: Collection[Index] = (),
        entry: Collection[Index] = (),
    ) -> None:
        """Between symmetric matrices, `entry` has the row and the column."""
        naming = self.notation.name_for(sorted(left.free.union(right.free, further)))
        where = guards.on_indices(self.where, naming)
        left, right = (guards.within(side, where) for side in (left, right))
        last = [naming[index] for index in entry]
        indices = tuple(sorted(self.notation.ordered(naming.values()), key=last.__contains__))
        first, second = (
            self.notation.write(side.renamed(naming), indices) for side in (left, right)
        )
        space = left.space if left.is_vector else None
        link = WrittenConstraint(first, relation, second, self.notation.names(indices), space=space)
        link = confined(link, where.renamed(naming), self.notation)
        self.added.append(constraint_of(link, self.notation, *names))
