"""A problem that need not be convex, told in steps: its KKT conditions, and any dual."""

from collections.abc import Iterator

import numpy as np
import sympy

from svmsym.algebra.concrete import Point
from svmsym.algebra.scalars import Sympy
from svmsym.algebra.sympy_trees import from_sympy, to_sympy
from svmsym.explain.reading import with_reading
from svmsym.explain.steps import Check, Formula, Section, Step, problem_formulas, prose
from svmsym.kkt_cases.gram import SumOfSquares
from svmsym.kkt_cases.polynomials import PlainProblem
from svmsym.language import syntax
from svmsym.language.checker import parse_problem
from svmsym.language.problem import Problem
from svmsym.language.syntax import Name, Node, relate
from svmsym.language.writer import write_problem

STEP, SLOPE_ERROR = 1e-6, 1e-5
"""Of a central difference, and how far it may be from the derivative."""


def _lagrangian(statement: PlainProblem) -> Name:
    return Name(statement.program.notation.unused("L", "Lambda"))


def opening_sections(statement: PlainProblem, refusal: str) -> tuple[Section, ...]:
    """`refusal` is why the rules for convex problems stopped."""
    primal, lagrangian = statement.problem, statement.program.written_lagrangian
    name = _lagrangian(statement)
    least, lower = ("least", "a lower") if primal.sign > 0 else ("greatest", "an upper")
    is_same = not sympy.expand(to_sympy(lagrangian) * primal.sign - statement.lagrangian)
    opening = Step(
        "primal",
        with_reading(
            prose("Convexity is not claimed, and nothing below rests on it: {}", refusal), primal
        ),
        problem_formulas(primal),
        _read_back(primal),
    )
    with_multipliers = Step(
        "lagrangian",
        prose(
            "Each constraint gets a multiplier, which for an inequality is never negative. Convex "
            f"or not, the {least} value of {{}} is then {lower} bound on the optimum.",
            name,
        ),
        (Formula(relate(name, "==", lagrangian)),),
        Check("multiplied out, it keeps its value", is_same),
    )
    return Section("Primal problem", (opening,)), Section("Lagrangian", (with_multipliers,))


def kkt_formulas(statement: PlainProblem) -> dict[str, list[Node]]:
    sign, links = statement.problem.sign, statement.links
    signed = [(Name(statement.multipliers[k].name), links[k]) for k in statement.inequalities]
    return {
        "stationarity": [relate(from_sympy(sign * s), "==", syntax.ZERO) for s in statement.slopes],
        "primal feasibility": [link.node for link in links],
        "dual feasibility": [relate(name, ">=", syntax.ZERO) for name, _ in signed],
        "complementarity": [
            relate(syntax.apply("*", name, link.room), "==", syntax.ZERO) for name, link in signed
        ],
    }


def kkt_section(statement: PlainProblem, why_no_dual: str) -> Section:
    conditions = kkt_formulas(statement)
    reason = (
        "A local optimum meets these conditions for some multipliers, provided that the active "
        "constraints are affine or have independent gradients there: that is a constraint "
        "qualification."
        if statement.links
        else "At a local optimum the derivatives are zero."
    )
    reason += " Without convexity, a point that meets them is only a candidate."
    reason += f" No dual is given, as {why_no_dual}." * bool(why_no_dual)
    lines = (
        Formula(node, "" if place else label)
        for label, nodes in conditions.items()
        for place, node in enumerate(nodes)
    )
    check = Check(
        "each derivative agrees with a difference quotient of the Lagrangian",
        _are_slopes(statement, conditions["stationarity"]),
    )
    return Section("KKT conditions", (Step("kkt", (reason,), tuple(lines), check),))


@np.errstate(all="ignore")
def _are_slopes(statement: PlainProblem, equations: list[Node]) -> bool:
    """At a complex point, where roots and logarithms have a value whatever their domains."""
    symbols, draw = statement.program.notation.symbols, np.random.default_rng(0).uniform
    values = {name: np.array(complex(draw(0.5, 1), draw(0.1, 0.2))) for name in symbols}
    values |= {d.symbol.name: values[d.symbol.name].real for d in statement.problem.givens}

    def at(node: Node, name: str, step: float) -> complex:
        return complex(Point({}, symbols, {}, values | {name: values[name] + step}).evaluate(node))

    for unknown, equation in zip(statement.unknowns, equations, strict=True):
        low, high = (
            at(statement.program.written_lagrangian, unknown.name, s) for s in (-STEP, STEP)
        )
        slope = at(syntax.children(equation)[0], unknown.name, 0)
        if abs((high - low) / (2 * STEP) - slope) > SLOPE_ERROR * (abs(slope) + abs(high)):
            return False
    return True


def dual_sections(gram: SumOfSquares, dual: Problem) -> tuple[Section, ...]:
    name = _lagrangian(gram.statement)
    best = Step(
        "dual",
        prose("The best of these bounds is the dual problem. It may fall short of the optimum."),
        problem_formulas(dual),
        _read_back(dual),
    )
    return (
        Section("Dual function", tuple(_dual_function(gram, dual, name))),
        Section("Dual problem", (best,)),
    )


def _read_back(problem: Problem) -> Check:
    def meaning(own: Problem) -> list[Sympy]:
        return [sympy.cancel(to_sympy(tree)) for tree in own.trees]

    passed = meaning(parse_problem(write_problem(problem))) == meaning(problem)
    return Check("read back from its printed form, it is the same problem", passed)


def _row(entries: Sympy) -> Node:
    return syntax.apply("tuple", *map(from_sympy, entries))


def _dual_function(gram: SumOfSquares, dual: Problem, name: Name) -> Iterator[Step]:
    statement, bound = gram.statement, Name(gram.bound.name)
    sides = (name, bound) if statement.problem.sign > 0 else (bound, name)
    rows = (
        Formula(_row(gram.matrix.row(k)), "" if k else "rows of Q") for k in range(len(gram.basis))
    )
    zeros = (Formula(relate(from_sympy(z), "==", syntax.ZERO), "left over") for z in gram.vanishing)
    yield Step(
        "squares",
        prose(
            "A number {} is such a bound when {} is never negative. For a polynomial of this kind "
            "that means it is zᵀQz, with no principal minor of Q negative{}.",
            bound,
            syntax.subtract(*sides),
            " and no term left over" * bool(gram.vanishing),
        ),
        (Formula(_row(gram.basis), "z"), *rows, *zeros),
        gram.multiplied_out(),
    )
    if dual.objective == bound:
        return
    curved = gram.basis[1:]
    (stationary,) = sympy.linsolve([statement.lagrangian.diff(u) for u in curved], curved) or [()]
    at = dict(zip(curved, map(sympy.factor, stationary), strict=True))
    value = statement.lagrangian.xreplace(at).xreplace(
        {u: 0 for u in statement.unknowns if u not in curved}
    )
    lines = [Formula(relate(from_sympy(u), "==", from_sympy(v))) for u, v in at.items()]
    yield Step(
        "closed form",
        prose(
            "Where {} curves the right way, its best value is at its stationary point, and the "
            "determinant of Q is 0 for that {}. Elsewhere {} has no bound.",
            name,
            bound,
            name,
        ),
        (*lines, Formula(relate(bound, "==", dual.objective))),
        Check(
            "the Lagrangian has this value at the stationary point",
            not sympy.cancel(value * statement.problem.sign - gram.closed_form),
        ),
    )
