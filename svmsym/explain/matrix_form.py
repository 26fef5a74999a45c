"""A quadratic dual in matrix form, as in 1ᵀα − ½ αᵀQα, with each matrix defined by its entries.

Each multiplier is one column, however many indices it has. The matrices are the second derivatives
of the dual function, and the columns its slopes at 0.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from svmsym.algebra.building import ONE
from svmsym.algebra.collecting import tidy
from svmsym.algebra.rewriting import degree, derivative, expand, without
from svmsym.algebra.terms import Expr, Index, fresh, ref, total
from svmsym.duality.program import is_multiplier
from svmsym.explain.board import Board, equation
from svmsym.explain.checks.points import Setting
from svmsym.explain.steps import Check, Formula, Step, displayed, listed, problem_formulas, prose
from svmsym.language import syntax
from svmsym.language.problem import Symbol
from svmsym.language.syntax import Apply, Name, Node, Number, Relation, apply

FOR_MATRICES = ("Q", "H", "G", "R", "S")
FOR_COLUMNS = ("p", "q", "c", "d", "h")
MOST_MULTIPLIERS = 4
"""With more names than this, the blocks of Q are longer than the sums that they replace."""


class Term(NamedTuple):
    """One formula twice: with matrices, and with the sums over indices that check it."""

    shown: Node
    summed: Node


class Block(NamedTuple):
    """A matrix of second derivatives, up to a number."""

    entry: Expr
    rows: tuple[Index, ...]
    columns: tuple[Index, ...]


Sizes = dict[tuple[Symbol, Symbol], Fraction]
"""The multiple of a block that stands between each two multipliers."""


def matrix_form(board: Board) -> Iterator[Step]:
    duality, dual = board.duality, board.duality.dual
    if (
        duality.primal.has_matrices
        or duality.squaring is not None
        or degree(dual.objective, is_multiplier) != 2
        or len(dual.unknowns) > MOST_MULTIPLIERS
        or not any(unknown.sets for unknown in dual.unknowns)
        or any(unknown.is_vector for unknown in dual.unknowns)
    ):
        return
    form = _MatrixForm(board)
    objective = form.polynomial(expand(dual.objective * board.program.sign))
    first, *constraints = problem_formulas(duality.smooth_problem)
    pairs = [(first.node, objective.summed)]
    lines = [replace(first, node=objective.shown)]
    for line in constraints:
        lines.append(form.constraint(line, pairs))
    definitions = map(equation, form.settings)
    lines += [replace(line, label="" if n else "where") for n, line in enumerate(definitions)]
    long = [Name(unknown.name) for unknown in dual.unknowns if len(unknown.sets) > 1]
    which = "In its longer form above, the" if any(s.gone for s in duality.shortenings) else "The"
    reason = prose(f"{which} dual is a quadratic program.")
    if long:
        reason = prose("{} Here the entries of {} stand in one long column.", reason, listed(long))
    holds = board.sampler.agree(pairs, form.settings)
    shown = displayed(tuple(lines), "matrix form", dual.unknowns)
    yield Step("matrix form", reason, shown, Check("written out, it is the dual", holds))


class _MatrixForm:
    def __init__(self, board: Board) -> None:
        self._notation, self._unknowns = board.notation, board.duality.dual.unknowns
        self._defined: dict[tuple[Expr, tuple[Index, ...]], Name] = {}
        self.settings: list[Setting] = []

    def constraint(self, line: Formula, pairs: list[tuple[Node, Node]]) -> Formula:
        """A sum becomes an inner product, and a bound on every entry one on the column."""
        assert isinstance(line.node, Relation)
        sides, read = line.node.sides, self._notation.read
        if not line.indices and all(degree(read(side), is_multiplier) <= 1 for side in sides):
            terms = [self.polynomial(expand(read(side))) for side in sides]
            pairs += [(side, term.summed) for side, term in zip(sides, terms, strict=True)]
            return replace(line, node=replace(line.node, sides=tuple(t.shown for t in terms)))
        if line.where is None and all(_is_entry(side, line.indices) for side in sides):
            return replace(line, node=_without_indices(line.node), indices=())
        return line

    def polynomial(self, function: Expr) -> Term:
        linear = [
            (unknown, at, slope)
            for unknown in self._unknowns
            for at in [self._indices(unknown)]
            if (slope := without(derivative(function, unknown, at), *self._unknowns))
        ]
        terms = [*self._linear(linear), *self._quadratic(function)]
        constant = self._notation.write(tidy(without(function, *self._unknowns)))
        shown, summed = zip(*terms, (constant, constant), strict=True)
        return Term(syntax.add(shown), syntax.add(summed))

    def _indices(self, unknown: Symbol, taken: tuple[Index, ...] = ()) -> tuple[Index, ...]:
        return tuple(self._notation.name_for(map(fresh, unknown.sets), taken).values())

    def _linear(self, slopes: list[tuple[Symbol, tuple[Index, ...], Expr]]) -> Iterator[Term]:
        """Term by term, so that the slope y − ε reads as yᵀα − ε1ᵀα."""
        columns: dict[tuple[Expr, tuple[Index, ...]], Expr] = {}
        for unknown, at, slope in slopes:
            parts = slope.summands()
            is_plain = all(_as_column(part, at) is not None for part in parts)
            for part in parts if is_plain else [slope]:
                size = _size(part)
                key = part * (1 / size), at
                columns[key] = columns.get(key, Expr()) + ref(unknown, at) * size
        for (slope, at), entries in columns.items():
            size = _size(entries)
            plain = _as_column(slope, at) if len(slope) == 1 else None
            scale = plain[0] if plain else ONE
            column = (
                self._notation.write(plain[1]) if plain else self._named(slope, at, FOR_COLUMNS)
            )
            yield self._scaled(scale * size, column, at, [entries * (1 / size)])

    def _quadratic(self, function: Expr) -> Iterator[Term]:
        """Multipliers that share a matrix are joined if they can be, as in (α − α*)ᵀQ(α − α*)."""
        blocks: dict[Block, Sizes] = {}
        for (m, first), (n, second) in product(enumerate(self._unknowns), repeat=2):
            rows = self._indices(first)
            columns = self._indices(second, rows)
            bend = expand(derivative(derivative(function, first, rows), second, columns))
            # A block that is not square stands for its transpose too.
            copies = 1 if first.sets == second.sets else 2 * (m < n)
            for monomial, size in bend.terms.items() if copies else ():
                block = Block(Expr([(monomial, Fraction(1))]), rows, columns)
                blocks.setdefault(block, {})[first, second] = size * copies
        for block, sizes in _joined(blocks):
            at = block.rows + block.columns
            matrix = self._named(block.entry, at, FOR_MATRICES)
            for size, left, right in _as_products(sizes, block):
                yield self._scaled(ONE * (size / 2), matrix, at, [left, right])

    def _named(self, value: Expr, indices: tuple[Index, ...], names: tuple[str, ...]) -> Name:
        notation = self._notation
        if (value, indices) not in self._defined:
            symbol = notation.declare(notation.unused(*names), "given", indices)
            name = self._defined[value, indices] = notation.name_of(symbol)
            self.settings.append(
                Setting(symbol, name.indices, notation.write(tidy(value), indices))
            )
        return self._defined[value, indices]

    def _scaled(self, scale: Expr, data: Node, at: tuple[Index, ...], ends: list[Expr]) -> Term:
        """scale·dataᵀu, or scale·uᵀ data v."""
        *left, right = map(self._notation.write, ends)
        factors = [*left, data, right]
        summed = syntax.summed(self._notation.names(at), syntax.multiply(factors))
        shown = [_without_indices(factor) for factor in factors]
        if at and shown[0] == syntax.ONE:
            shown = [apply("sum", shown[1])]
        elif syntax.free_indices(factors[0]):
            shown[0] = apply("T", shown[0])
        elif syntax.free_indices(factors[-1]):
            shown[-2] = apply("T", shown[-2])
        is_negative, size = syntax.unsigned(self._notation.write(scale))
        terms = (syntax.multiply([size, *own]) for own in (shown, [summed]))
        return Term(*(apply("-", term) if is_negative else term for term in terms))


def _size(expr: Expr) -> Fraction:
    """The number to take out of an expression: the coefficient of its longest term."""
    return max(expr.terms.items(), key=lambda term: len(term[0].factors))[1]


def _as_column(slope: Expr, at: tuple[Index, ...]) -> tuple[Expr, Expr] | None:
    """A number, and the 1 or the given column of which this term is that multiple."""
    column, scale = next(slope.opened()).split(lambda factor: not factor.free.isdisjoint(at))
    is_given = [(f.head, f.indices, p) for f, p in column.factors.items()] == [("ref", at, 1)]
    return (scale.closed(), column.closed()) if is_given or not column.factors else None


def _joined(blocks: dict[Block, Sizes]) -> Iterator[tuple[Block, Sizes]]:
    """Terms that stand between the same multipliers, in the same proportions, make one matrix."""
    matrices: dict[tuple[tuple[tuple[Symbol, Symbol], Fraction], ...], Block] = {}
    for block, sizes in blocks.items():
        first = next(iter(sizes.values()))
        shares = tuple((pair, size / first) for pair, size in sizes.items())
        known = matrices.get(shares, block._replace(entry=Expr()))
        matrices[shares] = block._replace(entry=known.entry + block.entry * first)
    for shares, block in matrices.items():
        size = _size(block.entry)
        sizes = {pair: share * size for pair, share in shares}
        yield block._replace(entry=block.entry * (1 / size)), sizes


def _as_products(sizes: Sizes, block: Block) -> list[tuple[Fraction, Expr, Expr]]:
    """Σ size·uᵀQv over the pairs (u, v), as one product if the sizes have rank one."""
    (top, side), corner = next(iter(sizes.items()))
    left = {u: size / corner for (u, v), size in sizes.items() if v == side}
    right = {v: size / corner for (u, v), size in sizes.items() if u == top}
    if sizes != {(u, v): corner * left[u] * right[v] for u, v in product(left, right)}:
        return [(size, ref(u, block.rows), ref(v, block.columns)) for (u, v), size in sizes.items()]
    u_sum = total(ref(u, block.rows) * share for u, share in left.items())
    return [(corner, u_sum, total(ref(v, block.columns) * share for v, share in right.items()))]


def _is_entry(node: Node, indices: tuple[str, ...]) -> bool:
    """Whether it is a sum of multiples of columns, each taken at these indices."""
    match node:
        case Name(_, own):
            return own in ((), indices)
        case Apply("*" | "/" as head, parts):
            indexed = [part for part in parts if syntax.free_indices(part)]
            if indexed[1:] or (head == "/" and indexed == [parts[1]]):
                return False
        case Apply(head, _) if head not in ("+", "-"):
            return not syntax.free_indices(node)
    is_plain = isinstance(node, Apply | Number)
    return is_plain and all(_is_entry(part, indices) for part in syntax.children(node))


def _without_indices(node: Node) -> Node:
    return (
        Name(node.name) if isinstance(node, Name) else syntax.map_children(node, _without_indices)
    )
