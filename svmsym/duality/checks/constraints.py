"""Constraints as they are printed, against the expressions that the rules hold."""

from collections.abc import Iterable

import sympy

from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import expand
from svmsym.algebra.scalars import Sympy
from svmsym.duality.constraint import Constraint
from svmsym.duality.program import Program
from svmsym.duality.proving import Prover, evidently
from svmsym.duality.sampling import Sampler, in_standard_form
from svmsym.duality.steps import Formula
from svmsym.language import syntax
from svmsym.language.problem import WrittenConstraint
from svmsym.language.syntax import Apply, Node, Relation


def of_condition(condition: Constraint, notation: Notation) -> WrittenConstraint:
    """The condition as it stands, with nothing moved or divided out."""
    expr = condition.expr.renamed(notation.name_for(sorted(condition.expr.free)))
    return in_standard_form(notation.write(-expr), condition.is_equality)


def of_program(program: Program) -> list[WrittenConstraint]:
    """The constraints as the Lagrangian has them: only an inequality's multiplier has a sign."""
    write = program.notation.write
    return [
        in_standard_form(write(expand(-r.expr)), r.multiplier.kind != "nonnegative")
        for r in program.constraints
    ]


def of_formulas(formulas: Iterable[Formula]) -> list[WrittenConstraint]:
    """Each link of each chain among the lines."""
    chains = (formula.node for formula in formulas if isinstance(formula.node, Relation))
    return [
        WrittenConstraint(left, relation, right)
        for chain in chains
        for left, relation, right in zip(
            chain.sides, chain.relations, chain.sides[1:], strict=False
        )
    ]


def is_one_program(sampler: Sampler, program: Program) -> bool:
    """Whether what is shown is what is worked on, and each entry has a multiplier of its own."""
    constraints = program.constraints
    objective = program.notation.write(expand(program.objective * program.sign))
    links = [r.written for r in constraints]
    return (
        len({r.multiplier.name for r in constraints}) == len(constraints)
        and all(r.expr.free <= set(r.indices) for r in constraints)
        and sampler.agree([(program.written, objective)])
        and sampler.same_constraints(links, of_program(program))
    )


def is_printed_truly(
    sampler: Sampler, condition: Constraint, link: WrittenConstraint, meaning: Node
) -> bool:
    """Whether the printed constraint is the condition, times a factor that cannot change it."""
    expr = condition.expr.renamed(sampler.notation.name_for(condition.indices))
    residual = sampler.notation.write(-expr)
    if sampler.same_constraints([link], [in_standard_form(residual, condition.is_equality)]):
        return True
    indices = syntax.free_indices(meaning, residual)
    signed = [s.name for s in condition.expr.symbols if s.kind == "nonnegative"]
    ratios = (
        sympy.factor(shown / own)
        for point in Prover(sampler, signed).points([meaning, residual])
        for shown, own in zip(
            *(point.evaluate(tree, indices).flat for tree in (meaning, residual)), strict=True
        )
        if shown != own
    )
    return (
        link.is_equality == condition.is_equality
        and sampler.agree([(link.residual, meaning)])
        and all(_keeps_sign(ratio, link) for ratio in ratios)
    )


def _keeps_sign(ratio: Sympy, link: WrittenConstraint) -> bool:
    if isinstance(link.left, Apply) and link.left.head in ("norm", "sqrt"):
        # The factor of √S ≤ m is m/(√S + m), and the condition has a value only where m > 0.
        signed = (symbol for symbol in ratio.free_symbols if symbol.is_nonnegative)
        ratio = ratio.xreplace({symbol: sympy.Dummy(positive=True) for symbol in signed})
    return evidently(ratio, "nonzero" if link.is_equality else "positive")
