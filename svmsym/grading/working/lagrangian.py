"""A student's Lagrangian beside the right one that has the same names and signs of multipliers."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations, product

from svmsym.algebra.building import ONE, divide, inner
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import derivative, expand, substitute, without
from svmsym.algebra.signs import is_nonzero, is_positive
from svmsym.algebra.terms import Expr, Index, fresh, ref, total
from svmsym.duality.constraint import Constraint
from svmsym.duality.program import Definition, Program
from svmsym.duality.substituting import solved_for
from svmsym.errors import UnsupportedError
from svmsym.grading.proofs import shape_and_weight
from svmsym.language import syntax
from svmsym.language.problem import Symbol
from svmsym.language.syntax import Node


@dataclass(frozen=True)
class Pairing:
    """The right Lagrangian has scale·multiplier[indices]·room for this constraint.

    `distance` counts the terms by which the student's differs from that.
    """

    constraint: Constraint
    multiplier: Symbol
    indices: tuple[Index, ...]
    scale: Expr
    distance: int = 0

    @property
    def entry(self) -> Expr:
        return ref(self.multiplier, self.indices)

    @property
    def term(self) -> Expr:
        return expand(inner(self.entry * self.scale, self.constraint.expr)).summed(self.indices)


@dataclass(frozen=True)
class Lagrangian:
    """`side` is 1 if it is to be minimised over the unknowns, and −1 if maximised.

    The `missing` constraints got multipliers here, and the `surplus` multipliers have no
    constraint. `named` are further unknowns, which the student defines by equalities.
    """

    program: Program
    notation: Notation
    written: Expr
    side: int
    pairings: tuple[Pairing, ...]
    missing: tuple[Pairing, ...] = ()
    surplus: tuple[Symbol, ...] = ()
    named: tuple[Definition, ...] = ()

    def unnamed(self, expr: Expr) -> Expr:
        for own in self.named:
            expr = expand(substitute(expr, own.symbol, own.indices, own.value))
        return expr

    @cached_property
    def right(self) -> Expr:
        terms = (pairing.term for pairing in (*self.pairings, *self.missing))
        right = total([expand(self.program.objective) * self.side, *terms])
        return self.written + right - self.unnamed(self.written)

    @property
    def without_multipliers(self) -> Expr:
        return without(self.right, *(s for s in self.right.symbols if s.role == "multiplier"))

    @property
    def distance(self) -> int:
        return len(self.written - self.right) + len(self.surplus)

    def sign_of(self, pairing: Pairing) -> int:
        """The sign that the multiplier must have, or 0 if it is free."""
        if not pairing.constraint.is_inequality:
            return 0
        return -self.side if is_positive(pairing.scale) else self.side

    @property
    def tree(self) -> Node:
        """The right one, with the objective and the constraints as the problem has them."""
        write, objective = self.notation.write, self.program.written
        terms = [objective if self.side == self.program.sign else syntax.negate(objective)]
        for pairing in (*self.pairings, *self.missing):
            indices = self.notation.names(pairing.indices)
            is_negative, weight = syntax.unsigned(write(pairing.entry * pairing.scale))
            head = "dot" if pairing.multiplier.is_vector else "*"
            term = syntax.summed(
                indices, syntax.apply(head, weight, pairing.constraint.written.room)
            )
            terms.append(syntax.negate(term) if is_negative else term)
        return write(self.right) if self.named else syntax.add(terms)


def multiples(expr: Expr, other: Expr) -> Iterator[tuple[int, Expr]]:
    """Each factor of data that gives `other` a term of `expr`, after how many terms then differ."""
    parts = ([shape_and_weight(term) for term in own.summands()] for own in (expr, other))
    scales: dict[Expr, None] = {}
    for (shape, weight), (other_shape, other_weight) in product(*parts):
        if shape == other_shape and is_nonzero(other_weight):
            scales[divide(weight, other_weight)] = None
    for scale in (*scales, ONE, -ONE):
        yield len(expr - expand(other * scale)), scale


def matched(
    program: Program, notation: Notation, tree: Node, signs: Mapping[str, int]
) -> Lagrangian:
    """`signs` are those that the student gives the multipliers along with their Lagrangian."""
    trial = notation.copy()
    named = _named_unknowns(program, trial, tree)
    # A number that is left over is a weight that the problem lacks, as a hard margin lacks C. What
    # it weighs is then a slack of some other problem, and no name for a part of this one.
    if named and all(s.sets for s in _matched(program, trial, tree, signs, named).surplus):
        return _matched(program, notation, tree, signs, _named_unknowns(program, notation, tree))
    return _matched(program, notation, tree, signs, {})


def _matched(
    program: Program,
    notation: Notation,
    tree: Node,
    signs: Mapping[str, int],
    named: Mapping[str, Definition],
) -> Lagrangian:
    written = expand(notation.read(tree))
    draft = Lagrangian(program, notation, written, 1, (), named=tuple(named.values()))
    plain, objective = draft.unnamed(written), expand(program.objective)
    multipliers = [
        s for s in notation.symbols.values() if s.role == "multiplier" and s.name not in named
    ]
    bare = without(plain, *multipliers)
    side = min((program.sign, -program.sign), key=lambda side: len(bare - objective * side))
    draft = replace(draft, side=side)
    options = (
        pairing
        for multiplier, constraint in product(multipliers, program.constraints)
        for pairing in _pairings(plain, multiplier, constraint)
        if draft.sign_of(pairing) * signs.get(multiplier.name, 0) >= 0
    )
    chosen: list[Pairing] = []
    for pairing in sorted(options, key=_unlikeness):
        if all(
            p.multiplier != pairing.multiplier and p.constraint is not pairing.constraint
            for p in chosen
        ):
            chosen.append(pairing)
    pairings, missing = [], []
    for constraint in program.constraints:
        if own := [pairing for pairing in chosen if pairing.constraint is constraint]:
            pairings += own
            continue
        old = constraint.multiplier
        kind = "vector" if old.is_vector else "real"
        name = notation.unused(old.name) if old.name in notation.symbols else old.name
        new = notation.declare(name, "multiplier", constraint.indices, kind, old.space)
        missing.append(Pairing(constraint, new, constraint.indices, ONE * -side))
    surplus = tuple(m for m in multipliers if all(p.multiplier != m for p in chosen))
    return replace(draft, pairings=tuple(pairings), missing=tuple(missing), surplus=surplus)


def _unlikeness(pairing: Pairing) -> tuple[float, int]:
    size = len(expand(pairing.constraint.expr))
    return pairing.distance / max(size, 1), pairing.scale.mentions(lambda _: True)


def _pairings(written: Expr, multiplier: Symbol, constraint: Constraint) -> Iterator[Pairing]:
    if multiplier.is_vector != constraint.multiplier.is_vector:
        return
    room = expand(constraint.expr)
    for indices in permutations(constraint.indices):
        if tuple(index.set for index in indices) == multiplier.sets:
            with suppress(UnsupportedError):
                own = expand(derivative(written, multiplier, indices))
                is_akin = any(s.role == "unknown" for s in own.symbols & room.symbols)
                for distance, scale in multiples(own, room) if is_akin else ():
                    has_sign = is_positive(scale) or is_positive(-scale)
                    if has_sign or (constraint.is_equality and is_nonzero(scale)):
                        yield Pairing(constraint, multiplier, indices, scale, distance)


def _named_unknowns(program: Program, notation: Notation, tree: Node) -> dict[str, Definition]:
    """In αᵢ(zᵢ − w·xᵢ), zᵢ is a new unknown. They are returned by the name of their multiplier."""
    new = [symbol for symbol in notation.symbols.values() if symbol.role == "multiplier"]
    found: dict[str, Definition] = {}
    if len(new) < len(program.constraints) + 2:
        return found
    for multiplier, other in permutations(new, 2):
        if {multiplier, other} <= set(notation.symbols.values()) and multiplier.sets == other.sets:
            indices = notation.indices_of(other)
            with suppress(UnsupportedError):
                zero = expand(derivative(expand(notation.read(tree)), multiplier, indices))
                own = solved_for(zero, other, indices)
                if own and own.value.has("unknown") and not own.value.has("multiplier"):
                    unknown = declared(notation, other._replace(role="unknown"))
                    found[multiplier.name] = replace(own, symbol=unknown)
    return found


def declared(notation: Notation, symbol: Symbol) -> Symbol:
    indices = notation.name_for(map(fresh, symbol.sets)).values()
    return notation.declare(symbol.name, symbol.role, indices, symbol.kind, symbol.space)


def renamings(absent: Collection[Symbol], new: Mapping[str, int]) -> Iterator[dict[str, str]]:
    """The ways to take new names, by their number of indices, for the problem's absent ones."""
    choices = [
        [*(n for n, count in new.items() if count == len(s.sets) - s.rank), ""] for s in absent
    ]
    for names in product(*choices):
        aliases = {name: symbol.name for name, symbol in zip(names, absent, strict=True) if name}
        if aliases and len(aliases) == sum(map(bool, names)):
            yield aliases
