"""The case analysis of a plain problem as a document, and as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from svmsym.algebra.scalars import Sympy
from svmsym.algebra.sympy_trees import from_sympy
from svmsym.explain.steps import Formula, Prose, listed, prose
from svmsym.kkt_cases.algebraic import ROOT_OF, ClosedForm, Real
from svmsym.kkt_cases.analysis import Analysis
from svmsym.kkt_cases.cases import Candidate, Case, is_better
from svmsym.kkt_cases.curvature import is_local_optimum
from svmsym.language import syntax
from svmsym.language.syntax import Name, Node, Relation, relate
from svmsym.render.derivation import prose_text
from svmsym.render.document import Block, Heading, Paragraph, display, labelled, paragraph
from svmsym.render.numbers import is_short, number_node
from svmsym.solving.solution import NO_MULTIPLIERS

LONGEST_RADICAL = 40
LISTED_CASES = 8
GROUNDS = {
    "convex": "The problem is convex, so a point that meets the KKT conditions is optimal.",
    "saddle": "At the multipliers of this point the Lagrangian curves the right way, so the point "
    "is the best of all for the Lagrangian. That proves it a global optimum.",
    "exhausted": "No sequence of feasible points can improve while running off to infinity, so an "
    "optimum exists. It meets the KKT conditions or has dependent gradients, and all such points "
    "were compared, so the best of them is a global optimum.",
    "no-kkt-point": "No case gives a point that meets the KKT conditions. So the problem has no "
    "optimum, or no point meets its nonlinear constraints strictly and the optimum has no "
    "multipliers.",
    "infeasible": "If any point met the constraints, an optimum would exist and be among the "
    "cases. None is, so the constraints contradict each other.",
    "unbounded": "From {} in the direction {}, the points are feasible in the end and the "
    "objective improves without limit.",
    "open": "No global optimum is claimed: the objective could not be shown to worsen far from the "
    "origin, so it may improve for ever, or approach a value that it never takes. Bounds on the "
    "unknowns would settle that.",
    "endless": "No global optimum is claimed: one case has infinitely many solutions, and a better "
    "point among them could not be ruled out. A small term that breaks the symmetry would help.",
    "formulas": "No global optimum is claimed: the problem is not made of polynomials, so a "
    "solution of a case may have been missed. Nor are the points examined at which a function has "
    "no derivative or the active gradients are dependent, nor those far from the origin.",
}
NATURES = {
    True: "It is a candidate, and by the second-order test a strict local {}.",
    False: "It meets the conditions, but by the second-order test it is no local {}.",
    None: "It is feasible, and a candidate for the {}.",
}
LETTERS = "uvwstrqpdehkmnabcg"
"""For the amount by which a constraint is moved: the first that the problem does not use."""


def shown(name: Node, number: Real) -> Relation:
    """Exactly if that is short, and as a decimal too unless it is a fraction."""
    if number.is_rational:
        return relate(name, "==" if is_short(number.value) else "~", number_node(number.value))
    decimal = number_node(float(number.value))
    if number.exact.has(ROOT_OF) or len(str(number.exact)) > LONGEST_RADICAL:
        return relate(name, "~", decimal)
    return Relation((name, from_sympy(number.exact), decimal), ("==", "~"))


def _named(symbols: Sequence[Sympy], numbers: Sequence[Real]) -> list[Relation]:
    return [shown(Name(s.name), number) for s, number in zip(symbols, numbers, strict=True)]


def _objective(analysis: Analysis) -> Name:
    return Name(analysis.system.statement.program.notation.unused("f", "F"))


def _constraint(analysis: Analysis, place: int, relation: str = "") -> Node:
    link = analysis.system.statement.links[place]
    return relate(link.left, relation or link.relation, link.right)


def conclusion(analysis: Analysis) -> Prose:
    rays = (
        syntax.apply("tuple", *(number_node(Fraction(str(entry))) for entry in vector))
        for vector in analysis.ray or ()
    )
    text, leader = prose(GROUNDS[analysis.ground], *rays), analysis.leader
    if analysis.ground not in ("open", "endless", "formulas"):
        return text
    is_complete = analysis.ground == "open"
    if leader is None:
        return (*text, " There is no candidate" + ", so no optimum exists" * is_complete + ".")
    place = listed(_named(analysis.system.statement.unknowns, leader.unknowns))
    value = shown(_objective(analysis), leader.value)
    best = prose(" The best candidate has {}, with {}.", place, value)
    if is_local_optimum(analysis.system, leader) is False:
        verdict = " It is not even a local optimum" + ", so no optimum exists" * is_complete + "."
    else:
        verdict = " If an optimum exists, this is one." * is_complete
    return (*text, *best, *filter(None, [verdict]))


def optimum_blocks(analysis: Analysis) -> Iterator[Block]:
    statement, best = analysis.system.statement, analysis.best
    yield Paragraph(conclusion(analysis))
    if best is None:
        return
    lines = [Formula(shown(_objective(analysis), best.value), "optimum")]
    lines += labelled("primal", _named(statement.unknowns, best.unknowns))
    if best.regular:
        lines += labelled("multipliers", _named(statement.multipliers, best.multipliers))
    yield display(*lines)
    if not best.regular:
        text = "No multipliers meet the KKT conditions here." if analysis.gap else NO_MULTIPLIERS
        yield paragraph("The active constraints have dependent gradients. {}", text)


def case_blocks(analysis: Analysis) -> Iterator[Block]:
    statement, givens = analysis.system.statement, analysis.system.givens
    values = [
        relate(Name(s.name), "==", from_sympy(v) if not v.is_Rational else number_node(Fraction(v)))
        for s, v in givens.items()
    ]
    opening = (
        "By complementarity, each inequality holds with equality or has the multiplier 0. Each "
        "choice, with stationarity, is a set of equations. A solution counts if it meets the other "
        "constraints and no multiplier of an inequality is negative."
        if statement.inequalities
        else "With no inequalities, there is one case: stationarity, and the constraints."
    )
    yield Paragraph((*(prose("With {}. ", listed(values)) if values else ()), opening))
    cases = analysis.cases
    if len(cases) > LISTED_CASES:
        cases = [case for case in cases if not case.impossible]
    for number, case in enumerate(cases, start=1):
        suppositions = [
            _constraint(analysis, k, "==")
            if k in case.active
            else relate(Name(statement.multipliers[k].name), "==", syntax.ZERO)
            for k in statement.inequalities
        ]
        title = prose("Case {}: {}. ", str(number), listed(suppositions)) if suppositions else ()
        yield from _case(analysis, case, title)
    if left := len(analysis.cases) - len(cases):
        text = "Rejected too: {} more, in which the active constraints have no point in common."
        yield paragraph(text, str(left))
    for case in (case for case in analysis.irregular if case.candidates):
        title = prose(
            "The KKT conditions can miss a point where the active gradients are dependent. "
        )
        yield from _case(analysis, case, title)
    yield analysis.case_check


def _case(analysis: Analysis, case: Case, title: Prose) -> Iterator[Block]:
    statement = analysis.system.statement
    if text := (*title, *_remark(analysis, case)):
        yield Paragraph(text)
    for candidate in case.candidates:
        nodes = _named(statement.unknowns, candidate.unknowns)
        multipliers = enumerate(_named(statement.multipliers, candidate.multipliers))
        free = set(statement.inequalities) - set(case.active)
        nodes += [node for k, node in multipliers if candidate.regular and k not in free]
        nodes.append(shown(_objective(analysis), candidate.value))
        is_brief = all(len(node.sides) == 2 for node in nodes)
        yield display(*([_together(nodes)] if is_brief else nodes))
        yield Paragraph(_judgement(analysis, candidate))


def _together(nodes: list[Relation]) -> Node:
    """One chain x = 1, y = 2, which the printer may break at any sign."""
    sides = [nodes[0].sides[0]]
    for node, following in pairwise(nodes):
        sides.append(syntax.apply(",", node.sides[1], following.sides[0]))
    return Relation((*sides, nodes[-1].sides[1]), tuple(node.relations[0] for node in nodes))


def _remark(analysis: Analysis, case: Case) -> Prose:
    if analysis.ground == "formulas" and not case.candidates:
        return prose("No real solution of the equations was found.")
    if case.impossible:
        return prose("Rejected: the active constraints have no point in common.")
    if case.solutions.contradictory:
        return prose("Rejected: the Lagrangian is then stationary nowhere.")
    if not case.solutions.finite:
        found = "such as:" if case.candidates else "and no real one was found among them."
        return prose("The equations have a whole family of solutions, {}", found)
    return () if case.candidates else prose("Rejected: the equations have no real solution.")


def _judgement(analysis: Analysis, candidate: Candidate) -> Prose:
    statement, best = analysis.system.statement, analysis.best
    reasons = []
    if candidate.broken:
        broken = (_constraint(analysis, place) for place in candidate.broken)
        reasons.append(prose("the point breaks {}", listed(broken)))
    for place in candidate.negative:
        name, link = Name(statement.multipliers[place].name), _constraint(analysis, place)
        is_only = not candidate.broken and len(candidate.negative) == 1
        advice = prose(", so the objective would gain by moving off the edge of {}", link)
        reasons.append(prose("{} is negative{}", name, advice * is_only))
    if reasons:
        return prose("Rejected: {}.", listed(reasons))
    if best is None:
        optimum = "minimum" if statement.problem.sign > 0 else "maximum"
        return prose(NATURES[is_local_optimum(analysis.system, candidate)], optimum)
    if is_better(analysis.system, best.value, candidate.value):
        return prose("Rejected: it meets the conditions, but another point is better.")
    return prose("Accepted: it is optimal.")


def sensitivity_blocks(analysis: Analysis) -> Iterator[Block]:
    statement, best = analysis.system.statement, analysis.best
    assert best is not None
    u, f = Name(statement.program.notation.unused(*LETTERS)), _objective(analysis)
    text = "A multiplier is the rate at which the optimum {} improves "
    yield paragraph(text + "as its constraint is moved by {}.", f, u)
    for slope, check in zip(analysis.sensitivities, analysis.slope_checks, strict=True):
        link, multiplier = statement.links[slope.place], best.multipliers[slope.place]
        name = Name(statement.multipliers[slope.place].name)
        moved = syntax.add([link.right, u if link.relation == "<=" else syntax.negate(u)])
        sign = statement.problem.sign
        rate = shown(
            syntax.negate(name) if sign > 0 else name,
            ClosedForm(-sign * multiplier.exact, -sign * multiplier.value),
        )
        chain = Relation((syntax.apply("partial", f, u), *rate.sides), ("==", *rate.relations))
        note = () if slope.is_smooth else prose("at a kink, a rate between those of its two sides")
        yield display(
            Formula(relate(link.left, link.relation, moved), "with"),
            Formula(chain, f"at {u.name} = 0", note=note),
        )
        yield check


def gap_blocks(analysis: Analysis) -> Iterator[Block]:
    best, bound = analysis.best, analysis.bound
    assert best is not None
    assert bound is not None
    if not bound.point:
        yield paragraph(
            "Whatever the multipliers, the Lagrangian has no bound. So the dual has no feasible "
            "point, and the gap is infinite.{}",
            "" if bound.proved else " This was found numerically.",
        )
        return
    numeric = f" The dual's was found numerically, to within {bound.error:.0e}." * (
        not bound.proved
    )
    if not analysis.gap:
        yield paragraph("The two optima are equal, so there is no gap.{}", numeric)
        return
    yield paragraph("The dual's best bound falls short of the optimum.{}", numeric)
    is_exact = bound.proved and best.value.is_rational and bound.value.is_Rational
    gap = abs(best.value.value - Fraction(bound.value)) if is_exact else analysis.gap

    def number(value: Sympy) -> Node:
        return number_node(
            Fraction(value) if bound.proved and value.is_Rational else float(value), 6
        )

    multipliers = (
        relate(Name(m.name), "==" if bound.proved else "~", number(bound.point[m]))
        for m in analysis.system.statement.multipliers
    )
    yield display(
        Formula(shown(_objective(analysis), best.value), "primal optimum"),
        Formula(number(bound.value), "dual optimum"),
        *labelled("reached at", multipliers),
        Formula(number_node(gap, 7), "duality gap"),
    )


def analysis_parts(analysis: Analysis) -> dict[str, Iterable[Block]]:
    """By heading."""
    parts = {"KKT cases": case_blocks(analysis), "Optimum": optimum_blocks(analysis)}
    if analysis.sensitivities:
        parts["Sensitivity"] = sensitivity_blocks(analysis)
    if analysis.bound is not None:
        parts["Duality gap"] = gap_blocks(analysis)
    return dict(parts)


def headed(parts: dict[str, Iterable[Block]], first: int | None = None) -> Iterator[Block]:
    """Numbered from `first`, if there is one."""
    for place, (title, blocks) in enumerate(parts.items()):
        yield Heading(title if first is None else f"{first + place}. {title}")
        yield from blocks


def analysis_json(analysis: Analysis) -> dict[str, Any]:
    statement = analysis.system.statement

    def spelled(symbols: Sequence[Sympy], numbers: Sequence[Real]) -> dict[str, str]:
        return {s.name: str(number.exact) for s, number in zip(symbols, numbers, strict=True)}

    def solution(c: Candidate) -> dict[str, Any]:
        return {
            "primal": spelled(statement.unknowns, c.unknowns),
            "multipliers": spelled(statement.multipliers, c.multipliers) if c.regular else None,
            "objective": str(c.value.exact),
            "verdict": prose_text(_judgement(analysis, c)),
        }

    return {
        "cases": [
            {
                "active": [statement.multipliers[place].name for place in case.active],
                "remark": prose_text(_remark(analysis, case)),
                "solutions": [solution(candidate) for candidate in case.candidates],
            }
            for case in (*analysis.cases, *(c for c in analysis.irregular if c.candidates))
        ],
        "conclusion": prose_text(conclusion(analysis)),
        "best_candidate": analysis.leader and solution(analysis.leader),
        "sensitivity": {
            statement.multipliers[s.place].name: float(s.predicted) for s in analysis.sensitivities
        },
    }
