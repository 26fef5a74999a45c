"""From the Lagrangian to the dual: stationarity, substitution and tidying."""

from collections.abc import Iterator

from svmsym.algebra.collecting import factored, tidy
from svmsym.algebra.rewriting import derivative, expand, gather
from svmsym.algebra.signs import is_nonnegative
from svmsym.algebra.terms import Expr, ref, total
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import written_condition, written_objective
from svmsym.duality.elimination import Move
from svmsym.duality.explanation.board import Board, equation
from svmsym.duality.program import has_unknown
from svmsym.duality.steps import (
    Check,
    Formula,
    Prose,
    Step,
    chain_formula,
    listed,
    problem_formulas,
    prose,
)
from svmsym.duality.tidying import Rewrite
from svmsym.errors import UnsupportedError
from svmsym.language import syntax
from svmsym.language.checker import parse_problem
from svmsym.language.problem import Symbol
from svmsym.language.source import ProblemError
from svmsym.language.syntax import ZERO, Name, Node, Relation, relate
from svmsym.language.writer import write_problem

WHY_STATIONARY = {
    "linear": "{} is linear in {}, so it is unbounded unless the coefficient is zero. That "
    "becomes a constraint of the dual.",
    "quadratic": "{} is quadratic in {}, and at its best where the derivative is zero.",
    "conjugate": "{} is a convex function of {} plus a linear term, and at its best where the two "
    "slopes cancel.",
}


def _condition(board: Board, condition: Constraint) -> Formula:
    return chain_formula([written_condition(condition, board.notation)[0]])


def _is_as_first_found(board: Board, move: Move) -> bool:
    """Whether the earlier moves left this unknown's derivative as it is in the Lagrangian."""
    first = derivative(board.program.lagrangian, move.unknown, move.indices)
    return expand(first) == expand(move.gradient)


def stationarity(board: Board) -> Iterator[Step]:
    moves = board.duality.moves
    if all(_is_as_first_found(board, move) for move in moves):
        moves = sorted(moves, key=lambda move: board.program.unknowns.index(move.unknown))
    for move in moves:
        yield _stationary(board, move)


def _stationary(board: Board, move: Move) -> Step:
    sampler, unknown = board.sampler, move.unknown
    template = WHY_STATIONARY[move.rule]
    if board.program.sign < 0:
        template = template.replace("convex", "concave")
    reason = prose(template, board.lagrangian, board.entry(unknown))
    gradient = board.write(move.gradient, move.indices)
    holds = board.confirmed[unknown]
    if not _is_as_first_found(board, move):
        reason = prose("With the conditions above in use, {}", reason)
        holds &= sampler.differentiates(board.write(move.before), unknown, gradient)
    conditions = [_condition(board, condition) for condition in move.constraints]
    name = "sympy finds the same derivative"
    if move.rule == "linear":
        result = conditions.pop()
    else:
        minimiser = board.minimiser(move)
        result = equation(minimiser)
        holds &= sampler.agree([(gradient, ZERO)], [minimiser], board.domain(move))
        name += ", and the formula makes it zero"
    if unknown in board.program.floored:
        sign = relate(board.entry(unknown), ">=", ZERO)
        reason = prose(
            "{} The function is only taken where {}, as the constraints ensure.", reason, sign
        )
    if conditions:
        reason = prose("{} It only has such a slope within the bounds shown.", reason)
    vanishing = Relation((board.partial(unknown), board.gradients[unknown], ZERO), ("==", "=="))
    line = Formula(relate(vanishing, "=>", result.node), indices=board.entry(unknown).indices)
    return Step(move.rule, reason, (line, *conditions), Check(name, holds))


def substitution(board: Board) -> Iterator[Step]:
    program, sampler = board.program, board.sampler
    linear = {move.unknown for move in board.duality.moves if move.rule == "linear"}

    def shown(*parts: Expr) -> Node:
        return syntax.add(board.write(_arranged(part * program.sign, linear)) for part in parts)

    previous = shown(program.lagrangian)
    lines = [Formula(relate(board.lagrangian, "==", previous))]
    holds = sampler.agree([(program.written_lagrangian, previous)])
    for move in board.duality.moves:
        entry = board.entry(move.unknown)
        after = shown(move.after) if move.after.has("unknown") else _dual_function(board, move)
        if move.rule == "linear":
            # What drops out is a multiple of the coefficient, which the condition makes zero.
            factor = board.write((ref(move.unknown, move.indices) - move.value) * program.sign)
            head = "dot" if move.unknown.is_vector else "*"
            multiple = syntax.apply(head, factor, board.write(move.gradient, move.indices))
            dropped = syntax.summed(entry.indices, multiple)
            holds &= sampler.agree([(previous, syntax.add([after, dropped]))])
            results = [(after, prose("by {}", _condition(board, move.constraints[0]).node))]
        else:
            results = [(after, prose("putting in {}", entry))]
            if any(move.substituted) and not move.value.has("unknown"):
                first = shown(*move.substituted, move.before - move.terms)
                results = [(first, results[0][1]), (after, prose("collecting"))]
            pairs = [(previous, node) for node, _ in results]
            holds &= sampler.agree(pairs, [board.minimiser(move)], board.domain(move))
        lines += [Formula(Relation((node,), ("==",)), note=note) for node, note in results]
        previous = after
    reason = prose(
        "Collect {} by unknown and put the conditions back in. What remains holds only "
        "multipliers: it is the dual function.",
        board.lagrangian,
    )
    check = Check("each line equals the one before under its condition", holds)
    yield Step("substitute", reason, tuple(lines), check)


def _arranged(expr: Expr, linear: set[Symbol]) -> Expr:
    """Each linear unknown with its whole coefficient, then the terms that have no unknown."""
    parts = expr.summands()
    others = total(
        part for part in parts if part.has("unknown") and linear.isdisjoint(part.symbols)
    )
    with_linear = total(part for part in parts if not linear.isdisjoint(part.symbols))
    rest = expr - others - with_linear
    coefficients = total(
        (key * factored(tidy(cofactor))).summed(bound)
        for bound, key, cofactor in gather(with_linear, has_unknown)
    )
    return others + coefficients + tidy(rest)


def _dual_function(board: Board, move: Move) -> Node:
    return written_objective(move.after, board.program.sign, board.notation)


def dual(board: Board) -> Iterator[Step]:
    duality, sampler = board.duality, board.sampler
    for rewrite in duality.rewrites:
        yield _rewritten(board, rewrite)
    problem = duality.dual_problem
    try:
        reread = parse_problem(write_problem(problem))
    except ProblemError as error:
        raise UnsupportedError(f"the dual is past a limit of the language: {error.cause}") from None
    internal = board.write(duality.dual.objective * board.program.sign)
    if duality.squaring is not None:
        internal = duality.squaring.undone(internal)
    shown = (written_condition(c, board.notation) for c in duality.dual.constraints)
    pairs = [(reread.objective, internal), *((link.residual, meaning) for link, meaning in shown)]
    unknowns = listed(Name(symbol.name) for symbol in duality.dual.unknowns)
    reason = (
        prose("The best of these bounds, over {}, is the dual problem.", unknowns)
        if unknowns
        else prose("No multiplier is left to choose, so this is the optimum itself.")
    )
    check = Check("read back from its printed form, it is the same problem", sampler.agree(pairs))
    yield Step("dual", reason, problem_formulas(problem), check)


def _rewritten(board: Board, rewrite: Rewrite) -> Step:
    before, after = rewrite.before, rewrite.after
    old = {condition.multiplier: condition for condition in before.constraints}
    new = {condition.multiplier: condition for condition in after.constraints}
    gone = [_condition(board, c).node for price, c in old.items() if price not in new]
    changed = [c for price, c in new.items() if price not in old or old[price].expr != c.expr]
    lines = [_condition(board, c) for c in changed if not is_nonnegative(expand(c.expr))]
    entry: Node = ZERO
    has_sign = rewrite.shown is not None and rewrite.shown.symbol.kind == "nonnegative"
    if rewrite.shown is not None:
        entry = board.entry(rewrite.shown.symbol)
        lines.insert(0, equation(board.setting(rewrite.shown)))
    reasons: dict[str, Prose] = {
        "eliminate": prose(
            "The condition {} fixes {}, so that multiplier can go.{}",
            listed(gone),
            entry,
            " Its sign remains, as a bound on the others." * has_sign,
        ),
        "recentre": prose("Two multipliers only act through one combination; call it {}.", entry),
        "merge": prose("Two multipliers only act through their difference; call it {}.", entry),
        "zero": prose("Raising {} can only worsen the bound, so its best value is 0.", entry),
        "implied": prose("The condition {} follows from the others, and can go.", listed(gone)),
        "separate": prose(
            "Lowering both multipliers of {} together never worsens the bound. So one of the two "
            "is 0, and the limit can apply to each alone.",
            listed(gone[:1]),
        ),
    }
    pair = board.write(before.lagrangian), board.write(after.lagrangian)
    holds = board.sampler.agree([pair], board.sampler.settings(rewrite.way_back))
    check = Check("objective and constraints keep their values", holds)
    return Step(rewrite.rule, reasons[rewrite.rule], tuple(lines), check)
