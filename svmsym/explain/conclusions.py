"""What follows from the dual: the conditions for an optimum, and why there is no gap."""

from collections.abc import Iterator
from dataclasses import replace

from svmsym.algebra.building import content
from svmsym.algebra.rewriting import degree
from svmsym.algebra.signs import is_positive
from svmsym.algebra.terms import total
from svmsym.duality.program import has_unknown, is_unknown
from svmsym.explain import quadratics
from svmsym.explain.board import Board, complementarity_of
from svmsym.explain.checks.constraints import of_formulas, of_program
from svmsym.explain.checks.norms import NormTrees, has_these_subgradients
from svmsym.explain.checks.points import in_standard_form
from svmsym.explain.feasibility import feasibility, has_domain
from svmsym.explain.norms import subgradient_conditions
from svmsym.explain.setting_up import known_of
from svmsym.explain.steps import (
    Check,
    Formula,
    Prose,
    Reference,
    Step,
    chain_formula,
    complementarity,
    listed,
    prose,
)
from svmsym.language import cones, syntax
from svmsym.language.conditions import apart
from svmsym.language.syntax import ZERO, Node, relate


def kkt_conditions(board: Board) -> dict[str, list[Formula]]:
    constraints = board.program.constraints
    signed = [(board.entry(r.multiplier), r.written) for r in board.program.signed]
    return {
        "stationarity": [
            *(
                Formula(
                    relate(inside, "==", ZERO), indices=board.entry(unknown).indices, where=where
                )
                for unknown, gradient in board.gradients.items()
                for where, inside in [apart(gradient)]
            ),
            *(line for term in board.norms for line in subgradient_conditions(board, term)),
        ],
        "primal feasibility": [chain_formula([r.written]) for r in constraints],
        "dual feasibility": [
            Formula(relate(m, link.cone.relation, ZERO), indices=m.indices, where=link.where)
            for m, link in signed
        ],
        "complementarity": [
            replace(complementarity(m, link), tag=complementarity_of(r.multiplier))
            for (m, link), r in zip(signed, board.program.signed, strict=True)
        ],
    }


def kkt(board: Board) -> Iterator[Step]:
    program, conditions = board.program, kkt_conditions(board)
    lines = [
        replace(formula, label="" if place else label, tag=formula.tag or label)
        for label, formulas in conditions.items()
        for place, formula in enumerate(formulas)
    ]
    reason = prose(
        "The unknowns and the multipliers are optimal when all of these hold. Complementarity "
        "says that an inequality is tight, with its two sides equal, or else its multiplier is 0."
        if program.inequalities
        else "The unknowns and the multipliers are optimal when all of these hold."
        if program.signed
        else "The unknowns and the multipliers are optimal when these hold. With no inequality, "
        "there are no signs to keep and no complementarity."
        if program.constraints
        else "With no constraints, a point is optimal when the derivatives are zero."
    )
    if program.signed != program.inequalities:
        reason = prose(
            "{} For two semidefinite matrices, the trace of the product is 0 only if the product "
            "itself is.",
            reason,
        )
    if program.scales:
        reason = prose(
            "{} Where {} is 0, the perspective has no derivative. The constraints that its "
            "unknowns gave the dual then take the place of their lines of stationarity.",
            reason,
            listed(map(board.entry, program.scales)),
        )
    if board.norms:
        reason = prose(
            "{} A norm has no derivative at 0, so its stationarity takes two lines, which also "
            "hold there: the linear term is no steeper than the norm, and the two cancel.",
            reason,
        )
    name = "the lines are L's derivatives, its constraints, and their multipliers and products"
    yield Step("kkt", reason, tuple(lines), Check(name, _are_kkt(board, conditions)))


def _are_kkt(board: Board, conditions: dict[str, list[Formula]]) -> bool:
    """Whether the lines are what the normal form of the Lagrangian asks for, and no others."""
    program = board.program
    links = of_program(program)
    signed = [
        (board.entry(r.multiplier), link)
        for r, link in zip(program.constraints, links, strict=True)
        if not link.is_equality
    ]
    wanted = {
        "stationarity": [
            in_standard_form(gradient, cones.ZERO) for gradient in board.gradients.values()
        ],
        "primal feasibility": links,
        "dual feasibility": [
            in_standard_form(r.written.confined(syntax.negate(m)), link.cone, link.indices)
            for (m, link), r in zip(signed, program.signed, strict=True)
        ],
        "complementarity": [
            in_standard_form(syntax.summed(entry, syntax.multiply([m, link.residual])), cones.ZERO)
            for m, link in signed
            for entry in [link.indices[-2:] * link.is_semidefinite]
        ],
    }
    for trees in (NormTrees(board.sampler, term) for term in board.norms):
        wanted["stationarity"] += [
            in_standard_form(syntax.negate(trees.room)),
            in_standard_form(trees.value, cones.ZERO),
        ]
    function = program.written_lagrangian
    function = function if program.sign > 0 else syntax.negate(function)
    return (
        all(board.confirmed.values())
        and all(has_these_subgradients(board.sampler, function, term) for term in board.norms)
        and conditions.keys() == wanted.keys()
        and all(
            board.sampler.same_constraints(of_formulas(conditions[name]), own)
            for name, own in wanted.items()
        )
    )


def strong_duality(board: Board) -> Iterator[Step]:
    duality, program = board.duality, board.program
    functions = [program.objective, *(r.expr for r in program.constraints)]
    curved = total(s for f in functions for s in f.summands() if degree(s, is_unknown) > 1)
    typed: list[Node | Prose] = [
        relate(board.entry(symbol), ">" if symbol.kind == "positive" else ">=", ZERO)
        for symbol in sorted(curved.symbols)
        if symbol.role == "given" and symbol.kind in ("positive", "nonnegative")
        if not symbol.ends
    ]
    ranged = (d for d in duality.primal.givens if d.symbol.ends and d.symbol in curved.symbols)
    typed += [fact for declaration in ranged for fact in known_of(declaration)]
    typed += quadratics.typed(curved.symbols)
    shape = "convex" if program.sign > 0 else "concave"
    shape = shape if degree(program.objective, is_unknown) > 1 else "linear"
    is_affine = all(degree(r.expr, is_unknown) <= 1 for r in program.constraints)
    is_stated = not (duality.changes or duality.squaring)
    reason = prose(
        f"{'The' if is_stated else 'As reformulated, the'} objective is {shape}{{}}{{}}.",
        f" and the constraints are {'affine' if is_affine else 'convex'}"
        * bool(program.constraints),
        prose(", given that {}", listed(typed)) if typed else "",
    )
    point_exists = True
    if program.constraints:
        strict = ["nonlinear"] * (not is_affine)
        strict += ["semidefinite"] * (program.signed != program.inequalities)
        sentence, point_exists = feasibility(board, strictly=not is_affine)
        reason = prose(
            "{} So by Slater's condition the primal {} and the dual {} have the same optimum, "
            "provided that some point meets the constraints{}{}. {}",
            reason,
            Reference("stated"),
            Reference("dual"),
            f", the {' and '.join(strict)} ones strictly" * bool(strict),
            ", inside the domain of every function" * has_domain(duality.stated),
            sentence,
        )
    else:
        reason = prose("{} With no constraints there is nothing to relax, and so no gap.", reason)
    divisors = {
        next(d.opened()).split(has_unknown)[1].closed() if len(d) == 1 else d
        for d in (elimination.divisor for elimination in duality.eliminations)
    }
    for shared in sorted(divisor for divisor in divisors if not is_positive(divisor)):
        shown = relate(board.write(shared * (1 / content(shared))), ">", ZERO)
        reason = prose("{} The formulas above assume {}; at 0 they hold as limits.", reason, shown)
    positive = [board.entry(unknown) for unknown in (*program.floored, *program.scales)]
    function = board.write(program.lagrangian)
    holds = point_exists and board.sampler.curves_upward(function, program.unknowns, positive)
    yield Step(
        "strong duality", reason, (), Check("along a random line, L curves the right way", holds)
    )
