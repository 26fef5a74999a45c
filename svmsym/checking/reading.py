"""A hand-written dual in the primal's terms, and in the form in which the rules hold their own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction

from svmsym.algebra.notation import Notation
from svmsym.algebra.terms import NO_SYMBOL, Expr
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.errors import InputError
from svmsym.language import syntax
from svmsym.language.cones import Cone
from svmsym.language.problem import Declaration, Problem, Symbol, WrittenConstraint, dimension_of
from svmsym.language.syntax import Apply, Name, Node, Number

DOMAIN = Symbol("·domain", "given")
"""The origin of a condition that a logarithm or a root imposes."""


class ForeignError(Exception):
    """The dual speaks of a given or an index set that the primal lacks. Holds its name."""


def aligned(claimed: Problem, primal: Problem) -> Problem:
    """The dual with the primal's givens, types and names of sets, and with its domain stated."""
    axes = _axes(claimed, primal)
    spaces = {dimension_of(s.space): s.space for s in primal.symbols.values() if s.is_vector}
    givens = {d.symbol.name for d in primal.givens}
    trees = [claimed.objective, *(link.residual for link in claimed.constraints)]
    used = {name for tree in trees for name in syntax.names_in(tree)}
    if foreign := sorted({d.symbol.name for d in claimed.givens} & used - givens):
        raise ForeignError(foreign[0])
    if foreign := [size for size in claimed.sets if axes.get(size, size) not in primal.sets]:
        raise ForeignError(foreign[0])

    indices = {index: axes.get(size, size) for index, size in claimed.indices.items()}
    taken = {*claimed.symbols, *claimed.indices, *givens, *primal.sets}

    def unused(name: str) -> str:
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    for index, size in primal.indices.items():
        if size not in indices.values():
            indices[unused(index)] = size
    names = {size: axes.get(size, size) for size in claimed.sets}
    unknowns = []
    for declaration in claimed.unknowns:
        old = declaration.symbol
        names[old.name] = unused(old.name) if old.name in {*givens, *primal.sets} else old.name
        space = (
            spaces.get(axes.get(dimension_of(old.space), ""), old.space) if old.is_vector else ""
        )
        sets = tuple(names[size] for size in old.sets)
        new = Symbol(names[old.name], "multiplier", sets, old.kind, space)
        unknowns.append(Declaration(new, declaration.indices))

    objective = _renamed(claimed.objective, names)
    links = (
        replace(c, left=_renamed(c.left, names), right=_renamed(c.right, names), multiplier=None)
        for c in claimed.constraints
    )
    stated = Problem(
        claimed.title, indices, primal.givens, tuple(unknowns), claimed.sense, objective, (*links,)
    )
    return replace(stated, constraints=(*stated.constraints, *_domain(stated)))


def _axes(claimed: Problem, primal: Problem) -> dict[str, str]:
    """What the primal calls each index set and vector space, as the givens they share show it."""
    axes: dict[str, str] = {}
    for symbol in (d.symbol for d in claimed.givens):
        own = primal.symbols.get(symbol.name)
        if own is None or own.role != "given":
            continue
        is_alike = (len(own.sets), own.is_vector) == (len(symbol.sets), symbol.is_vector)
        pairs = zip(symbol.axes, own.axes, strict=True) if is_alike else None
        if pairs is None or any(axes.setdefault(a, b) != b for a, b in pairs):
            shape = f"over {', '.join(own.sets)}" if own.sets else "without an index"
            raise InputError(
                f"the dual declares {own.name} otherwise than the primal, where it is a "
                f"{'vector' if own.is_vector else 'number'} {shape}. Copy the primal's `index` "
                "and `given` lines."
            )
    return axes


def _renamed(node: Node, names: Mapping[str, str]) -> Node:
    if isinstance(node, Name):
        return replace(node, name=names.get(node.name, node.name))
    return syntax.map_children(node, lambda child: _renamed(child, names))


def _domain(problem: Problem) -> Iterator[WrittenConstraint]:
    """What stands in a logarithm or under a root is not negative."""
    unknowns = {d.symbol.name for d in problem.unknowns}
    trees = [problem.objective, *(link.residual for link in problem.constraints)]
    parts = (part for tree in trees for part in syntax.walk(tree) if isinstance(part, Apply))
    for base in dict.fromkeys(part.args[0] for part in parts if _restricts(part)):
        if syntax.names_in(base) & unknowns:
            yield WrittenConstraint(base, ">=", syntax.ZERO, syntax.free_indices(base), DOMAIN.name)


def _restricts(node: Apply) -> bool:
    if node.head != "^":
        return node.head in ("log", "sqrt")
    exponent = syntax.unsigned(node.args[1])[1]
    return not (isinstance(exponent, Number) and exponent.value.denominator == 1)


def limit(expr: Expr, cone: Cone, origin: Symbol = NO_SYMBOL) -> Constraint:
    """A condition that is only compared, and so has no price beyond its kind."""
    price = NO_SYMBOL._replace(kind="vector", space=expr.space) if expr.is_vector else NO_SYMBOL
    return Constraint(expr, cone, tuple(sorted(expr.free)), price, origin)


def as_dual(problem: Problem, notation: Notation) -> Dual:
    """Always to be maximised, so the objective of one that is minimised changes its sign."""
    conditions = (
        limit(-notation.read(c.residual), c.cone, DOMAIN if c.multiplier else NO_SYMBOL)
        for c in problem.constraints
    )
    objective = notation.read(problem.objective) * Fraction(-problem.sign)
    return Dual(objective, tuple(conditions), tuple(d.symbol for d in problem.unknowns))
