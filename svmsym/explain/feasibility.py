"""What can be said, for all data at once, about whether some point meets the constraints."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import sympy

from svmsym.algebra import guards
from svmsym.algebra.building import ONE, ZERO, delta, divide
from svmsym.algebra.rewriting import degree, expand, gather, substitute, without
from svmsym.algebra.signs import is_nonnegative, is_nonzero, is_positive
from svmsym.algebra.symmetry import is_definite
from svmsym.algebra.terms import Expr, Index, fresh
from svmsym.duality.determinants import matrices_under
from svmsym.duality.program import Definition, Program, has_unknown, is_unknown
from svmsym.duality.substituting import linear_in
from svmsym.errors import SvmsymError
from svmsym.explain.board import Board
from svmsym.explain.checks.points import entries
from svmsym.explain.checks.proving import Prover
from svmsym.explain.steps import Prose, listed, prose
from svmsym.language import syntax
from svmsym.language.functions import POWER, needs_positive
from svmsym.language.problem import Symbol


@dataclass(frozen=True, eq=False)
class _Demand:
    """residual `relation` 0, where the relation is "==", "<=" or "<".

    With the row and the column of an `entry`, "<" says that the matrix is negative definite.
    """

    residual: Expr
    relation: str
    entry: tuple[Index, ...] = ()

    def is_met(self) -> bool:
        room = expand(-self.residual)
        if self.entry:
            return is_definite(room, self.entry)
        if self.relation == "==":
            return not room
        return is_positive(guards.for_signs(room)) if self.relation == "<" else is_nonnegative(room)


def has_domain(program: Program) -> bool:
    return bool(_domains(program) or _definite(program))


def _definite(program: Program) -> list[_Demand]:
    """That each matrix under logdet is positive definite."""
    functions = (program.objective, *(r.expr for r in program.constraints))
    matrices = (found for function in functions for found in matrices_under("logdet", function))
    return [_Demand(-matrix, "<", entry) for matrix, entry in matrices if matrix.has("unknown")]


def _domains(program: Program) -> list[Expr]:
    """What a logarithm, a root or a division needs to be positive, where the unknowns decide."""
    functions = (program.objective, *(r.expr for r in program.constraints))
    return list(dict.fromkeys(argument for f in functions for argument in _arguments(f)))


def _arguments(expr: Expr) -> Iterator[Expr]:
    for term in expr.opened():
        for factor, power in term.factors.items():
            is_log = needs_positive(factor.head)
            argument = factor.args[0] if is_log or factor.head == "group" else factor.expr()
            is_root = Fraction(power).denominator > 1
            is_safe = (
                is_nonnegative if (is_root and not is_log) or factor.head == POWER else is_positive
            )
            if (is_log or is_root or power < 0) and has_unknown(factor):
                yield from [argument] * (not is_safe(argument))
            for part in factor.args:
                yield from _arguments(part)


def feasibility(board: Board, strictly: bool) -> tuple[Prose, bool]:
    """A sentence on Slater's point, and whether sympy confirms the values that it names.

    New unknowns can always be chosen last, so only the constraints that were stated count.
    """
    stated = board.duality.stated
    demands = [_Demand(-argument, "<") for argument in _domains(stated)] + _definite(stated)
    for r in stated.constraints:
        if r.is_semidefinite:
            demands.append(_Demand(-r.expr, "<", r.indices[-2:]))
            continue
        is_strict = strictly and degree(r.expr, is_unknown) > 1
        demands.append(_Demand(-r.expr, "==" if r.is_equality else "<" if is_strict else "<="))
    if not demands:
        return prose("One always does, since the problem was stated without any."), True
    slacks, rest = _without_slacks(demands, stated.unknowns)
    values = _constants(board, rest)
    if values is None:
        return _in_doubt(board, rest), True
    settings = board.sampler.settings(values)
    parts = [
        prose(
            "with {}", listed(syntax.relate(board.entry(s.symbol), "==", s.value) for s in settings)
        )
    ] * bool(settings)
    parts += [prose("by the choice of {}", listed(map(board.entry, slacks)))] * bool(slacks)
    written = board.notation.written
    pairs = [(written(d.residual), written(_at(d, values).residual)) for d in rest]
    sentence = prose("One always does" + ", {}" * len(parts) + ".", *parts)
    return sentence, board.sampler.agree(pairs, settings)


def _without_slacks(
    demands: list[_Demand], unknowns: tuple[Symbol, ...]
) -> tuple[list[Symbol], list[_Demand]]:
    """An unknown that can meet all the demands on it is chosen last, which settles those."""
    for unknown in reversed(unknowns):
        own = [demand for demand in demands if unknown in demand.residual.symbols]
        if own and _can_meet(unknown, own):
            slacks, rest = _without_slacks([d for d in demands if d not in own], unknowns)
            return sorted([*slacks, unknown], key=unknowns.index), rest
    return [], demands


def _can_meet(unknown: Symbol, demands: list[_Demand]) -> bool:
    """By solving its one equality entry by entry, or by going far enough in one direction."""
    if unknown.structure or any(demand.entry for demand in demands):
        indices = tuple(map(fresh, unknown.sets))
        steps = (Definition(unknown, indices, _unit(unknown, indices) * side) for side in (1, -1))
        is_affine = all(degree(d.residual, unknown.__eq__) == 1 for d in demands)
        return is_affine and any(all(_gains(d, step) for d in demands) for step in steps)
    if any(demand.relation == "==" for demand in demands):
        residual = expand(demands[0].residual)
        indices = tuple(residual.free)
        scale = linear_in(residual, unknown, indices) if len(demands) == 1 else None
        return scale is not None and guards.divides(scale.value, residual)
    parts = [
        part
        for demand in demands
        for part in gather(
            expand(guards.unguarded(demand.residual)), lambda factor: unknown in factor.symbols
        )
        if unknown in part.key.symbols
    ]
    is_affine = all(
        [f.head for f in part.key.factors()] == ["ref"] and degree(part.key, is_unknown) == 1
        for part in parts
    )
    is_everywhere = all(unknown in expand(demand.residual).symbols for demand in demands)
    return (
        is_affine
        and is_everywhere
        and not unknown.is_vector
        and any(all(is_positive(part.cofactor * side) for part in parts) for side in (-1, 1))
    )


def _unit(unknown: Symbol, indices: tuple[Index, ...]) -> Expr:
    """1, or the identity for a symmetric matrix."""
    return delta(*indices[-2:]) if unknown.structure else ONE


def _gains(demand: _Demand, step: Definition) -> bool:
    """Whether this step of an unknown leads strictly inside, so that enough of them meet it."""
    if demand.relation == "==" or step.symbol.is_vector:
        return False
    slope = _at(demand, [step]).residual - without(demand.residual, step.symbol)
    return replace(demand, residual=slope, relation="<").is_met()


def _at(demand: _Demand, values: list[Definition]) -> _Demand:
    residual = demand.residual
    for value in values:
        residual = substitute(residual, value.symbol, value.indices, value.value)
    return replace(demand, residual=residual)


def _constants(board: Board, demands: list[_Demand]) -> list[Definition] | None:
    """One value for all entries of each unknown, such as 0 or 1/N, that meets every demand."""
    values: list[Definition] = []
    for unknown in board.duality.stated.unknowns:
        if all(unknown not in demand.residual.symbols for demand in demands):
            continue
        indices = board.notation.indices_of(unknown)
        own = [d for d in demands if set(filter(is_unknown, d.residual.symbols)) == {unknown}]
        options = (
            Definition(unknown, indices, value) for value in _candidates(unknown, indices, own)
        )
        if (found := next((v for v in options if _meets(own, [v])), None)) is None:
            return None
        values.append(found)
    return values if _meets(demands, values) else None


def _meets(demands: list[_Demand], values: list[Definition]) -> bool:
    try:
        return all(_at(demand, values).is_met() for demand in demands)
    except (SvmsymError, ZeroDivisionError):  # The values lie outside a function's domain.
        return False


def _candidates(
    unknown: Symbol, indices: tuple[Index, ...], demands: list[_Demand]
) -> Iterator[Expr]:
    """0, the values at which an affine demand is tight, and a few others."""
    yield ZERO
    if unknown.is_vector:
        return
    unit = _unit(unknown, indices)
    for demand in demands:
        if degree(demand.residual, is_unknown) == 1:
            offset = expand(without(demand.residual, unknown))
            slope = expand(substitute(demand.residual, unknown, indices, unit)) - offset
            if is_nonzero(slope) and not (offset.free or slope.free or slope.is_vector):
                yield expand(divide(-offset, slope)) * unit
    yield from (unit, unit * Fraction(1, 2), -unit)


def _in_doubt(board: Board, demands: list[_Demand]) -> Prose:
    if any(_fails_for_some_data(board, demand) for demand in demands if not demand.entry):
        return prose("That depends on the data; solving reports it if there is no such point.")
    return prose("That is not settled here; solving reports constraints that cannot be met.")


def _fails_for_some_data(board: Board, demand: _Demand) -> bool:
    """Whether data, with 0 or ±1 for every number, add a demand's entries up to a contradiction."""
    tree = board.notation.written(demand.residual)
    free = [
        s for s in demand.residual.symbols if s.role == "given" and s.kind in ("real", "vector")
    ]
    beside = (term.symbols for term in expand(demand.residual).summands() if term.has("unknown"))
    coefficients = frozenset[Symbol]().union(*beside)
    prover = Prover(board.sampler)
    # A given that stands in any condition keeps the sampler's values, and so its sizes.
    drawn = board.sampler.patterns_for([tree])[0].keys() & syntax.names_in(tree)
    if not (drawn or demand.residual.has_conditions):
        prover.sizes = dict.fromkeys(prover.sizes, 2)  # so that both classes are as many
    for point in prover.points([tree]) if free and degree(demand.residual, is_unknown) == 1 else ():
        for level in (1, -1):
            for symbol in free:
                value = sympy.Integer(0 if symbol in coefficients else level)
                point.values[symbol.name] = np.full(point.values[symbol.name].shape, value)
            excess = sympy.expand(sum(entries(point, tree)))
            if excess.is_positive or (demand.relation == "==" and excess.is_nonzero):
                return True
    return False
