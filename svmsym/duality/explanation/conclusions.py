"""What follows from the dual: the conditions for an optimum, and why there is no gap."""

from collections.abc import Iterator
from dataclasses import replace

from svmsym.algebra.building import content
from svmsym.algebra.rewriting import degree, expand, gather
from svmsym.algebra.signs import is_nonnegative, is_nonzero, is_positive
from svmsym.algebra.terms import Expr, total
from svmsym.duality.constraint import Constraint
from svmsym.duality.explanation.board import Board
from svmsym.duality.program import has_unknown, is_unknown
from svmsym.duality.steps import (
    Check,
    Formula,
    Prose,
    Step,
    chain_formula,
    listed,
    prose,
)
from svmsym.duality.tidying import linear_in
from svmsym.language import syntax
from svmsym.language.problem import Symbol
from svmsym.language.syntax import ZERO, relate


def kkt_conditions(board: Board) -> dict[str, list[Formula]]:
    constraints = board.program.constraints
    inequalities = board.program.inequalities
    signs = [board.entry(r.multiplier) for r in inequalities]
    products = [
        syntax.apply("*", m, r.written.room) for m, r in zip(signs, inequalities, strict=True)
    ]
    return {
        "stationarity": [
            Formula(relate(gradient, "==", ZERO), indices=board.entry(unknown).indices)
            for unknown, gradient in board.gradients.items()
        ],
        "primal feasibility": [chain_formula([r.written]) for r in constraints],
        "dual feasibility": [Formula(relate(m, ">=", ZERO), indices=m.indices) for m in signs],
        "complementarity": [
            Formula(relate(product, "==", ZERO), indices=m.indices)
            for m, product in zip(signs, products, strict=True)
        ],
    }


def kkt(board: Board) -> Iterator[Step]:
    program = board.program
    lines = [
        replace(formula, label="" if place else label)
        for label, formulas in kkt_conditions(board).items()
        for place, formula in enumerate(formulas)
    ]
    products = []
    for constraint in program.constraints:
        multiplier = board.entry(constraint.multiplier)
        head = "dot" if constraint.multiplier.is_vector else "*"
        product = syntax.apply(head, multiplier, constraint.written.room)
        products.append(syntax.summed(multiplier.indices, product))
    gap = board.write(program.objective - program.lagrangian)
    holds = all(board.confirmed.values()) and board.sampler.agree([(syntax.add(products), gap)])
    reason = prose(
        "A point and its multipliers are optimal when all of these hold. The last says that a "
        "constraint with room to spare has no price."
        if program.inequalities
        else "A point and its multipliers are optimal when these hold. With no inequality, the "
        "other two conditions ask nothing."
    )
    check = Check("the products add up to the gap between the objective and L", holds)
    yield Step("kkt", reason, tuple(lines), check)


def strong_duality(board: Board) -> Iterator[Step]:
    program = board.program
    functions = [program.objective, *(r.expr for r in program.constraints)]
    curved = total(s for f in functions for s in f.summands() if degree(s, is_unknown) > 1)
    typed = [
        relate(board.entry(symbol), ">" if symbol.kind == "positive" else ">=", ZERO)
        for symbol in sorted(curved.symbols)
        if symbol.role == "given" and symbol.kind in ("positive", "nonnegative")
    ]
    shape = "convex" if program.sign > 0 else "concave"
    shape = shape if degree(program.objective, is_unknown) > 1 else "linear"
    is_affine = all(degree(r.expr, is_unknown) <= 1 for r in program.constraints)
    has_domains = _has_domain(curved)
    meets = "the constraints" if is_affine else "the curved constraints with room to spare"
    reason = prose(
        f"The objective is {shape} and the constraints are {'affine' if is_affine else 'convex'}"
        "{}. So by Slater's condition the two optima are equal, provided that some point meets "
        f"{meets}{', inside the domain of every function' * has_domains}. {{}}",
        prose(", given that {}", listed(typed)) if typed else "",
        _feasibility(board, has_domains),
    )
    divisors = {m.divisor for m in board.duality.moves if not is_positive(m.divisor)}
    for divisor in sorted(divisors):
        shared = (
            next(divisor.opened()).split(has_unknown)[1].closed() if len(divisor) == 1 else divisor
        )
        shown = relate(board.write(shared * (1 / content(shared))), ">", ZERO)
        reason = prose("{} The formulas above take {}; at 0 they hold as limits.", reason, shown)
    positive = [board.entry(unknown) for unknown in program.floored]
    function = board.write(program.lagrangian)
    holds = board.sampler.curves_upward(function, program.unknowns, positive)
    yield Step("strong duality", reason, (), Check("sympy finds L curving the right way", holds))


def _has_domain(expr: Expr) -> bool:
    """Whether a logarithm, a root or a division can rule out values of the unknowns."""
    for factor, power in expr.powers():
        argument = factor.args[0] if factor.head in ("log", "group") else factor.expr()
        needs_sign = factor.head == "log" or power < 0 or power.denominator > 1
        if needs_sign and has_unknown(factor) and not is_positive(argument):
            return True
    return any(_has_domain(arg) for factor in expr.factors() for arg in factor.args)


def _feasibility(board: Board, has_domains: bool) -> Prose:
    """Whether the data can make the problem infeasible."""
    constraints = board.program.constraints
    uncertain = prose("That depends on the data, and the solver reports it when none does.")
    slacks: dict[Symbol, None] = {}
    for constraint in constraints:
        slack = next(
            (u for u in reversed(board.program.unknowns) if _relaxes(board, u, constraint)), None
        )
        if slack is None or has_domains:
            return uncertain
        slacks[slack] = None
    if not slacks:
        return uncertain if has_domains else prose("With no constraints, every point does.")
    return prose("One always does, by the choice of {}.", listed(map(board.entry, slacks)))


def _slopes(constraint: Constraint, unknown: Symbol) -> list[Expr]:
    """The coefficients of an unknown in a constraint; an unknown sign where it is not affine."""
    parts = gather(expand(constraint.expr), lambda factor: unknown in factor.symbols)
    return [
        cofactor
        if [f.head for f in key.factors()] == ["ref"] and degree(key, is_unknown) == 1
        else key
        for _, key, cofactor in parts
        if unknown in key.symbols
    ]


def _relaxes(board: Board, unknown: Symbol, constraint: Constraint) -> bool:
    """Whether the unknown can satisfy this constraint without harming any other."""
    others = [r for r in board.program.constraints if r is not constraint]
    if constraint.is_equality:
        scale = linear_in(expand(constraint.expr), unknown, constraint.indices)
        is_alone = all(unknown not in other.expr.symbols for other in others)
        return is_alone and scale is not None and is_nonzero(scale.value)
    own = _slopes(constraint, unknown)
    elsewhere = [(r, slope) for r in others for slope in _slopes(r, unknown)]
    return (
        bool(own)
        and not unknown.is_vector
        and any(
            all(is_positive(slope * side) for slope in own)
            and all(
                is_nonnegative(slope * side * s) for r, slope in elsewhere for s in r.cone.sides
            )
            for side in (-1, 1)
        )
    )
