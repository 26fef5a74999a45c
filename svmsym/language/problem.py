"""A checked optimisation problem. Primals and duals are both of this type."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

from svmsym.language import cones
from svmsym.language.habits import USUAL, Habits
from svmsym.language.syntax import ZERO, Apply, Array, Node, Relation, Where, relate, subtract

Role = Literal["size", "given", "unknown", "multiplier", "dual multiplier"]
"""A multiplier belongs to a constraint of the primal, and a dual multiplier to one of the dual."""
NEW_POINT = "@"
"""Ends the name of a given as `predict` uses it, at a new point. No user's name can hold it."""


class End(NamedTuple):
    """side·(given − end) ≥ 0, where the end is `constant` plus multiples of earlier givens."""

    side: int
    is_strict: bool
    constant: Fraction = Fraction(0)
    terms: tuple[tuple[Symbol, Fraction], ...] = ()

    def at(self, value: Callable[[Symbol], Any], number: Callable[[Fraction], Any]) -> Any:
        """In the arithmetic whose givens and rationals these two functions make."""
        return sum((value(s) * number(c) for s, c in self.terms), number(self.constant))


class Symbol(NamedTuple):
    """What a name stands for.

    `sets` are the index sets of its indices. `kind` is "real", "positive", "nonnegative", "sign",
    "indicator", "label" or "vector". `space` names a vector's space, and is "" for the default one.
    A label is a member of the index set `within`.

    The last `rank` of the sets are the shape of a column or a matrix, which is written without
    them. `structure` is "symmetric", "psd" or "pd" if the last two indices make such a matrix.
    """

    name: str
    role: Role
    sets: tuple[str, ...] = ()
    kind: str = "real"
    space: str = ""
    rank: int = 0
    structure: str = ""
    within: str = ""
    ends: tuple[End, ...] = ()
    """Those of a given's range that proofs can use, if its kind does not say it all."""

    @property
    def shape(self) -> tuple[str, ...]:
        return self.sets[len(self.sets) - self.rank :]

    @property
    def is_vector(self) -> bool:
        return self.kind == "vector"

    @property
    def axes(self) -> tuple[str, ...]:
        """What each axis of the symbol's array runs over: its index sets, then coordinates."""
        return (*self.sets, dimension_of(self.space)) if self.is_vector else self.sets


def dimension_of(space: str) -> str:
    """The name under which the dimension of a vector space is kept among the sizes."""
    return f"dim({space})"


def extent(index_set: str) -> tuple[str, int]:
    """The size that names a set, and how many more members the set has: "K - 1" gives K and −1."""
    found = re.fullmatch(r"(.+) ([-+]) ([0-9]+)", index_set)
    return (found[1], int(found[2] + found[3])) if found else (index_set, 0)


def size_symbol(index_set: str) -> Symbol:
    return Symbol(index_set, "size", kind="positive")


@dataclass(frozen=True)
class Declaration:
    symbol: Symbol
    indices: tuple[str, ...] = ()
    default: Node | None = None
    bounds: tuple[Relation, ...] = ()
    """What a given is known to meet, beyond its type."""

    @property
    def family(self) -> tuple[str, ...]:
        """The indices with which it is written, which leaves out those of its shape."""
        return self.indices[: len(self.indices) - self.symbol.rank]


@dataclass(frozen=True)
class WrittenConstraint:
    """How a constraint is written: `left relation right` for all `indices`.

    A chained one goes on from the one before it. `space` is set when the two sides are vectors.
    With a condition `where`, it holds only for the indices that meet it.
    """

    left: Node
    relation: str
    right: Node
    indices: tuple[str, ...] = ()
    multiplier: str | None = None
    chained: bool = False
    space: str | None = None
    where: Node | None = None

    @property
    def cone(self) -> cones.Cone:
        return cones.OF_RELATION[self.relation]

    @property
    def is_equality(self) -> bool:
        return self.cone == cones.ZERO

    @property
    def is_semidefinite(self) -> bool:
        """Whether it compares matrices, whose row and column are its last two indices."""
        return self.cone == cones.SEMIDEFINITE

    @property
    def by_entries(self) -> WrittenConstraint:
        """The same entry by entry: a matrix is semidefinite if its least eigenvalue is ≥ 0."""
        if not self.is_semidefinite:
            return self
        least = Apply("eigmin", (Array(self.indices[-2:], self.room),))
        return replace(
            self, left=least, relation=">=", right=ZERO, indices=self.indices[:-2], chained=False
        )

    @property
    def node(self) -> Relation:
        return relate(self.left, self.relation, self.right)

    @property
    def room(self) -> Node:
        """What lies in the cone: by how much an inequality holds."""
        if self.relation in ("<=", "<<"):
            return self.confined(subtract(self.right, self.left))
        return self.confined(subtract(self.left, self.right))

    @property
    def residual(self) -> Node:
        """Minus the room: the g of g ≤ 0, or the h of h = 0, as a textbook's standard form."""
        if self.relation in ("<=", "<<"):
            return self.confined(subtract(self.left, self.right))
        return self.confined(subtract(self.right, self.left))

    def confined(self, node: Node) -> Node:
        """The tree at the indices for which the constraint holds, and 0 at the others."""
        return node if self.where is None else Where(self.where, node)

    @property
    def everywhere(self) -> WrittenConstraint:
        """Without its condition, for a line that states that once at its end."""
        return replace(self, where=None)


@dataclass(frozen=True, eq=False)
class Problem:
    """`indices` maps each index to its set.

    `new_points` are the givens as `predict` uses them, without their index over `data_set`.
    `description` is the comment that opens the file, and `label` the given named on that line.
    """

    title: str
    indices: Mapping[str, str]
    givens: tuple[Declaration, ...]
    unknowns: tuple[Declaration, ...]
    sense: Literal["minimize", "maximize"]
    objective: Node
    constraints: tuple[WrittenConstraint, ...] = ()
    predict: Node | None = None
    new_points: tuple[Symbol, ...] = ()
    data_set: str | None = None
    description: str = ""
    habits: Habits = USUAL
    label: str | None = None
    assumptions: tuple[str, ...] | None = None
    """What was taken for granted in reading a pasted text. None for any other problem."""
    unsigned_squares: tuple[str, ...] = ()
    """The unknowns that stand for a pasted square, such as R², but have no bound at 0."""
    kernel: str | None = None
    """The name or formula on the `kernel` line, which holds unless an option chooses another."""

    @property
    def sign(self) -> int:
        """The factor that makes the objective one to minimise."""
        return 1 if self.sense == "minimize" else -1

    @property
    def sets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.indices.values()))

    @property
    def trees(self) -> tuple[Node, ...]:
        """The objective, and then the residual of each constraint."""
        return (self.objective, *(constraint.residual for constraint in self.constraints))

    @property
    def has_matrices(self) -> bool:
        return any(symbol.rank for symbol in self.symbols.values())

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        declared = [declaration.symbol for declaration in (*self.givens, *self.unknowns)]
        return {s.name: s for s in (*map(size_symbol, self.sets), *declared, *self.new_points)}

    def statements(self) -> list[list[WrittenConstraint]]:
        """The constraints, with the links of each chain together."""
        chains: list[list[WrittenConstraint]] = []
        for constraint in self.constraints:
            if not constraint.chained:
                chains.append([])
            chains[-1].append(constraint)
        return chains
