"""From a solution of the dual back to the primal's unknowns, and on to kernels."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from svmsym.algebra.building import call, divide
from svmsym.algebra.collecting import in_order
from svmsym.algebra.rewriting import expand, without
from svmsym.algebra.signs import is_nonzero
from svmsym.algebra.terms import Expr
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import chained, written_condition
from svmsym.duality.elimination import Move
from svmsym.duality.explanation.board import Board, equation
from svmsym.duality.kernel_form import kernelised
from svmsym.duality.program import Definition
from svmsym.duality.sampling import negligible
from svmsym.duality.slacks import limits_of, uses
from svmsym.duality.steps import (
    Check,
    Formula,
    Step,
    chain_formula,
    listed,
    problem_formulas,
    prose,
)
from svmsym.duality.tidying import linear_in
from svmsym.language import syntax
from svmsym.language.problem import Symbol
from svmsym.language.syntax import ZERO, Name, Node, Relation, relate


def recovery(board: Board) -> Iterator[Step]:
    duality = board.duality
    wanted = [d.symbol for d in duality.primal.unknowns]
    moves = sorted(
        (m for m in duality.moves if m.unknown in wanted), key=lambda m: wanted.index(m.unknown)
    )
    if direct := [move for move in moves if move.rule != "linear"]:
        yield _by_formula(board, direct)
    linear = [move for move in moves if move.rule == "linear"]
    limits = {m.unknown: limits_of(board.program, m) for m in duality.moves if m.rule == "linear"}
    slacks = {unknown: floors for unknown, floors in limits.items() if len(floors) > 1}
    if priced := [move for move in linear if move.unknown not in slacks]:
        yield _by_tight_constraints(board, priced, slacks)
    for move in linear:
        if move.unknown in slacks:
            yield _as_least_value(board, move, slacks[move.unknown])


def _by_formula(board: Board, moves: list[Move]) -> Step:
    duality = board.duality
    values = [Definition(m.unknown, m.indices, duality.in_dual_terms(m.value)) for m in moves]
    settings = [board.setting(value) for value in values]
    undone = [d for rewrite in reversed(duality.rewrites) for d in reversed(rewrite.substitutions)]
    solved = [board.minimiser(move) for move in reversed(duality.moves) if move.rule != "linear"]
    pairs = [(Name(s.symbol.name, s.indices), s.value) for s in settings]
    holds = board.sampler.agree(pairs, [*board.sampler.settings(undone), *solved])
    reason = prose("Stationarity gives {} from the multipliers.", listed(name for name, _ in pairs))
    lines = [equation(setting) for setting in settings]
    for move in duality.moves:
        if move.rule == "linear" and any(move.unknown in v.value.symbols for v in values):
            reason = prose(
                "{} Here {} is the multiplier of a constraint of the dual.",
                reason,
                board.entry(move.unknown),
            )
    check = Check("these are the formulas above, in the dual's own multipliers", holds)
    return Step("recover", reason, tuple(lines), check)


def _solved(constraint: Constraint, residual: Expr, unknown: Symbol) -> Definition | None:
    """The unknown's value where the constraint is tight, if it holds one entry of it."""
    entries = {f.indices for f in expand(residual).factors() if f.symbol == unknown}
    indices = next(iter(entries)) if len(entries) == 1 else None
    if indices is None or not set(indices) <= set(constraint.indices):
        return None
    scale = linear_in(expand(residual), unknown, indices)
    if scale is None or not is_nonzero(scale.value):
        return None
    value = divide(-without(residual, unknown), scale.value)
    return replace(scale, value=in_order(value if scale.value.value else expand(value)))


def _as_least_value(board: Board, move: Move, floors: list[Expr]) -> Step:
    least = Definition(move.unknown, move.indices, call("max", *floors))
    (setting,) = board.sampler.settings([least])
    claims = [(r.written.residual, "<=", ZERO) for r in uses(board.program, move.unknown)]
    reason = prose(
        "{} takes the least value that its constraints allow.", board.entry(move.unknown)
    )
    check = Check("this value meets each of them", board.sampler.hold(claims, [setting]))
    return Step("recover", reason, (equation(setting),), check)


def _by_tight_constraints(
    board: Board, moves: list[Move], slacks: dict[Symbol, list[Expr]]
) -> Step:
    """Complementarity, at constraints where the multiplier is positive and the slacks are 0."""
    unknowns = [move.unknown for move in moves]
    zeroed = [slack for slack, floors in slacks.items() if not floors[0]]
    lines, holds = [], True
    for constraint in board.program.constraints:
        if constraint.expr.symbols.isdisjoint(unknowns):
            continue
        own = [slack for slack in zeroed if slack in constraint.expr.symbols]
        residual = without(-constraint.expr, *own)
        present = [unknown for unknown in unknowns if unknown in residual.symbols]
        solved = _solved(constraint, residual, present[0]) if len(present) == 1 else None
        settings = board.sampler.settings(
            Definition(s, board.notation.indices_of(s), Expr()) for s in own
        )
        link = constraint.written
        if solved is None:
            sides = (without(board.notation.read(side), *own) for side in (link.left, link.right))
            left, right = (board.write(side, constraint.indices) for side in sides)
            tight = replace(link, left=left, right=right)
            line, claim = relate(tight.left, "==", tight.right), (link.residual, tight.residual)
        else:
            (setting,) = board.sampler.settings([solved])
            line = relate(Name(setting.symbol.name, setting.indices), "==", setting.value)
            claim = _with(link.residual, present[0], setting.value), ZERO
        holds &= board.sampler.agree([claim], settings)
        bounds = [r for s in own for r in uses(board.program, s) if r.expr.symbols == {s}]
        note = listed(_where_priced(board, [constraint, *bounds]))
        lines.append(Formula(line, note=prose("wherever {}", note) if note else ()))
    sentences = [
        prose(
            "{} is the multiplier of the dual's condition {}. ",
            board.entry(move.unknown),
            chain_formula([written_condition(move.constraints[0], board.notation)[0]]).node,
        )
        for move in moves
        if not move.value
    ]
    reason = prose(
        "{}" * len(sentences) + "By complementarity a constraint with a positive multiplier is "
        "tight, which gives {}. If too few are, the optimum leaves a range, and any point of it "
        "will do.",
        *sentences,
        listed(map(board.entry, unknowns)),
    )
    return Step("recover", reason, tuple(lines), Check("each line is its constraint, tight", holds))


def _with(node: Node, symbol: Symbol, value: Node) -> Node:
    if isinstance(node, Name) and node.name == symbol.name:
        return value
    return syntax.map_children(node, lambda child: _with(child, symbol, value))


def _where_priced(board: Board, constraints: list[Constraint]) -> Iterator[Node]:
    """That the inequalities' multipliers are positive, said of the dual's own multipliers."""
    signs = [
        replace(sign, expr=expand(board.duality.in_dual_terms(sign.expr)))
        for sign in board.duality.untidy.constraints
        if sign.origin in [constraint.multiplier for constraint in constraints]
    ]
    links = (written_condition(sign, board.notation)[0] for sign in signs if sign.expr)
    for chain in chained(links):
        yield chain_formula([replace(link, relation=link.relation[0]) for link in chain]).node


def kernel_form(board: Board) -> Iterator[Step]:
    duality, notation = board.duality, board.notation
    if duality.kernel_obstacle is not None:
        return
    dual = duality.dual_problem
    plain = [formula.node for formula in problem_formulas(dual)]
    lines = [replace(f, node=kernelised(f.node, notation)) for f in problem_formulas(dual)]
    if duality.model is not None:
        plain.append(duality.model)
        lines.append(Formula(kernelised(duality.model, notation), "predict"))
    pairs = [(tree, line.node) for tree, line in zip(plain, lines, strict=True)]
    reason = prose(
        "The data vectors only occur inside inner products. So a positive semidefinite kernel K "
        "can stand in for them, and the problem is solved in its feature space."
    )
    check = Check("a quadratic kernel gives what its explicit features give", _lifts(board, pairs))
    yield Step("kernel", reason, tuple(lines), check)


def _lifts(board: Board, pairs: list[tuple[Node, Node]]) -> bool:
    """With K(x, z) = ⟨x, z⟩², each kernel form is the plain form at the features x⊗x."""
    sides = [
        pair for plain, kernel in pairs for pair in zip(_sides(plain), _sides(kernel), strict=True)
    ]
    point = board.sampler.point([plain for plain, _ in sides])
    if point is None:
        return False
    lifted = replace(point, values=dict(point.values))
    for name, value in point.values.items():
        symbol = board.notation.symbols[name]
        if symbol.is_vector and not symbol.space:
            features = value[..., :, None] * value[..., None, :]
            lifted.values[name] = features.reshape(*value.shape[:-1], -1)
    point.kernel = lambda x, z: np.sum(x * z, axis=-1) ** 2
    return all(
        negligible(difference)
        for plain, kernel in sides
        for indices in [syntax.free_indices(plain)]
        for difference in np.ravel(
            lifted.evaluate(plain, indices) - point.evaluate(kernel, indices)
        )
    )


def _sides(node: Node) -> tuple[Node, ...]:
    return node.sides if isinstance(node, Relation) else (node,)
