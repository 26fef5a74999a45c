"""Constraints as they are printed, against the expressions that the rules hold."""

from collections.abc import Iterable

from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import expand
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import as_printed
from svmsym.duality.program import Program
from svmsym.explain.checks.points import entries, in_standard_form
from svmsym.explain.checks.proving import Prover, evidently
from svmsym.explain.checks.sampling import Sampler
from svmsym.explain.checks.semidefinite import has_symmetric_value
from svmsym.explain.steps import Formula
from svmsym.language import syntax
from svmsym.language.cones import NONNEGATIVE, ZERO
from svmsym.language.problem import WrittenConstraint
from svmsym.language.syntax import Node, Relation


def of_condition(condition: Constraint, notation: Notation) -> WrittenConstraint:
    """The condition as it stands, with nothing moved or divided out."""
    if not condition.is_semidefinite:
        return in_standard_form(notation.written(-condition.expr), condition.cone)
    naming = notation.name_for(condition.indices)
    residual = notation.write(-condition.expr.renamed(naming), naming.values())
    return in_standard_form(residual, condition.cone, notation.names(naming.values()))


def of_program(program: Program) -> list[WrittenConstraint]:
    """The constraints as the Lagrangian has them: only an inequality's multiplier has a sign."""
    write = program.notation.write
    return [
        in_standard_form(write(expand(-r.expr), r.indices), cone, program.notation.names(r.indices))
        for r in program.constraints
        for by_kind in [NONNEGATIVE if r.multiplier.kind == NONNEGATIVE.kind else ZERO]
        for cone in [r.cone if r.is_semidefinite and r.multiplier.structure else by_kind]
    ]


def of_formulas(formulas: Iterable[Formula]) -> list[WrittenConstraint]:
    """Each link of each chain among the lines."""
    chains = ((f.node, f.indices, f.where) for f in formulas if isinstance(f.node, Relation))
    return [
        WrittenConstraint(left, relation, right, indices, where=where)
        for chain, indices, where in chains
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
        and all(
            has_symmetric_value(sampler, r.written.room, r.written.indices)
            for r in constraints
            if r.multiplier.structure
        )
        and sampler.agree([(program.written, objective)])
        and sampler.same_constraints(links, of_program(program))
    )


def is_printed_truly(
    sampler: Sampler, condition: Constraint, link: WrittenConstraint, scale: Node
) -> bool:
    """Whether the printed constraint is the condition divided by the scale, which is positive."""
    naming, write = sampler.notation.name_for(condition.indices), sampler.notation.write
    room = write(condition.expr.renamed(naming))
    if as_printed(condition).expr != condition.expr:
        # c² − S is c − √S times c + √S, which is positive unless both are 0.
        limit = write(condition.limit.renamed(naming))
        factor = syntax.subtract(syntax.add([limit, limit]), room)
        if not all(map(Prover(sampler).follows, (limit, factor))):
            return False
        room = syntax.multiply([room, factor])
    indices = sampler.notation.names(naming.values())
    if condition.is_semidefinite and set(indices[-2:]) & set(syntax.free_indices(scale)):
        return False
    stated = in_standard_form(syntax.negate(room), condition.cone, indices)
    scaled = in_standard_form(syntax.multiply([scale, link.residual]), link.cone, link.indices)
    points = Prover(sampler).points([scale])
    return sampler.same_constraints([scaled], [stated]) and all(
        evidently(value, "positive") for point in points for value in entries(point, scale)
    )
