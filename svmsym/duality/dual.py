"""A dual as the rules hold it, and as the problem that users read."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from svmsym.algebra import guards
from svmsym.algebra.building import ONE, content, divide, square
from svmsym.algebra.collecting import is_quotient, tidy, varies
from svmsym.algebra.notation import Notation
from svmsym.algebra.rewriting import common_factor, degree, expand, expand_around_squares
from svmsym.algebra.signs import is_nonnegative, is_positive
from svmsym.algebra.symmetry import is_symmetric
from svmsym.algebra.terms import Expr, Index, fresh, total
from svmsym.duality.cases import by_cases, confined
from svmsym.duality.constraint import Constraint, Norm, Part, products, squares
from svmsym.duality.program import is_multiplier
from svmsym.language import cones, syntax
from svmsym.language.cones import Cone
from svmsym.language.problem import Declaration, Problem, Symbol, WrittenConstraint
from svmsym.language.syntax import Name, Node, Sum

FLIPPED = {"<=": ">=", ">=": "<=", "==": "==", "<<": ">>", ">>": "<<"}


def condition(
    notation: Notation, expr: Expr, cone: Cone, indices: tuple[Index, ...], origin: Symbol
) -> Constraint:
    """A constraint of the dual, with a new multiplier of its own."""
    name = notation.unused(f"·{origin.name}")
    kind = "vector" if origin.is_vector else "real"
    structure = origin.structure if origin.structure and is_symmetric(expr, indices) else ""
    multiplier = notation.declare(name, "dual multiplier", indices, kind, origin.space, structure)
    return Constraint(expr, cone, indices, multiplier, origin)


@dataclass(frozen=True)
class Dual:
    """Maximise `objective` over `unknowns`, subject to `constraints`."""

    objective: Expr
    constraints: tuple[Constraint, ...]
    unknowns: tuple[Symbol, ...]

    @property
    def equalities(self) -> list[Constraint]:
        return [c for c in self.constraints if c.is_equality]

    @property
    def inequalities(self) -> list[Constraint]:
        return [c for c in self.constraints if c.is_inequality]

    def range_of(self, multiplier: Symbol, indices: tuple[Index, ...]) -> Expr:
        """The guard outside which a multiplier has no entries."""
        if not any(e.has_conditions for e in (self.objective, *(c.expr for c in self.constraints))):
            return ONE
        return guards.range_of(self.lagrangian, multiplier, indices)

    @cached_property
    def lagrangian(self) -> Expr:
        """Stationary in the unknowns at the optimum, which fixes the constraints' multipliers."""
        return self.objective + products(self.constraints)


def written_objective(objective: Expr, sign: int, notation: Notation) -> Node:
    shown = objective * sign
    if not notation.index_sets:
        # Multiplied out, the terms of a square over a multiplier are not concave one by one.
        shown = total(s if is_quotient(s) else expand(s) for s in shown.summands())
    return notation.write(tidy(shown))


def written_constraints(
    conditions: tuple[Constraint, ...], notation: Notation
) -> list[WrittenConstraint]:
    """Equalities first and simple bounds last, with two bounds on one thing as a chain."""
    cases = by_cases([_at_first_indices(condition, notation) for condition in conditions])
    links = [written_condition(case, notation)[0] for case in cases]
    chains = chained(links)
    chains.sort(key=lambda chain: (not chain[0].is_equality, isinstance(chain[-1].left, Name)))
    return [link for chain in chains for link in chain]


def _at_first_indices(condition: Constraint, notation: Notation) -> Constraint:
    """Bounds on α[i] and on α[j] must look alike to make a chain."""
    copies = {index: fresh(index.set) for index in condition.indices}
    naming = notation.name_for(copies.values())
    renaming = {index: naming[copy] for index, copy in copies.items()}
    renamed = condition.mapped(lambda expr: expr.renamed(renaming))
    return replace(renamed, indices=tuple(renaming.values()))


def chained(constraints: Iterable[WrittenConstraint]) -> list[list[WrittenConstraint]]:
    links, chains = list(constraints), []
    while links:
        link = links.pop(0)
        opposite = (link.left, FLIPPED[link.relation], link.where)
        partner = next((c for c in links if (c.left, c.relation, c.where) == opposite), None)
        if partner is None or link.is_equality:
            chains.append([link])
            continue
        links.remove(partner)
        low, high = (link, partner) if link.relation in (">=", ">>") else (partner, link)
        start = replace(low, left=low.right, relation=high.relation, right=low.left)
        chains.append([start, replace(high, chained=True)])
    return chains


def written_condition(condition: Constraint, notation: Notation) -> tuple[WrittenConstraint, Node]:
    """Multipliers on the left and data on the right, without a factor that they share.

    Also returns the positive factor by which the condition was divided.
    """
    naming = notation.name_for(condition.indices)
    if (where := condition.where) != ONE and not condition.is_semidefinite:
        inside = as_printed(condition).mapped(lambda expr: guards.within(expr, where))
        link, divisor = _written_everywhere(inside, notation)
        return confined(link, where.renamed(naming), notation), divisor
    return _written_everywhere(as_printed(condition), notation)


def _written_everywhere(
    condition: Constraint, notation: Notation
) -> tuple[WrittenConstraint, Node]:
    naming = notation.name_for(condition.indices)
    condition = condition.mapped(lambda expr: expr.renamed(naming))
    expr = condition.expr
    if condition.cone == cones.SECOND_ORDER:
        indices = notation.ordered(expr.free)
        limit = notation.write(tidy(condition.limit), indices)
        norm = written_length(condition.norm, condition.parts, indices, notation)
        return WrittenConstraint(norm, "<=", limit, notation.names(indices)), syntax.ONE
    left = total(s for s in expr.summands() if s.has("multiplier")) or expr
    shared = next(common_factor(left).opened())
    # A matrix stays semidefinite only if all its entries are divided by the same number.
    entry = tuple(naming.values())[-2:] if condition.is_semidefinite else ()
    _, data = shared.split(
        lambda f: varies(f) or not is_positive(f.expr()) or not f.free.isdisjoint(entry)
    )
    scale = data.closed() * content(left)
    signs = [1 if coefficient > 0 else -1 for coefficient in left.terms.values()]
    side = -1 if (sum(signs) or next(iter(signs), 1)) < 0 else 1
    left, right = (tidy(divide(part, scale * side)) for part in (left, expand(left - expr)))
    if not right and len(left) == 2 and min(left.terms.values()) < 0:
        first, second = left.summands()
        left, right = first, -second
        if (len(second.free), len(second.symbols)) > (len(first.free), len(first.symbols)):
            left, right, side = right, left, -side
    indices = notation.ordered((left.free | right.free) - set(entry)) + entry
    space = condition.multiplier.space if condition.multiplier.is_vector else None
    relation = condition.cone.relation if side > 0 else FLIPPED[condition.cone.relation]
    trees = [notation.write(part, indices) for part in (left, right, scale)]
    link = WrittenConstraint(trees[0], relation, trees[1], notation.names(indices), space=space)
    return link, trees[2]


def as_printed(condition: Constraint) -> Constraint:
    """√S ≤ c is shown as S ≤ c², unless √S is the norm of one vector or c is not data."""
    if condition.cone != cones.SECOND_ORDER or condition.norm.head:
        return condition
    plain = replace(condition, cone=cones.NONNEGATIVE, parts=())
    if degree(condition.expr, is_multiplier) == 1:
        return plain
    first, *others = condition.parts
    is_column = first.weight == ONE and any(symbol.rank for symbol in first.expr.symbols)
    is_one_vector = not others and (is_column if first.bound else first.expr.is_vector)
    if is_one_vector or condition.limit.has("multiplier") or not is_nonnegative(condition.limit):
        return condition
    return replace(
        plain, expr=expand_around_squares(square(condition.limit) - squares(condition.parts))
    )


def written_length(
    norm: Norm, parts: Iterable[Part], indices: tuple[Index, ...], notation: Notation
) -> Node:
    """A norm, without a minus sign that it ignores."""
    facing = (
        replace(part, expr=-part.expr) if max(part.expr.terms.values(), default=0) < 0 else part
        for part in parts
    )
    return notation.write(tidy(norm.of(facing)), indices)


def written_dual(dual: Dual, objective: Node, primal: Problem, notation: Notation) -> Problem:
    constraints = written_constraints(dual.constraints, notation)
    unknowns = tuple(
        Declaration(
            symbol._replace(role="unknown", kind="vector" if symbol.is_vector else "real"),
            notation.name_of(symbol).indices,
        )
        for symbol in dual.unknowns
    )
    trees = [objective, *(link.residual for link in constraints)]
    parts = [
        part
        for tree in trees
        for part in syntax.walk(tree)
        if isinstance(part, Name | Sum | syntax.Array)
    ]
    used = {i for part in parts for i in part.indices} | {i for d in unknowns for i in d.indices}
    used.update(*(link.indices for link in constraints))
    return Problem(
        title=f"Dual of: {primal.title}" if primal.title else "",
        indices={i: s for i, s in notation.index_sets.items() if i in used or i in primal.indices},
        givens=primal.givens,
        unknowns=unknowns,
        sense="maximize" if primal.sense == "minimize" else "minimize",
        objective=objective,
        constraints=tuple(constraints),
        habits=primal.habits,
    )
