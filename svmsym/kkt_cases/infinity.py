"""A polynomial problem far from the origin: proofs that it has an optimum, or is unbounded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import lcm, prod
from typing import Any

from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx, fmpq_poly

from numeric.exact.fields import BITS
from svmsym.kkt_cases.polynomials import Polynomial, System

POLYA = 12
"""A form that is positive on an orthant has no negative coefficient once it is multiplied by a
high enough power of the sum of its variables (Pólya). This is the power that is tried."""
GRID = 81
"""How many points with small whole coordinates are tried, as starts and as directions."""

Vector = tuple[Any, ...]


def is_confined(system: System) -> bool:
    """Whether the feasible points below any level are proved to form a bounded set.

    If they did not, they would run off in a direction at which no highest-degree part of the
    objective or of a constraint is positive. Every direction is ruled out, orthant by orthant.
    """
    if system.surds.is_rational:
        forms = _leading_forms(_functions(system))
        return not any(_left_open(rays, forms, system) for rays in _cones(system, forms))
    for place, signs in enumerate(product((1, -1), repeat=system.size)):
        forms = _leading_forms([_rounded_down(system, f, signs) for f in _functions(system)])
        if _left_open(list(_cones(system, forms))[place], forms, system):
            return False
    return True


def _rounded_down(system: System, function: Polynomial, signs: tuple[int, ...]) -> Polynomial:
    """With rationals for its surds, so that in the orthant of these signs it is no greater."""
    surds: dict[tuple[int, ...], Any] = defaultdict(fmpq_poly)
    for (*powers, last), coefficient in function.terms():
        surds[*powers, 0] += coefficient * fmpq_poly([0, 1]) ** int(last)
    terms = {}
    for powers, surd in surds.items():
        value = system.surds.field.value(surd)
        sign = prod(side ** int(power) for side, power in zip(signs, powers, strict=False))
        terms[powers] = value - sign * abs(value) * (surd.degree() > 0) / 2 ** (BITS - 4)
    return function.context().from_dict(terms)


def _functions(system: System) -> list[Polynomial]:
    """Each must stay below some level."""
    links = zip(system.residuals, system.statement.links, strict=True)
    return [system.objective, *system.residuals, *(-g for g, link in links if link.is_equality)]


def _leading_forms(functions: list[Polynomial]) -> list[Polynomial]:
    functions = [f for f in functions if f.total_degree() > 0]
    floors = (floor for f in functions if (floor := _quadratic_floor(f)) != f)
    return [_top(f) for f in (*functions, *floors)]


def _top(function: Polynomial) -> Polynomial:
    highest = function.total_degree()
    return function.context().from_dict({m: c for m, c in function.terms() if sum(m) == highest})


def _quadratic_floor(function: Polynomial) -> Polynomial:
    """Up to a constant, x² lies below any polynomial in x alone with a positive even lead."""
    for place, variable in enumerate(function.context().gens()):
        own = {m: c for m, c in function.terms() if m[place]}
        power = function.degrees()[place]
        is_alone = all(sum(m) == m[place] for m in own)
        if power > 2 and power % 2 == 0 and is_alone and own[max(own)] > 0:
            function += variable**2 - function.context().from_dict(own)
    return function


def _cones(system: System, forms: list[Polynomial]) -> Iterator[list[Vector]]:
    """For each orthant, the edges of the cone in which no linear form is positive."""
    size = system.size
    linear = [f for f in forms if f.total_degree() == 1]
    walls = list(
        {tuple(f.derivative(k)(*_padded(system, ())) for k in range(size)) for f in linear}
    )
    axes = [tuple(fmpq(int(j == k)) for j in range(size)) for k in range(size)]
    edges = set()
    for chosen in combinations([*walls, *axes], size - 1):
        # The signed minors of n − 1 rows make a vector that is orthogonal to each.
        edge = tuple(fmpq_mat([*map(list, chosen), list(axis)]).det() for axis in axes)
        if length := max(map(abs, edge)):
            edges |= {tuple(side * entry / length for entry in edge) for side in (1, -1)}
    allowed = sorted(e for e in edges if all(f(*_padded(system, e)) <= 0 for f in linear))
    for signs in product((1, -1), repeat=size):
        yield [e for e in allowed if all(s * entry >= 0 for s, entry in zip(signs, e, strict=True))]


def _padded(system: System, point: Vector) -> list[Any]:
    """With 0 for the ring's other variables."""
    return [*map(fmpq, point), *[fmpq(0)] * (system.objective.context().nvars() - len(point))]


def _along(
    system: System, function: Polynomial, start: Vector, rays: Sequence[Vector]
) -> Polynomial:
    """The function at start + Σ sₖ·rays[k], as a polynomial in the s."""
    ring = fmpq_mpoly_ctx.get(("s", len(rays)), "lex")
    columns = zip(_padded(system, start), *(_padded(system, ray) for ray in rays), strict=True)
    entries = (
        sum((s * step for s, step in zip(ring.gens(), steps, strict=True)), ring.constant(first))
        for first, *steps in columns
    )
    return function.compose(*entries, ctx=ring)


def _left_open(rays: list[Vector], forms: list[Polynomial], system: System) -> bool:
    """A form that is never negative on the cone rules out each edge on which it is positive."""
    for form in forms if 0 < len(rays) <= 6 else ():
        inside = _along(system, form, (), rays)
        if all(c >= 0 for c in (inside * sum(inside.context().gens()) ** POLYA).coeffs()):
            kept = [ray for ray in rays if not form(*_padded(system, ray))]
            if len(kept) < len(rays):
                return _left_open(kept, forms, system)
    return bool(rays)


def escape(system: System, starts: Sequence[Vector]) -> tuple[Vector, Vector] | None:
    """A start and a direction, if some such ray is feasible in the end and improves for ever."""
    if not system.surds.is_rational:
        return None
    forms = _leading_forms(_functions(system))
    grid = sorted(product((0, 1, -1), repeat=system.size), key=lambda p: sum(map(abs, p)))
    grid = grid[:GRID]
    edges = (edge for rays in _cones(system, forms) for edge in rays)
    whole = (tuple(x * lcm(*(int(y.q) for y in edge)) for x in edge) for edge in edges)
    objective, *others = _functions(system)
    for direction in list(dict.fromkeys([*grid[1:], *whole]))[: 2 * GRID]:
        if any(form(*_padded(system, direction)) > 0 for form in forms):
            continue
        for start in (*starts, *grid):
            gain = _along(system, objective, start, [direction])
            residuals = (_along(system, g, start, [direction]) for g in others)
            if gain.total_degree() > 0 > gain.leading_coefficient() and all(
                not g or g.leading_coefficient() < 0 for g in residuals
            ):
                return start, direction
    return None
