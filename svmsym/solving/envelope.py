"""The derivative of the optimum with respect to each given.

By the envelope theorem it is the Lagrangian's, with the unknowns and multipliers held at the
optimum. That needs every optimum to give the same value. Where that is not evident, the problem is
solved again with the given moved a little each way, and the two values are compared.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from numeric.arrays import Floats, Numbers
from numeric.memory import require_array
from svmsym.algebra.building import power
from svmsym.algebra.collecting import tidy
from svmsym.algebra.rewriting import derivative
from svmsym.algebra.terms import Expr, Index
from svmsym.compile.compiled_dual import CompiledDual
from svmsym.compile.instance import Instance, as_fractions, dense
from svmsym.compile.values import bind_values
from svmsym.errors import SvmsymError, UnsupportedError, within_memory
from svmsym.language import syntax
from svmsym.language.problem import Problem, Symbol
from svmsym.language.syntax import Node
from svmsym.solving.attempt import MOST_RANGES
from svmsym.solving.lifting import surds_of, with_surds
from svmsym.solving.options import SolverOptions
from svmsym.solving.pipeline import solve_instance
from svmsym.solving.solution import Result

DISCRETE = ("sign", "indicator", "label")
EXACT_STEP, FLOAT_STEP = Fraction(1, 10**12), Fraction(1, 10**4)
"""By what share of its size a given is moved, if the solve is exact and if it is not."""
TOLERANCE = 1e-10
JUMP = 1e-3
"""The two sides agree if they differ by less than this share, or if that shrinks with the step."""
NOISE = 1e-7
"""A solve in floats may leave this much of a derivative that is 0."""
MOST_DIFFERENCES = 2500
KINK = "the optimum has a kink there, since the solution or its multipliers are not unique"


@dataclass(frozen=True)
class Derivative:
    """`formula` is the Lagrangian's derivative, for all `indices`, and `at_solution` its value.

    That is the optimum's derivative unless there is a `reason` why not. `exact` has it in fractions
    or surds. At a kink in a single number, `sides` are the slopes from below and from above, with
    None for a side that has no optimum.
    """

    formula: Node | None = None
    indices: tuple[str, ...] = ()
    at_solution: Floats | None = None
    exact: Numbers | None = None
    reason: str = ""
    sides: tuple[float | None, ...] = ()

    @property
    def value(self) -> Floats | None:
        return None if self.reason else self.at_solution


class Envelope(ABC):
    """An optimum with its Lagrangian."""

    instance: Instance
    objective: float
    is_exact: bool
    size: int = 0
    """The number of multipliers, by which to judge what another solve would cost."""

    @abstractmethod
    def slope(self, given: Symbol) -> Derivative:
        """The Lagrangian's. The message of an `UnsupportedError` is the reason why it has none."""

    @abstractmethod
    def moved(self, instance: Instance) -> Envelope | None:
        """For other data, or None if they have no optimum with multipliers."""

    def is_evident(self, given: Symbol) -> bool:
        """Whether all that the slope depends on is known to be unique."""
        return False


class Derivatives(Mapping[str, Derivative]):
    """By the name of each given that can vary continuously. Each is worked out when asked for."""

    def __init__(self, envelope: Envelope) -> None:
        self.envelope, problem = envelope, envelope.instance.problem
        self._givens = {
            d.symbol.name: d.symbol
            for d in problem.givens
            if d.symbol.kind not in DISCRETE and d.symbol.name not in _in_conditions(problem)
        }
        self._known: dict[str, Derivative] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._givens)

    def __len__(self) -> int:
        return len(self._givens)

    def __getitem__(self, name: str) -> Derivative:
        if name not in self._known:
            found, given = self.unexamined(name), self._givens[name]
            if not (found.reason or self.envelope.is_evident(given)):
                found = _examined(self.envelope, given, found)
            self._known[name] = replace(found, exact=None) if found.reason else found
        return self._known[name]

    def unexamined(self, name: str) -> Derivative:
        """The Lagrangian's derivative, which takes no further solve."""
        try:
            with np.errstate(all="ignore"):
                found = self.envelope.slope(self._givens[name])
        except UnsupportedError as reason:
            return Derivative(reason=str(reason))
        if found.reason:
            return found
        if found.at_solution is None or not np.isfinite(found.at_solution).all():
            return Derivative(reason="the Lagrangian has no finite derivative there")
        return found


def _in_conditions(problem: Problem) -> set[str]:
    """The givens that choose which terms there are."""
    parts = (part for tree in problem.trees for part in syntax.walk(tree))
    conditions = [part.condition for part in parts if isinstance(part, syntax.Where)]
    conditions += [link.where for link in problem.constraints if link.where is not None]
    return {name for condition in conditions for name in syntax.names_in(condition)}


def _examined(envelope: Envelope, given: Symbol, found: Derivative) -> Derivative:
    assert found.at_solution is not None
    size = np.abs(dense(envelope.instance.floats[given.name])).max() or 1.0
    floor = JUMP * abs(envelope.objective) / size
    step, jump = EXACT_STEP if envelope.is_exact else FLOAT_STEP, None
    for share in (step, step / 10):
        sides = [_beside(envelope, given, side * share, size) for side in (-1, 1)]
        if sides[0] is None or sides[1] is None:
            reason = "there is no optimum with multipliers for some values that are near"
            break
        before, jump = jump, np.abs(sides[1] - sides[0]).max()
        allowed = JUMP * max(np.abs(sides[0]).max(), np.abs(sides[1]).max(), floor) + NOISE * (
            not envelope.is_exact
        )
        if jump <= allowed or (before is not None and jump <= before / 2):
            return found
        reason = KINK
    slopes = () if given.axes else tuple(None if s is None else float(s) for s in sides)
    return replace(found, reason=reason, sides=slopes)


def _beside(envelope: Envelope, given: Symbol, share: Fraction, size: float) -> Floats | None:
    """The Lagrangian's derivative with the given moved in a seeded direction, within its type."""
    instance, name = envelope.instance, given.name
    value = dense(instance.floats[name])
    direction = np.random.default_rng(0).integers(1, 100, value.shape) / 100 if value.ndim else 1.0
    direction = direction * float(np.sign(float(share)))
    if given.structure:
        direction = (direction + np.swapaxes(direction, -1, -2)) / 2
        direction += np.eye(value.shape[-1]) * value.shape[-1] * (given.structure == "psd")
    if given.kind in ("positive", "nonnegative"):
        direction = np.where(value > 0, direction * value / size, np.abs(direction))
    move = np.asarray(np.frompyfunc(lambda d: Fraction(f"{d:.3g}"), 1, 1)(direction * size))
    if envelope.is_exact:
        start = instance.written[name] if instance.surds else as_fractions(instance.rationals[name])
        moved = np.asarray(start + abs(share) * move, dtype=object)
    else:
        moved = np.asarray(value + float(abs(share)) * move.astype(np.float64))
    try:
        other = envelope.moved(replace(instance, written={**instance.written, name: moved}))
        return other.slope(given).at_solution if other else None
    except SvmsymError:
        return None


class DualEnvelope(Envelope):
    """For a solve of the dual. The reformulated primal has no max or abs in its Lagrangian."""

    def __init__(self, functions: CompiledDual, result: Result) -> None:
        self._functions, self._result, self.instance = functions, result, result.instance
        self.objective = result.primal_objective or 0.0
        self.size = functions.layout(result.instance.sizes).size
        self.is_exact = result.attempt is not None and result.attempt.arithmetic != "float"

    def _formula(self, given: Symbol) -> tuple[Expr, tuple[Index, ...]]:
        duality = self._functions.duality
        indices = duality.notation.indices_of(given)
        slope = derivative(duality.program.lagrangian, given, indices) * duality.program.sign
        if (squaring := duality.squaring) is None:
            return slope, indices
        # The user's objective is scale·√(2f), or scale/√(2f), where f is the one minimised.
        scale, exponent = duality.notation.read(squaring.scale), -1 if squaring.inverted else 1
        twice = duality.squared.objective * 2
        by_scale = derivative(scale, given, indices) * power(twice, Fraction(exponent, 2))
        return by_scale + scale * slope * power(
            twice, Fraction(exponent - 2, 2)
        ) * exponent, indices

    def slope(self, given: Symbol) -> Derivative:
        result, functions, notation = (
            self._result,
            self._functions,
            self._functions.duality.notation,
        )
        if not result.has_multipliers:
            return Derivative(reason="no multipliers exist")
        if given.is_vector and result.kernel.hides(given.space):
            raise UnsupportedError("behind a kernel, the Lagrangian does not hold its coordinates")
        shape = self.instance.written[given.name].shape
        with within_memory():
            require_array(shape, f"the derivative by {given.name}, {{}} numbers,", copies=3)
        try:
            (slope, indices), values = self._formula(given), result.values
        except UnsupportedError:
            return self._by_differences(given)
        if functions.duality.squaring is not None and self.is_exact:
            values = _in_floats(result)

        def value(at: Mapping[str, Any]) -> Numbers:
            found = functions.evaluate(slope, at, indices)
            found = found[..., None] if given.is_vector and not slope.is_vector else found
            found = np.broadcast_to(found, shape)
            return (found + np.swapaxes(found, -1, -2)) / 2 if given.structure else found

        exact = None
        if result.exact is not None and values is result.values:
            surds = self._surds
            exact = surds.spelled(value(surds.values)) if surds else as_fractions(value(values))
        floats = np.array(value(values) if exact is None else exact, dtype=np.float64)
        return Derivative(
            notation.write(tidy(slope), indices), notation.names(indices), floats, exact
        )

    def _by_differences(self, given: Symbol) -> Derivative:
        """For a given under a function that has no formula for its derivative, as a norm's p is."""
        duality, values = self._functions.duality, _in_floats(self._result)
        if (
            given.is_vector
            or duality.squaring
            or prod((here := values[given.name]).shape) > MOST_DIFFERENCES
        ):
            raise UnsupportedError("no formula is known for the Lagrangian's derivative")
        step, slopes = float(FLOAT_STEP) ** 1.5 * (np.abs(here).max() or 1), np.zeros(here.shape)
        for place, move in zip(np.ndindex(here.shape), np.eye(here.size) * step, strict=True):
            move = move.reshape(here.shape)
            move = (move + np.swapaxes(move, -1, -2)) / 2 if given.structure else move
            low, high = (
                self._functions.evaluate(duality.program.lagrangian, values | {given.name: there})
                for there in (here - move, here + move)
            )
            slopes[place] = duality.program.sign * (high - low) / (2 * step)
        indices = duality.notation.names(duality.notation.indices_of(given))
        entry, name = syntax.Name(given.name, indices), duality.notation.unused("L", "Lambda")
        return Derivative(syntax.apply("partial", syntax.Name(name), entry), indices, slopes)

    @cached_property
    def _surds(self) -> Any:
        result = self._result
        if not surds_of(self.instance, result.kernel):
            return None
        return with_surds(self._functions, self.instance, result.kernel, result.attempt)

    def moved(self, instance: Instance) -> Envelope | None:
        options = SolverOptions(tol=TOLERANCE, witnesses=False, other_optima=False)
        result = solve_instance(self._functions, instance, self._result.kernel, options)
        has_point = result.primal_objective is not None and result.has_multipliers
        return DualEnvelope(self._functions, result) if has_point else None

    def is_evident(self, given: Symbol) -> bool:
        if (others := self._result.multiplier_set) is None:
            return False
        roles = {symbol.role for symbol in self._formula(given)[0].symbols}
        is_in_constraints = any(
            given in c.expr.symbols for c in self._functions.duality.program.constraints
        )
        if others.dimension and is_in_constraints:
            return False
        return ("unknown" not in roles and not is_in_constraints) or self._has_one_primal

    @cached_property
    def _has_one_primal(self) -> bool:
        """The primal follows from the multipliers of the dual's summed constraints."""
        rows, sizes = self._functions.dense.rows, self.instance.sizes
        count = sum(int(np.prod([sizes[axis] for axis in row.multiplier.axes])) for row in rows)
        found = self._result.attempt
        names = {row.multiplier.name for row in rows}
        return found is not None and count <= MOST_RANGES and not found.ranges(names)


def _in_floats(result: Result) -> dict[str, Any]:
    """A root has no value in rationals."""
    values = bind_values(result.instance, result.kernel)
    return values | {n: np.asarray(v, float) for n, v in result.values.items() if n not in values}
