"""From the Lagrangian to the dual: stationarity, substitution and tidying."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any

from svmsym.algebra.collecting import factored, tidy
from svmsym.algebra.rewriting import derivative, expand, gather
from svmsym.algebra.signs import is_nonnegative
from svmsym.algebra.terms import Expr, ref, total
from svmsym.duality.dual import Dual, written_objective
from svmsym.duality.elimination import Elimination
from svmsym.duality.program import Definition, has_unknown
from svmsym.duality.tidying import Rewrite
from svmsym.errors import UnsupportedError
from svmsym.explain import norms, perspectives
from svmsym.explain.board import Board, equation, stationarity_of
from svmsym.explain.checks.elimination import has_right_conditions, is_what_remains
from svmsym.explain.checks.points import at_most, entries, in_standard_form
from svmsym.explain.checks.quadratics import is_value_at_copy
from svmsym.explain.checks.tidying import keeps_the_optimum
from svmsym.explain.quadratics import how_solved
from svmsym.explain.shortening import shortened
from svmsym.explain.steps import (
    Check,
    Formula,
    Prose,
    Reference,
    Step,
    displayed,
    function_of,
    listed,
    problem_formulas,
    prose,
)
from svmsym.language import syntax
from svmsym.language.checker import parse_problem
from svmsym.language.conditions import apart
from svmsym.language.problem import Problem, Symbol
from svmsym.language.source import ProblemError
from svmsym.language.syntax import ZERO, Name, Node, Position, Relation, relate
from svmsym.language.writer import write_problem

WHY_STATIONARY = {
    "linear": "{} is linear in {}, so it has no minimum unless the coefficient is zero. That "
    "becomes a constraint of the dual.",
    "quadratic": "{} is quadratic in {}, and has its minimum where the derivative is zero.",
    "conjugate": "{} is a convex function of {} plus a linear term, and has its minimum where the "
    "two slopes cancel.",
    "logdet": "{} has {} in a log-determinant, whose gradient is the inverse, and in a linear "
    "term. It has its minimum where the two cancel, and has none unless the linear term's "
    "matrix is positive definite.",
}


def _is_as_first_found(board: Board, elimination: Elimination) -> bool:
    """Whether earlier eliminations left this unknown's derivative as it is in the Lagrangian."""
    if elimination.rule == "norm":
        return elimination.norm is None or elimination.norm.room in [
            term.room for term in board.norms
        ]
    first = derivative(board.program.lagrangian, elimination.unknown, elimination.indices)
    return expand(first) == expand(elimination.gradient)


def _in_shown_order(board: Board) -> list[Elimination]:
    """That of the unknowns, unless one step builds on another."""
    eliminations = board.duality.eliminations
    scales = board.program.scales
    if all(m.unknown in scales or _is_as_first_found(board, m) for m in eliminations):
        order = [*(u for u in board.program.unknowns if u not in scales), *scales]
        return sorted(eliminations, key=lambda elimination: order.index(elimination.unknown))
    return eliminations


def stationarity(board: Board) -> Iterator[Step]:
    for elimination in _in_shown_order(board):
        if elimination.norm is not None:
            yield norms.minimised(board, elimination, elimination.norm)
        elif elimination.rule == "linear" and elimination.unknown in board.program.scales:
            yield perspectives.linear_in_scale(board, elimination)
        elif elimination.rule != "norm":
            yield _stationary(board, elimination)


def _stationary(board: Board, elimination: Elimination) -> Step:
    sampler, unknown = board.sampler, elimination.unknown
    is_tied = elimination.rule in ("matrix", "range")
    template = WHY_STATIONARY["quadratic" if is_tied else elimination.rule]
    if board.program.sign < 0:
        template = template.replace("convex", "concave").replace("minimum", "maximum")
    reason = prose(template, board.lagrangian, board.entry(unknown))
    if is_tied:
        reason = prose("{} {}", reason, how_solved(board, elimination))
    gradient = board.write(elimination.gradient, elimination.indices)
    holds = (
        board.confirmed[unknown]
        and sampler.differentiates(board.write(elimination.before), unknown, gradient)
        and has_right_conditions(sampler, board.duality, elimination)
        and board.prints_truly(elimination.constraints)
    )
    reason = perspectives.with_scales(board, elimination, reason)
    if not _is_as_first_found(board, elimination) and not board.scales(elimination):
        reason = prose("Under the conditions above, {}", reason)
    conditions = [board.condition(condition) for condition in elimination.constraints]
    name = "a difference quotient gives the same derivative"
    if elimination.rule in ("linear", "range"):
        result = conditions.pop()
    else:
        minimiser = board.minimiser(elimination)
        result = equation(minimiser)
        holds &= sampler.agree([(gradient, ZERO)], [minimiser], board.domain(elimination))
        name += ", which the formula makes zero"
    if unknown in board.program.floored:
        entry = board.entry(unknown)
        holds &= elimination.rule != "conjugate" or sampler.always(
            lambda point: all(at_most(0, value) for value in entries(point, entry)),
            [entry],
            [board.minimiser(elimination)],
            board.domain(elimination),
        )
        sign = relate(entry, ">=", ZERO)
        reason = prose(
            "{} The function is only taken where {}, as the constraints ensure.", reason, sign
        )
    if conditions:
        reason = prose("{} The slopes can only cancel within the bounds shown.", reason)
    reason = perspectives.with_exponents(board, elimination, reason)
    shown = board.gradients[unknown]
    if unknown in board.program.scales:
        shown = board.write(elimination.gradient * board.program.sign, elimination.indices)
    where, inside = apart(shown)
    shown = inside if where == result.where else shown
    vanishing = Relation((board.partial(unknown), shown, ZERO), ("==", "=="))
    line = Formula(
        relate(vanishing, "=>", result.node),
        indices=board.entry(unknown).indices,
        where=result.where,
        tag=stationarity_of(unknown),
    )
    return Step(elimination.rule, reason, (line, *conditions), Check(name, holds))


def substitution(board: Board) -> Iterator[Step]:
    program, sampler = board.program, board.sampler
    linear = {elimination.unknown for elimination in board.duality.eliminated_by("linear")}

    best = "minimum" if program.sign > 0 else "maximum"

    def shown(*parts: Expr) -> Node:
        return syntax.add(board.write(_arranged(part * program.sign, linear)) for part in parts)

    previous = shown(program.lagrangian)
    lines = [Formula(relate(board.lagrangian, "==", previous))]
    holds = sampler.agree([(program.written_lagrangian, previous)])
    for elimination in (m for m in board.duality.eliminations if m.rule != "norm" or m.norm):
        entry = board.entry(elimination.unknown)
        conditions = [board.condition(c).node for c in elimination.constraints]
        if elimination.after.has("unknown"):
            after = shown(elimination.after)
        else:
            after = written_objective(elimination.after, program.sign, board.notation)
        if elimination.rule == "linear":
            # What drops out is a multiple of the coefficient, which the condition makes zero.
            factor = board.write(
                (ref(elimination.unknown, elimination.indices) - elimination.value) * program.sign
            )
            head = "dot" if elimination.unknown.is_vector else "*"
            multiple = syntax.apply(
                head, factor, board.write(elimination.gradient, elimination.indices)
            )
            dropped = syntax.summed(entry.indices, multiple)
            holds &= sampler.agree([(previous, syntax.add([after, dropped]))])
            is_scale = elimination.unknown in program.scales
            results = [(after, prose(f"at the {best}, " * is_scale + "by {}", conditions[0]))]
        elif elimination.rule == "range":
            holds &= is_value_at_copy(sampler, elimination, previous, after, program.sign)
            at_copy = relate(entry, "==", board.entry(elimination.copy))
            results = [(after, prose("at {}, by {}", at_copy, conditions[0]))]
        elif elimination.norm is not None:
            # The least value of what drops out is 0, which it takes where the norm is 0.
            zeros = (
                Definition(e.symbol, board.notation.indices_of(e.symbol), Expr())
                for e in elimination.norm.entries
            )
            holds &= sampler.agree([(previous, after)], sampler.settings(zeros))
            results = [(after, prose(f"at the {best}, by {{}}", conditions[0]))]
        else:
            results = [(after, prose("putting in {}", entry))]
            if any(elimination.substituted) and not elimination.value.has("unknown"):
                first = shown(*elimination.substituted, elimination.before - elimination.terms)
                results = [(first, results[0][1]), (after, prose("collecting"))]
            pairs = [(previous, node) for node, _ in results]
            holds &= sampler.agree(pairs, [board.minimiser(elimination)], board.domain(elimination))
        lines += [Formula(Relation((node,), ("==",)), note=note) for node, note in results]
        previous = after
    reason = prose(
        "Collect the terms of {} by unknown, and put in what stationarity gave{}.",
        Reference("lagrangian"),
        "" if program.constraints else ". What remains is the optimum",
    )
    is_left = is_what_remains(sampler, board.duality)
    check = Check("each line equals the one before under its condition", holds and is_left)
    yield Step("substitute", reason, tuple(lines), check)
    if program.constraints:
        yield _dual_function(board, previous)


def _dual_function(board: Board, value: Node) -> Step:
    reason = prose("No unknown of the primal is left, so this is the dual function.")
    imposed = [m for m in _in_shown_order(board) if m.constraints]
    if any(m.rule != "linear" or m.unknown in board.program.scales for m in imposed):
        reason = prose("{} The formula is valid under the constraints found above.", reason)
    elif imposed:
        text = "{} The formula is valid under {}. For other multipliers, the function is {}∞."
        sign = "−" if board.program.sign > 0 else "+"
        reason = prose(text, reason, listed(stationarity_of(m.unknown) for m in imposed), sign)
    name = function_of(board.dual_function, board.multipliers)
    line = Formula(relate(name, "==", value), tag="dual function")
    unknowns = {unknown.name for unknown in board.program.unknowns}
    check = Check("it holds no unknown of the primal", unknowns.isdisjoint(syntax.names_in(value)))
    return Step("dual function", reason, (line,), check)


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


def dual(board: Board) -> Iterator[Step]:
    duality = board.duality
    previous = duality.untidy
    for rewrite in duality.rewrites:
        yield _rewritten(board, rewrite, previous)
        previous = rewrite.after
    reason = _best_bound(board, duality.shortest)
    # A step that only drops something needs no sight of the whole problem.
    if any(step.gone for step in duality.shortenings):
        yield _printed(
            board, "smooth dual", _best_bound(board, duality.dual), duality.smooth_problem
        )
        unknowns = listed(Name(symbol.name) for symbol in duality.shortest.unknowns)
        over = prose(", over {}", unknowns) if unknowns else ""
        reason = prose("That leaves the dual in its shortest form{}.", over)
    elif duality.squaring is not None:
        text = "{} Taking the root again makes it a bound on the objective of {}."
        reason = prose(text, reason, Reference("stated"))
    for step in duality.shortenings:
        yield shortened(board, step, previous)
        previous = step.after
    yield _printed(board, "dual", reason, duality.dual_problem)


def _best_bound(board: Board, found: Dual) -> Prose:
    if not found.unknowns:
        return prose("No multiplier is left to choose, so this is the optimum itself.")
    bound, best = ("a lower", "greatest") if board.program.sign > 0 else ("an upper", "least")
    return prose(
        f"At any feasible multipliers, {{}} is {bound} bound on the optimum of {{}}. The "
        f"dual problem is to find the {best} such bound, over {{}}.",
        Reference("dual function") if board.program.constraints else "the dual function",
        board.primal,
        listed(Name(symbol.name) for symbol in found.unknowns),
    )


def _printed(board: Board, rule: str, reason: Prose, problem: Problem) -> Step:
    try:
        reread = parse_problem(write_problem(problem))
    except ProblemError as error:
        raise UnsupportedError(f"the dual is past a limit of the language: {error.cause}") from None
    holds = _is_the_dual(board, reread, is_last=rule == "dual")
    check = Check("read back from its printed form, it is the same problem", holds)
    unknowns = (declaration.symbol for declaration in problem.unknowns)
    return Step(rule, reason, displayed(problem_formulas(problem), "dual", unknowns), check)


def _is_the_dual(board: Board, problem: Problem, is_last: bool) -> bool:
    duality = board.duality
    dual = duality.shortest if is_last else duality.dual
    sign = duality.stated.sign if is_last else board.program.sign
    objective = board.write(dual.objective * sign)
    links = list(map(board.link, dual.constraints))
    if is_last and duality.squaring is not None and not duality.shortenings:
        function = board.write(dual.objective)
        objective = duality.squaring.undone(function)
        links.append(in_standard_form(syntax.negate(function)))
    # Reading matrices makes up indices, whose names may be in use for other sets.
    names = {index: f"{index}·" for index in problem.indices}
    sampler = copy(board.sampler)
    sampler.notation = board.notation.copy()
    sampler.notation.index_sets |= {names[index]: own for index, own in problem.indices.items()}
    problem = _with_indices(problem, names)
    unknowns = [(d.symbol.name, d.symbol.axes, d.symbol.structure) for d in problem.unknowns]
    return (
        problem.sign == -sign
        and sorted(unknowns) == sorted((s.name, s.axes, s.structure) for s in dual.unknowns)
        and all(d.symbol.kind in ("real", "vector") for d in problem.unknowns)
        and board.prints_truly(dual.constraints)
        and sampler.agree([(problem.objective, objective)])
        and sampler.same_constraints(problem.constraints, links)
    )


def _with_indices(problem: Problem, names: dict[str, str]) -> Problem:
    """Its objective and its constraints, under new names for all their indices."""

    def renamed(node: Any) -> Any:
        if isinstance(node, Position):
            return Position(names[node.index])
        if hasattr(node, "indices"):
            node = replace(node, indices=tuple(map(names.__getitem__, node.indices)))
        return syntax.map_children(node, renamed)

    links = (
        replace(renamed(c), left=renamed(c.left), right=renamed(c.right), where=renamed(c.where))
        for c in problem.constraints
    )
    return replace(problem, objective=renamed(problem.objective), constraints=tuple(links))


def _rewritten(board: Board, rewrite: Rewrite, previous: Dual) -> Step:
    before, after = rewrite.before, rewrite.after
    old = {condition.multiplier: condition for condition in before.constraints}
    new = {condition.multiplier: condition for condition in after.constraints}
    gone = [c for key, c in old.items() if key not in new]
    changed = [c for key, c in new.items() if key not in old or old[key].expr != c.expr]
    shown = [c for c in changed if c.is_semidefinite or not is_nonnegative(expand(c.expr))]
    lines = list(map(board.condition, shown))
    entry: Node = ZERO
    keeps_sign = False
    if rewrite.shown is not None:
        entry = board.entry(rewrite.shown.symbol)
        lines.insert(0, equation(board.setting(rewrite.shown)))
        keeps_sign = any(c.origin == rewrite.shown.symbol for c in shown)
    # The signs of multipliers that stay are only stated afresh.
    cited = listed(board.condition(c).node for c in gone if c.origin not in after.unknowns)
    is_bare = not any(c.expr.has("multiplier") for c in gone)
    reasons: dict[str, Prose] = {
        "eliminate": prose(
            "The condition {} gives {}, so that multiplier can be eliminated.{}",
            cited,
            entry,
            " Its sign becomes a constraint on the others." * keeps_sign,
        ),
        "recentre": prose(
            "The two multipliers entered the Lagrangian as {}. Call that {}, and write the one "
            "that is left in terms of it.",
            board.tidy(rewrite.combination or Expr()),
            entry,
        ),
        "merge": prose(
            "Except in their own bounds, two multipliers only occur as a difference; call it {}.",
            entry,
        ),
        "zero": prose("Raising {} never improves the bound, so it can be taken as 0.", entry),
        "settle": prose(
            "No constraint contains {}, and the objective is a parabola in it. So it takes the "
            "value at which the derivative is zero.",
            entry,
        ),
        "implied": prose(
            "The condition {} {}, and can go.",
            cited,
            "always holds" if is_bare else "follows from the others",
        ),
        "confine": prose(
            "At the other indices {} has no multiplier in it and always holds, so it is only "
            "needed at these.",
            cited,
        ),
        "separate": prose(
            "Lowering both multipliers of {} together never worsens the bound. So one of the two "
            "can be taken as 0, and the limit can apply to each alone.",
            cited,
        ),
    }
    holds = (
        before == previous
        and keeps_the_optimum(board.sampler, rewrite)
        and board.prints_truly(shown)
    )
    check = Check("each feasible point, before or after, leads to one that is no worse", holds)
    return Step(rewrite.rule, reasons[rewrite.rule], tuple(lines), check)
