"""A hand-written dual in the primal's terms, and in the form in which the rules hold their own."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice, permutations

from svmsym.algebra.notation import Notation
from svmsym.algebra.terms import NO_SYMBOL, Expr
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual, written_condition
from svmsym.duality.quadratics import undefined_calls
from svmsym.duality.refusals import quote_call
from svmsym.errors import InputError, UnsupportedError
from svmsym.language import syntax
from svmsym.language.cones import Cone
from svmsym.language.functions import must_be_positive
from svmsym.language.problem import Declaration, Problem, Symbol, WrittenConstraint, dimension_of
from svmsym.language.syntax import Entry, Name, Node

DOMAIN = Symbol("·domain", "given")
"""The origin of a constraint that a logarithm or a root imposes."""
MAX_CORRESPONDENCES = 24
"""Every order of four givens of one shape."""


class ForeignError(Exception):
    """The dual speaks of a given or an index set that the primal lacks, named in the message."""


def correspondences(claimed: Problem, primal: Problem) -> list[dict[str, str]]:
    """The ways to read the dual's givens, index sets and spaces as the primal's that are likeliest.

    A given stands for the primal's of the same name. One with another name stands for any that is
    left and has its shape. Only if the shared names do not fit are they matched by shape too.
    """
    used = {name for tree in claimed.trees for name in syntax.names_in(tree)}
    theirs = {d.symbol.name: d.symbol for d in primal.givens}
    mine = [d.symbol for d in claimed.givens if d.symbol.name in used | theirs.keys()]
    others = [symbol for symbol in mine if symbol.name not in theirs]
    named: dict[str, str] | None = {}
    for symbol in (symbol for symbol in mine if symbol.name in theirs):
        if (named := _extended(named or {}, symbol, theirs[symbol.name])) is None:
            break
    free = list(theirs.values())
    found = _by_shape({}, mine, free) if named is None else _by_shape(named, others, free)
    if not (givens := list(islice(found, MAX_CORRESPONDENCES))):
        if named is None:
            own = theirs[symbol.name]
            shape = f"over {', '.join(own.sets)}" if own.sets else "without an index"
            raise InputError(
                f"the dual declares {own.name} otherwise than the primal, where it is a "
                f"{'vector' if own.is_vector else 'number'} {shape}. Copy the primal's `index` "
                "and `given` lines."
            )
        prefixes = enumerate(others, start=1)
        raise ForeignError(
            next(s.name for end, s in prefixes if not any(_by_shape(named, others[:end], free)))
        )
    best = max(_likeness(names, claimed, primal) for names in givens)
    likeliest = (names for names in givens if _likeness(names, claimed, primal) == best)
    return [whole for names in likeliest for whole in _with_sets(names, claimed, primal)]


def _likeness(names: dict[str, str], claimed: Problem, primal: Problem) -> int:
    """How many types, defaults and names agree, as eps does with epsilon and Cost with C."""
    theirs, count = {d.symbol.name: d for d in primal.givens}, 0
    for mine in (d for d in claimed.givens if d.symbol.name in names):
        other = theirs[names[mine.symbol.name]]
        short, long = sorted((d.symbol.name.casefold() for d in (mine, other)), key=len)
        count += long.startswith(short) + (mine.symbol.kind == other.symbol.kind)
        count += mine.default is not None and mine.default == other.default
    return count


def written_out(claimed: Problem, primal: Problem) -> Problem:
    """A given of the dual's own whose default is a formula, as in U = 1/N, stands for it."""
    formulas: dict[str, Node] = {}

    def replaced(node: Node) -> Node:
        if isinstance(node, Name):
            return formulas.get(node.name, node)
        return syntax.map_children(node, replaced)

    for symbol, default in ((d.symbol, d.default) for d in claimed.givens):
        if symbol.name not in primal.symbols and default and syntax.names_in(default):
            formulas[symbol.name] = replaced(default)
    links = (_mapped(link, replaced) for link in claimed.constraints)
    return replace(claimed, objective=replaced(claimed.objective), constraints=tuple(links))


def _extended(names: dict[str, str], mine: Symbol, theirs: Symbol) -> dict[str, str] | None:
    """With one given read as another, and so each of its axes too; None if they do not fit."""
    if (len(mine.sets), mine.is_vector) != (len(theirs.sets), theirs.is_vector):
        return None
    if mine.within and not theirs.within:
        return None
    longer = {**names, mine.name: theirs.name}
    pairs = [*zip(mine.axes, theirs.axes, strict=True)]
    pairs += [(mine.within, theirs.within)] * bool(mine.within)
    return longer if all(longer.setdefault(a, b) == b for a, b in pairs) else None


def _by_shape(
    names: dict[str, str], mine: list[Symbol], theirs: list[Symbol]
) -> Iterator[dict[str, str]]:
    if not mine:
        yield names
        return
    for other in sorted(theirs, key=lambda other: other.kind != mine[0].kind):
        if other.name not in names.values() and (longer := _extended(names, mine[0], other)):
            yield from _by_shape(longer, mine[1:], theirs)


def _with_sets(names: dict[str, str], claimed: Problem, primal: Problem) -> list[dict[str, str]]:
    """An index set that no given runs over keeps its name, or takes one that is left."""
    names = {size: size for size in claimed.sets if size in primal.sets} | names
    unmatched = [size for size in claimed.sets if size not in names]
    left = [size for size in primal.sets if size not in names.values()]
    if len(unmatched) > len(left):
        raise ForeignError(unmatched[-1])
    orders = permutations(left, len(unmatched))
    return [names | dict(zip(unmatched, order, strict=True)) for order in orders]


def aligned(claimed: Problem, primal: Problem, correspondence: Mapping[str, str]) -> Problem:
    """The dual with the primal's givens, types and names of sets, and with its domain stated."""
    names = dict(correspondence)
    spaces = {dimension_of(s.space): s.space for s in primal.symbols.values() if s.is_vector}
    givens = {d.symbol.name for d in primal.givens}
    indices = {index: names.get(size, size) for index, size in claimed.indices.items()}
    taken = {*claimed.symbols, *claimed.indices, *givens, *primal.sets}

    def unused(name: str) -> str:
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    for index, size in primal.indices.items():
        if size not in indices.values():
            indices[unused(index)] = size
    unknowns = []
    for declaration in claimed.unknowns:
        old = declaration.symbol
        names[old.name] = unused(old.name) if old.name in {*givens, *primal.sets} else old.name
        space = (
            spaces.get(names.get(dimension_of(old.space), ""), old.space) if old.is_vector else ""
        )
        sets = tuple(indices[index] for index in declaration.indices)
        new = Symbol(names[old.name], "multiplier", sets, old.kind, space, old.rank, old.structure)
        unknowns.append(Declaration(new, declaration.indices))

    objective = _renamed(claimed.objective, names)
    links = (
        replace(_mapped(c, partial(_renamed, names=names)), multiplier=None)
        for c in (link.by_entries for link in claimed.constraints)
    )
    stated = Problem(
        claimed.title, indices, primal.givens, tuple(unknowns), claimed.sense, objective, (*links,)
    )
    return replace(stated, constraints=(*stated.constraints, *_domain(stated)))


def _mapped(link: WrittenConstraint, change: Callable[[Node], Node]) -> WrittenConstraint:
    where = link.where and change(link.where)
    return replace(link, left=change(link.left), right=change(link.right), where=where)


def _renamed(node: Node, names: Mapping[str, str]) -> Node:
    if isinstance(node, Name | Entry):
        node = replace(node, name=names.get(node.name, node.name))
    return syntax.map_children(node, lambda child: _renamed(child, names))


def _domain(problem: Problem) -> Iterator[WrittenConstraint]:
    """What stands in a logarithm or under a root is not negative."""
    unknowns = {d.symbol.name for d in problem.unknowns}
    for base in dict.fromkeys(base for tree in problem.trees for base in must_be_positive(tree)):
        if syntax.names_in(base) & unknowns:
            yield WrittenConstraint(base, ">=", syntax.ZERO, syntax.free_indices(base), DOMAIN.name)


def constraint_on(expr: Expr, cone: Cone, origin: Symbol = NO_SYMBOL) -> Constraint:
    """A constraint that is only compared with others, and so needs no multiplier of its own."""
    multiplier = (
        NO_SYMBOL._replace(kind="vector", space=expr.space) if expr.is_vector else NO_SYMBOL
    )
    return Constraint(expr, cone, tuple(sorted(expr.free)), multiplier, origin)


def as_dual(problem: Problem, notation: Notation) -> Dual:
    """Always to be maximised, so the objective of one that is minimised changes its sign."""
    constraints = (
        constraint_on(-notation.read(c.residual), c.cone, DOMAIN if c.multiplier else NO_SYMBOL)
        for c in problem.constraints
    )
    objective = notation.read(problem.objective) * Fraction(-problem.sign)
    dual = Dual(objective, tuple(constraints), tuple(d.symbol for d in problem.unknowns))
    for call in undefined_calls([objective, *(c.expr for c in dual.constraints)]):
        raise UnsupportedError(
            f"the dual holds `{quote_call(notation, call)}`, which has no value for some data "
            "that the primal's types allow. Where a matrix P may be singular, write a further "
            "unknown z for inv(P)*r, and the constraint P*z == r."
        )
    return dual


def as_problem(dual: Dual, claimed: Problem, notation: Notation) -> Problem:
    """The inverse of `as_dual`, with the givens of `claimed`."""
    unknowns = tuple(Declaration(s, notation.name_of(s).indices) for s in dual.unknowns)
    links = tuple(written_condition(c, notation)[0] for c in dual.constraints)
    objective = notation.write(dual.objective)
    return Problem("", notation.index_sets, claimed.givens, unknowns, "maximize", objective, links)
