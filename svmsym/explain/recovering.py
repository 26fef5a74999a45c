"""From a solution of the dual back to the primal's unknowns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from svmsym.algebra import guards
from svmsym.algebra.building import call, divide
from svmsym.algebra.collecting import in_order
from svmsym.algebra.concrete import Point
from svmsym.algebra.rewriting import expand, substitute, without
from svmsym.algebra.signs import is_nonzero
from svmsym.algebra.terms import Expr, ref
from svmsym.duality.constraint import Constraint, length
from svmsym.duality.dual import chained
from svmsym.duality.elimination import Elimination
from svmsym.duality.program import Definition
from svmsym.duality.slacks import limits_of, uses
from svmsym.duality.substituting import linear_in
from svmsym.explain import norms, quadratics
from svmsym.explain.board import Board, equation
from svmsym.explain.checks.constraints import of_condition, of_formulas
from svmsym.explain.checks.points import Setting, at_most, entries, moved, negligible
from svmsym.explain.steps import (
    Check,
    Formula,
    Prose,
    Step,
    chain_formula,
    complementarity,
    listed,
    prose,
)
from svmsym.language import syntax
from svmsym.language.functions import pieces_of
from svmsym.language.problem import Symbol
from svmsym.language.syntax import ZERO, Name, Node, relate

_IF_LOOSE = " If that leaves a choice, any value that meets all the KKT conditions is optimal."
WHY_TIGHT = {
    frozenset[bool](): "Any value of {} that meets all the KKT conditions is optimal.",
    frozenset({True}): "An equality holds at every feasible point, which gives equations for {}."
    + _IF_LOOSE,
    frozenset({False}): "By complementarity, a constraint with a positive multiplier is tight, "
    "which gives equations for {}." + _IF_LOOSE,
    frozenset({True, False}): "The equalities hold, and by complementarity an inequality with a "
    "positive multiplier is tight, which gives equations for {}." + _IF_LOOSE,
}
"""By whether the constraints that give the unknowns are equalities."""
WHY_ORTHOGONAL = (
    "By complementarity, a semidefinite matrix has its columns in the null space of its multiplier."
)


def recovery(board: Board) -> Iterator[Step]:
    duality = board.duality
    solved = {formula.symbol for formula in duality.formulas}
    limits = {m.unknown: limits_of(board.program, m) for m in duality.eliminated_by("linear")}
    slacks = {unknown: floors for unknown, floors in limits.items() if len(floors) > 1}
    slacks = {u: floors for u, floors in slacks.items() if u not in board.program.scales}
    wanted = [d.symbol for d in duality.primal.unknowns]
    # An unknown without a formula comes from its constraints, which may hold new unknowns.
    used = (c for unknown in wanted if unknown not in solved for c in uses(board.program, unknown))
    beside = {symbol for c in used for symbol in c.expr.symbols} - slacks.keys()
    wanted += [c.definition.symbol for c in duality.changes if c.definition.symbol in beside]
    eliminations = sorted(
        (m for m in duality.eliminations if m.unknown in wanted),
        key=lambda m: wanted.index(m.unknown),
    )
    if direct := [elimination for elimination in eliminations if elimination.unknown in solved]:
        yield _by_formula(board, direct)
    in_cones = [m for m in eliminations if m.norm and m.norm.norm.head and m.unknown not in solved]
    yield from (norms.recovered(board, elimination) for elimination in in_cones)
    in_range = [m for m in eliminations if m.rule == "range"]
    yield from (quadratics.recovered(board, m, _as_multiplier(board, m)) for m in in_range)
    linear = [m for m in eliminations if m.unknown not in solved and m not in in_cones + in_range]
    if others := [elimination for elimination in linear if elimination.unknown not in slacks]:
        yield _by_tight_constraints(board, others, slacks)
    for elimination in linear:
        if elimination.unknown in slacks:
            yield _as_least_value(board, elimination, slacks[elimination.unknown])


def _by_formula(board: Board, eliminations: list[Elimination]) -> Step:
    duality = board.duality
    values = [
        Definition(m.unknown, m.indices, duality.in_dual_terms(ref(m.unknown, m.indices)))
        for m in eliminations
    ]
    settings = [board.setting(value) for value in values]
    pairs = [(Name(s.symbol.name, s.indices), s.value) for s in settings]
    reason = prose(
        "Stationarity gives {}{}.",
        listed(name for name, _ in pairs),
        " from the multipliers" * any(v.value.has("multiplier") for v in values),
    )
    for elimination in duality.eliminations:
        if elimination.rule == "linear" and any(
            elimination.unknown in v.value.symbols for v in values
        ):
            role = _as_multiplier(board, elimination) or prose(
                "{} follows from the multipliers of the dual's constraints",
                board.entry(elimination.unknown),
            )
            reason = prose("{} Here {}.", reason, role)
        if elimination.norm and any(
            elimination.constraints[0].multiplier in v.value.symbols for v in values
        ):
            term, size = elimination.norm, board.entry(elimination.constraints[0].multiplier)
            norm = board.tidy(_in_stated_terms(board, length(term.parts)), term.indices)
            vectors = (board.notation.entry(entry.symbol) for entry in term.entries)
            reason = prose(
                "{} Here {} is the multiplier of the dual's constraint on a norm. That cone's "
                "multiplier has a vector part too, which is {} itself, even where the formula "
                "below would divide by 0.",
                reason,
                relate(size, "==", norm),
                listed(board.tidy(_in_stated_terms(board, vector)) for vector in vectors),
            )
    name = "these are the formulas above, in the dual's own multipliers"
    lines = tuple(replace(equation(setting), tag="recovered") for setting in settings)
    return Step("recover", reason, lines, Check(name, are_recovered(board, pairs)))


def _in_stated_terms(board: Board, expr: Expr) -> Expr:
    """With the arguments of norms in place of their names."""
    for d in (change.definition for change in board.duality.changes if change.rule == "norm"):
        expr = substitute(expr, d.symbol, d.indices, d.value)
    return expr


def _recovery(board: Board) -> list[Setting]:
    """The multipliers that tidying removed, from those of the smooth dual."""
    rewrites = reversed(board.duality.rewrites)
    return board.sampler.settings(
        d for rewrite in rewrites for d in rewrite.recovery if d.symbol in rewrite.before.unknowns
    )


def are_recovered(board: Board, pairs: Sequence[tuple[Node, Node]]) -> bool:
    """Whether the second of each pair is the first, in terms of the dual's solution."""
    duality = board.duality
    settings = [
        *board.sampler.settings(d for step in reversed(duality.formula_steps) for d in step.gone),
        *_recovery(board),
        *map(board.setting, reversed(duality.formulas)),
    ]
    # A linear unknown has a formula only by the equality that named a norm's argument.
    linear = {d.symbol for d in duality.formulas} & {
        m.unknown for m in duality.eliminated_by("linear")
    }
    named = board.sampler.settings(change.definition for change in duality.changes)
    for d in (d for d in duality.formulas if d.symbol in linear):
        if not board.sampler.agree(
            [(board.write(ref(d.symbol, d.indices)), board.write(d.value))], named
        ):
            return False
    gone = {setting.symbol.name for setting in settings}
    is_closed = all(gone.isdisjoint(syntax.names_in(formula)) for _, formula in pairs)
    return is_closed and board.sampler.agree(pairs, settings)


def _as_multiplier(board: Board, elimination: Elimination) -> Prose:
    """That a linear unknown is the multiplier of one constraint of the tidied dual, if it is."""
    value = elimination.definition.value
    for rewrite in board.duality.rewrites:
        for d in reversed(rewrite.recovery):
            value = substitute(value, d.symbol, d.indices, d.value)
    value = expand(value)
    dual = board.duality.shortest if board.duality.formula_steps else board.duality.dual
    own = [c for c in dual.constraints if c.multiplier in value.symbols]
    if len(value) != 1 or len(own) != 1 or value.has("multiplier") or next(value.opened()).bound:
        return ()
    line = board.condition(own[0])
    is_unscaled = len(value.symbols) == 1 and set(map(abs, value.terms.values())) == {1}
    is_unscaled &= board.sampler.same_constraints(
        of_formulas([line]), [of_condition(own[0], board.notation)]
    )
    return prose(
        "{} is the multiplier of the dual's condition {}{}",
        board.entry(elimination.unknown),
        line.node,
        "" if is_unscaled else ", up to a factor",
    )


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


def _as_least_value(board: Board, elimination: Elimination, floors: list[Expr]) -> Step:
    least = Definition(elimination.unknown, elimination.indices, call("max", *floors))
    (setting,) = board.sampler.settings([least])
    rooms = [r.written.residual for r in uses(board.program, elimination.unknown)]
    pieces = board.sampler.settings(replace(least, value=floor) for floor in floors)

    def is_least(point: Point) -> bool:
        """Each piece makes one constraint tight, each constraint has its piece, and all hold."""
        tight = [
            [all(map(negligible, entries(at, room))) for room in rooms]
            for at in (moved(point, [piece]) for piece in pieces)
        ]
        is_paired = all(map(any, tight)) and all(map(any, zip(*tight, strict=True)))
        return is_paired and all(at_most(v, 0) for room in rooms for v in entries(point, room))

    reason = prose(
        "{} takes the least value that its constraints allow.", board.entry(elimination.unknown)
    )
    check = Check(
        "this value meets each of them, one with equality",
        board.sampler.always(is_least, rooms, [setting]),
    )
    return Step("recover", reason, (replace(equation(setting), tag="recovered"),), check)


def _by_tight_constraints(
    board: Board, eliminations: list[Elimination], slacks: dict[Symbol, list[Expr]]
) -> Step:
    """Complementarity, at constraints where the multiplier is positive and the slacks are 0."""
    unknowns = [elimination.unknown for elimination in eliminations]
    lines, kinds, holds = [], set(), True
    traces: list[Formula] = []
    for constraint, own, bounds in _tight_cases(board, slacks):
        if constraint.expr.symbols.isdisjoint(unknowns):
            continue
        if constraint.is_semidefinite:
            multiplier = board.duality.in_dual_terms(ref(constraint.multiplier, constraint.indices))
            shown = board.tidy(multiplier, constraint.indices)
            holds &= are_recovered(board, [(board.entry(constraint.multiplier), shown)])
            traces += [complementarity(shown, constraint.written)] * bool(multiplier)
            continue
        where = constraint.written.where
        residual = without(guards.within(-constraint.expr, board.notation.guard_of(where)), *own)
        present = [unknown for unknown in unknowns if unknown in residual.symbols]
        solved = _solved(constraint, residual, present[0]) if len(present) == 1 else None
        settings = board.sampler.settings(
            Definition(s, board.notation.indices_of(s), Expr()) for s in own
        )
        link = constraint.written
        if solved is None:
            sides = (without(board.notation.read(side), *own) for side in (link.left, link.right))
            left, right = (board.notation.write_under(s, where, constraint.indices) for s in sides)
            tight = replace(link, left=left, right=right)
            line, claim = relate(tight.left, "==", tight.right), (link.residual, tight.residual)
        else:
            value = board.notation.write_under(solved.value, where, solved.indices)
            line = relate(
                Name(solved.symbol.name, board.notation.names(solved.indices)), "==", value
            )
            claim = _with(link.residual, present[0], value), ZERO
        signs = _signs(board, [constraint, *bounds])
        if not all(sign.expr for sign in signs.values()):  # A multiplier of 0 says nothing.
            continue
        holds &= board.sampler.agree([claim], settings) and _are_the_multipliers(board, signs)
        note = listed(_strictly(board, signs.values()))
        note = prose("wherever {}", note) if note else ()
        indices = () if note else tuple(i for i in link.indices if i in syntax.free_indices(line))
        lines.append(Formula(line, "", indices, note, where, tag="recovered"))
        kinds.add(constraint.is_equality)
    names = listed(map(board.entry, unknowns))
    sentences = [prose(WHY_ORTHOGONAL)] * bool(traces)
    sentences += [prose(WHY_TIGHT[frozenset(kinds)], names)] * (bool(kinds) or not traces)
    told = {symbol for formula in board.duality.formulas for symbol in formula.value.symbols}
    untold = (elimination for elimination in eliminations if elimination.unknown not in told)
    roles = [role for found in untold if (role := _as_multiplier(board, found))]
    sentences += [prose("Also, {}.", listed(roles))] * bool(roles)
    reason = prose(" ".join(["{}"] * len(sentences)), *sentences)
    return Step(
        "recover", reason, (*traces, *lines), Check("each line is its constraint, tight", holds)
    )


def _tight_cases(
    board: Board, slacks: dict[Symbol, list[Expr]]
) -> Iterator[tuple[Constraint, list[Symbol], list[Constraint]]]:
    """Each constraint, with the slacks in it that are 0 if some further constraints are tight."""
    program = board.program
    for slack, floors in slacks.items():
        if len(floors) == 2 and floors[0] and not expand(floors[0] + floors[1]):  # t ≥ a, t ≥ −a
            first, second = uses(program, slack)
            yield first, [slack], [second]
    zeroed = [slack for slack, floors in slacks.items() if not floors[0]]
    for constraint in program.constraints:
        own = [slack for slack in zeroed if slack in constraint.expr.symbols]
        bounds = ((s, c) for s in own for c in uses(program, s))
        yield constraint, own, [c for s, c in bounds if guards.unguarded(c.expr).symbols == {s}]


def _with(node: Node, symbol: Symbol, value: Node) -> Node:
    if isinstance(node, Name) and node.name == symbol.name:
        return value
    return syntax.map_children(node, lambda child: _with(child, symbol, value))


def _signs(board: Board, constraints: list[Constraint]) -> dict[Symbol, Constraint]:
    """The signs of the inequalities' multipliers, said of the dual's own multipliers."""
    multipliers = [constraint.multiplier for constraint in constraints]
    signs = (sign for sign in board.duality.untidy.constraints if sign.origin in multipliers)
    return {s.origin: replace(s, expr=_where_positive(board, s.expr)) for s in signs}


def _where_positive(board: Board, expr: Expr) -> Expr:
    """Of two multipliers that θ = p − q replaced, p is θ where it is positive, and q is −θ."""
    for rewrite in board.duality.rewrites:
        definitions = rewrite.substitutions
        if rewrite.rule == "merge" and definitions[0].symbol not in expr.symbols:
            first, second = definitions
            definitions = (replace(second, value=-first.value),)
        for d in definitions:
            expr = substitute(expr, d.symbol, d.indices, d.value)
    for d in _turned(board):
        expr = substitute(expr, d.symbol, d.indices, d.value)
    return expand(expr)


def _turned(board: Board) -> list[Definition]:
    return [d for step in board.duality.formula_steps if step.rule == "turn" for d in step.gone]


def _are_the_multipliers(board: Board, signs: dict[Symbol, Constraint]) -> bool:
    """Whether each expression is its multiplier, or the piece of it that varies."""
    everything = [*board.sampler.settings(_turned(board)), *_recovery(board)]

    def is_its_multiplier(multiplier: Symbol, expr: Expr) -> bool:
        link = next(r.written for r in board.program.constraints if r.multiplier == multiplier)
        pair = link.confined(board.entry(multiplier)), board.write(expr)
        back: list[Setting] = []
        needed = {multiplier.name}
        for setting in reversed(everything):
            if setting.symbol.name in needed:
                back.insert(0, setting)
                needed |= syntax.names_in(setting.value)
        choices = [[s._replace(value=piece) for piece in pieces_of(s.value)[1]] for s in back]
        ways = product(*choices) if expr.has("multiplier") else [tuple(back)]
        return pair[0] == pair[1] or any(board.sampler.agree([pair], way) for way in ways)

    return board.prints_truly(signs.values()) and all(
        is_its_multiplier(multiplier, sign.expr) for multiplier, sign in signs.items()
    )


def _strictly(board: Board, signs: Iterable[Constraint]) -> Iterator[Node]:
    links = map(board.link, signs)
    for chain in chained(links):
        yield chain_formula([replace(link, relation=link.relation[0]) for link in chain]).node
