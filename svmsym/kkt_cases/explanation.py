"""The dual of a problem that need not be convex, told in steps."""

from collections.abc import Iterator

import sympy

from svmsym.algebra.scalars import Sympy
from svmsym.algebra.sympy_trees import from_sympy, to_sympy
from svmsym.explain.steps import Check, Formula, Section, Step, problem_formulas, prose
from svmsym.kkt_cases.gram import SumOfSquares
from svmsym.language import syntax
from svmsym.language.checker import parse_problem
from svmsym.language.problem import Problem
from svmsym.language.syntax import Name, Node, relate
from svmsym.language.writer import write_problem


def dual_sections(gram: SumOfSquares, dual: Problem, obstacle: str) -> tuple[Section, ...]:
    """`obstacle` is why the rules for convex problems stopped."""
    statement = gram.statement
    primal, lagrangian = statement.problem, statement.program.written_lagrangian
    name = Name(statement.program.notation.unused("L", "Lambda"))
    least, lower = ("least", "lower") if primal.sign > 0 else ("greatest", "upper")
    is_same = not sympy.expand(to_sympy(lagrangian, {}) * primal.sign - statement.lagrangian)
    opening = Step(
        "primal",
        prose("Convexity is not claimed, and nothing below rests on it: {}", obstacle),
        problem_formulas(primal),
        _read_back(primal),
    )
    pricing = Step(
        "lagrangian",
        prose(
            "Each constraint gets a multiplier, which for an inequality is never negative. Convex "
            f"or not, the {least} value of {{}} is then a {lower} bound on the optimum.",
            name,
        ),
        (Formula(relate(name, "==", lagrangian)),),
        Check("multiplied out, it keeps its value", is_same),
    )
    best = Step(
        "dual",
        prose("The best of these bounds is the dual problem. It may fall short of the optimum."),
        problem_formulas(dual),
        _read_back(dual),
    )
    return (
        Section("Primal problem", (opening,)),
        Section("Lagrangian", (pricing,)),
        Section("Dual function", tuple(_dual_function(gram, dual, name))),
        Section("Dual problem", (best,)),
    )


def _read_back(problem: Problem) -> Check:
    def meaning(own: Problem) -> list[Sympy]:
        trees = (own.objective, *(link.residual for link in own.constraints))
        return [sympy.cancel(to_sympy(tree, {})) for tree in trees]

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
