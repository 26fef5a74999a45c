"""From the problem as it was written to its Lagrangian."""

from collections.abc import Iterator
from dataclasses import replace

from svmsym.algebra.building import call
from svmsym.duality.additions import Change
from svmsym.duality.constraint import Constraint
from svmsym.duality.program import Program
from svmsym.explain.board import Board, is_reformulated
from svmsym.explain.checks.constraints import is_one_program, of_formulas, of_program
from svmsym.explain.checks.reformulation import (
    has_positive_factors,
    is_reformulated_truly,
    is_squared_truly,
)
from svmsym.explain.quadratics import roots_in
from svmsym.explain.reading import with_reading
from svmsym.explain.steps import (
    Check,
    Formula,
    Prose,
    Step,
    chain_formula,
    displayed,
    function_of,
    listed,
    problem_formulas,
    prose,
)
from svmsym.language import syntax
from svmsym.language.conditions import apart, size_tree
from svmsym.language.declarations import MIRRORED
from svmsym.language.functions import EIGENVALUES, has_corners, is_extreme
from svmsym.language.problem import Declaration
from svmsym.language.raising import in_matrices
from svmsym.language.syntax import ZERO, Apply, Name, Node, Relation, relate

STRUCTURES = {"symmetric": "symmetric", "psd": "positive semidefinite", "pd": "positive definite"}
ON_CONDITIONS = (
    "A condition in square brackets is 1 where it holds and 0 elsewhere. An entry that occurs "
    "nowhere is 0."
)
WHY_A_NEW_UNKNOWN = {
    "epigraph": "{} has no derivative where its pieces meet, so a new unknown {} takes its place, "
    "bounded by each piece. Nothing is lost by taking it equal to the piece that binds.",
    "bound": "{} stands inside another function, so a new unknown {} takes its place, bounded "
    "below by it. Nothing is lost by taking the two equal.",
    "hypograph": "{} is concave and stands inside another function, so a new unknown {} takes its "
    "place, bounded above by it. Nothing is lost by taking the two equal.",
    "perspective": "{} gets a name of its own, {}, so that a term that is convex in several things "
    "together is a function of plain unknowns.",
    "square": "{} gets a name of its own, {}, so that the square is that of a single unknown. An "
    "affine constraint ties the two together.",
    "form": "{} gets a name of its own, {}, so that the quadratic form has no other unknown. "
    "An affine constraint ties the two together.",
    "curve": "The argument {} gets a name of its own, {}, so that the function around it can be "
    "minimised one entry at a time.",
    "norm": "Under the norm, {} gets a name of its own, {}, so that the norm is taken of unknowns "
    "that stand in no other curved term.",
    "eigenvalue": "{} has no derivative where two eigenvalues meet, so a new unknown {} takes its "
    "place. That bounds every eigenvalue, which is a semidefinite constraint.",
    "logdet": "The matrix {} gets a name of its own, {}, so that logdet is taken of an unknown "
    "that stands in no other curved term.",
    "log-sum-exp": "log S is the least value of t + S·exp(−t) − 1. So {} gives way to single "
    "exponentials and a new unknown {}.",
}


def primal(board: Board) -> Iterator[Step]:
    problem, stated = board.duality.primal, board.duality.stated
    reason = prose("find {}.", listed(map(_described, problem.unknowns)))
    if problem.givens:
        reason = prose("Given {}, {}", listed(map(_described, problem.givens)), reason)
    else:
        reason = prose("The task is to {}", reason)
    used = in_matrices(problem).indices
    ranges = []
    for size in dict.fromkeys(used.values()):
        indices = [Name(index) for index, own in used.items() if own == size]
        runs = "indices {} run" if len(indices) > 1 else "index {} runs"
        ranges.append(prose(f"{runs} from 1 to {{}}", listed(indices), size_tree(size)))
    if ranges:
        reason = prose(
            "{} The {}.", reason, listed([ranges[0], *(prose("the {}", r) for r in ranges[1:])])
        )
    if any(
        expr.has_conditions for expr in (stated.objective, *(c.expr for c in stated.constraints))
    ):
        reason = prose(f"{{}} {ON_CONDITIONS}", reason)
    reason, lines = with_reading(reason, problem), problem_formulas(problem)
    holds = (
        (stated.sign, stated.written) == (problem.sign, lines[0].node)
        and stated.unknowns == tuple(declaration.symbol for declaration in problem.unknowns)
        and is_one_program(board.sampler, stated)
        and board.sampler.same_constraints(of_formulas(lines), of_program(stated))
    )
    lines = displayed(lines, "stated", stated.unknowns)
    yield Step("primal", reason, lines, Check("multiplied out, each line keeps its value", holds))


def known_of(declaration: Declaration) -> list[Relation]:
    """The range of a given, as one chain if it has two ends."""
    symbol = declaration.symbol
    name = Name(symbol.name, declaration.family)
    facts = [replace(bound, sides=(name, bound.sides[1])) for bound in declaration.bounds]
    if symbol.kind in ("positive", "nonnegative") and not any(">" in f.relations[0] for f in facts):
        facts.insert(0, relate(name, ">" if symbol.kind == "positive" else ">=", ZERO))
    if len(facts) == 2:
        (_, low), (_, high) = (fact.sides for fact in facts)
        facts = [
            Relation((low, name, high), (MIRRORED[facts[0].relations[0]], *facts[1].relations))
        ]
    return facts


def _described(declaration: Declaration) -> Prose:
    symbol, facts = declaration.symbol, known_of(declaration)
    name = Name(symbol.name, declaration.family)
    if symbol.rank or symbol.structure:
        shape = relate(name, "in", syntax.apply("reals", *map(Name, symbol.shape)))
        noun = ("matrices {}" if symbol.sets[symbol.rank or 2 :] else "a matrix {}") * (
            symbol.rank != 1
        )
        if symbol.structure:
            noun = noun.replace("matri", f"{STRUCTURES[symbol.structure]} matri")
        whole = prose(noun or "{}", shape if symbol.rank else name)
        return prose("{} with {}", whole, listed(facts)) if facts else whole
    if facts:
        return listed(facts)
    match symbol.kind:
        case "vector":
            return prose("vectors {}" if symbol.sets else "a vector {}", name)
        case "sign":
            return prose("labels {}", relate(name, "==", syntax.apply("±", syntax.ONE)))
        case "label":
            return prose("labels {} from 1 to {}", name, size_tree(symbol.within))
        case "indicator":
            return prose("indicators {}", name)
    return prose("numbers {}" if symbol.sets else "a number {}", name)


def _program_formulas(program: Program) -> tuple[Formula, ...]:
    links = enumerate(constraint.written for constraint in program.constraints)
    lines = (chain_formula([link], "" if place else "subject to") for place, link in links)
    first = Formula(program.written, "minimize" if program.sign > 0 else "maximize")
    return displayed((first, *lines), "reformulated", program.unknowns)


def reformulation(board: Board) -> Iterator[Step]:
    duality, sampler = board.duality, board.sampler
    if duality.squaring is not None:
        trend = "falls" if duality.squaring.inverted else "rises"
        reason = prose(
            f"The objective {trend} steadily with {{}}, so minimising that finds the same point, "
            "and it has a derivative everywhere. The root is taken again at the end.",
            duality.squared.written,
        )
        agrees = is_squared_truly(sampler, duality)
        check = Check("the root of the new objective gives back the old", agrees)
        yield Step("square", reason, _program_formulas(duality.squared)[:1], check)
    for split in duality.logarithms:
        naming = board.notation.name_for(sorted(split.argument.free))
        whole, parts = (
            board.write(side.renamed(naming)) for side in (call("log", split.argument), split.value)
        )
        bases = (base.renamed(naming) for base, _ in split.powers if base.has("unknown"))
        reason = prose(
            "Wherever the problem is defined and its constraints hold, {}. So the logarithm of "
            "the product is a sum of logarithms.",
            listed(relate(board.write(base), ">", ZERO) for base in bases),
        )
        line = Formula(relate(whole, "==", parts), indices=syntax.free_indices(whole))
        holds = sampler.agree([(whole, parts)]) and has_positive_factors(sampler, duality, split)
        yield Step("logarithm", reason, (line,), Check("sympy proves each sign", holds))
    if is_reformulated(duality):
        reasons = list(_why_new(board, duality.changes)) or [
            prose("The domain of each function is stated as a constraint.")
        ]
        reasons[:0] = roots_in((change.definition.value for change in duality.changes), board)
        reason = prose(" ".join(["{}"] * len(reasons)), *reasons)
        name = "with the new unknowns at their best, the old problem returns"
        check = Check(name, is_reformulated_truly(sampler, duality))
        yield Step("reformulate", reason, _program_formulas(duality.program), check)


def _why_new(board: Board, changes: list[Change]) -> Iterator[Prose]:
    """Each reason is given once, for the first of the changes that it serves."""
    by_rule: dict[str, list[tuple[Node, Node]]] = {}
    for change in changes:
        definition = change.definition
        value = apart(board.write(definition.value, definition.indices))[1]
        head = value.head if isinstance(value, Apply) else ""
        is_kinked = bool(head) and (has_corners(head) or is_extreme(head))
        rule = "bound" if change.rule == "epigraph" and not is_kinked else change.rule
        rule = "eigenvalue" if rule == "bound" and head in EIGENVALUES else rule
        by_rule.setdefault(rule, []).append((value, board.entry(definition.symbol)))
    for rule, (first, *others) in by_rule.items():
        yield prose(WHY_A_NEW_UNKNOWN[rule], *first)
        if others:
            pairs = (prose("{} for {}", new, value) for value, new in others)
            yield prose("In the same way, take {}.", listed(pairs))


def _multiplier_note(board: Board, constraint: Constraint) -> Prose:
    multiplier: Node = board.entry(constraint.multiplier)
    if constraint.is_equality:
        return prose("multiplier {}, free", multiplier)
    return prose("multiplier {}", relate(multiplier, constraint.cone.relation, ZERO))


def standard_form(board: Board) -> Iterator[Step]:
    constraints = board.program.constraints
    if not constraints:
        return
    lines = []
    for constraint in constraints:
        link = constraint.written
        moved = replace(
            link,
            left=link.everywhere.residual,
            right=ZERO,
            relation=link.relation.replace(">", "<"),
        )
        lines.append(replace(chain_formula([moved]), note=_multiplier_note(board, constraint)))
    reason = prose(
        "Each constraint is moved to one side and gets a multiplier.{}{}{}",
        " An inequality can only be broken one way, so its multiplier is never negative."
        * any(r.is_inequality for r in constraints),
        " A semidefinite constraint has a semidefinite matrix as its multiplier, since the product "
        "of two such matrices never has a negative trace."
        * any(r.is_semidefinite for r in constraints),
        " An equality can be broken either way, so its multiplier has either sign."
        * any(r.is_equality for r in constraints),
    )
    holds = board.sampler.same_constraints(of_formulas(lines), of_program(board.program))
    check = Check("each line is the difference of the two sides", holds)
    yield Step("standard form", reason, tuple(lines), check)


def lagrangian(board: Board) -> Iterator[Step]:
    duality, program, sampler = board.duality, board.program, board.sampler
    joined, bound = ("added to", "a lower") if program.sign > 0 else ("subtracted from", "an upper")
    best = "minimum" if program.sign > 0 else "maximum"
    unknowns = listed(Name(unknown.name) for unknown in program.unknowns)
    reason = prose(
        f"With no constraints, {{}} is the objective. Its {best} over {{}} is the optimum.",
        board.lagrangian,
        unknowns,
    )
    if program.constraints:
        reason = prose(
            f"Each of these left sides, times its multiplier, is {joined} the objective of {{}}. "
            f"The {best} of {{}} over {{}} is called the dual function, {{}}. For any "
            f"multipliers{{}}, it is {bound} bound on the optimum.",
            board.primal,
            board.lagrangian,
            unknowns,
            function_of(board.dual_function, board.multipliers),
            " of the signs above" * bool(program.signed),
        )
    expanded = board.write(program.lagrangian * program.sign)
    # A pass that shows no step of its own must have left the problem as it was.
    agrees = (
        (duality.squaring is not None or is_squared_truly(sampler, duality))
        and (is_reformulated(duality) or is_reformulated_truly(sampler, duality))
        and sampler.agree([(program.written_lagrangian, expanded)])
    )
    name = function_of(board.lagrangian, (*program.unknowns, *board.multipliers))
    line = Formula(relate(name, "==", program.written_lagrangian), tag="lagrangian")
    yield Step("lagrangian", reason, (line,), Check("multiplied out, it keeps its value", agrees))
