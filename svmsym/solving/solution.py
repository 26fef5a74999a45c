"""What a solve returns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from numeric.arrays import Floats, Numbers
from svmsym.compile.instance import Instance
from svmsym.explain.steps import Check, Prose
from svmsym.kernels.kernel import Kernel
from svmsym.language.problem import WrittenConstraint
from svmsym.language.syntax import Node
from svmsym.solving.attempt import Attempt
from svmsym.verify.certificate import Certificate

Status = Literal[
    "optimal", "stationary", "gap", "infeasible", "unbounded", "unproved", "unconverged",
    "check-failed", "parametric",
]  # fmt: skip
NO_MULTIPLIERS = (
    "No multipliers exist. Slater's condition fails, as no feasible point meets the nonlinear "
    "constraints strictly or lies inside every function's domain, and the dual optimum is not "
    "attained: it is only approached as multipliers grow without bound."
)
NO_BOUND = (
    "No multipliers prove this optimum. Slater's condition fails, as no feasible point makes the "
    "semidefinite matrices definite, and the dual's optimum may differ from the primal's."
)
Named = Mapping[str, Numbers]
"""Arrays by name: of fractions where they are exact, and else of floats."""


@dataclass(frozen=True)
class Geometry:
    """Where the points stand. `width` is that of a classifier's margin.

    `level` is |f| on the margins, or half the height of the tube.
    `room` is what each point's constraint has to spare without a slack, in units of the decision.
    """

    roles: tuple[str, ...]
    level: float | None
    width: float | None
    room: Floats = field(compare=False, repr=False)


@dataclass(frozen=True)
class Interval:
    """The optimal values of one entry of a primal unknown. An end may be infinite."""

    name: str
    index: tuple[int, ...]
    low: Any
    high: Any


@dataclass(frozen=True, eq=False)
class MultiplierSet:
    """The optima of the dual: the feasible points among origin + Σ tₖ·directions[k].

    With one direction, they are those with t in `extent`, whose ends may be infinite. A set of
    very many dimensions has no `directions` listed.
    """

    dimension: int
    origin: Named
    directions: tuple[Named, ...]
    extent: tuple[Any, Any] | None = None


@dataclass(frozen=True, eq=False)
class Hulls:
    """Weights that sum to 1 over each class and give one point; behind a kernel it is None."""

    weights: Numbers
    point: Numbers | None


@dataclass(frozen=True, eq=False)
class Contradiction:
    """Weights, by multiplier, with which the `constraints` add up to `least` ≤ 0."""

    weights: Named
    constraints: tuple[WrittenConstraint, ...]
    least: Any
    hulls: Hulls | None = None


@dataclass(frozen=True)
class Limit:
    """The value of a given past which, upwards if `is_upper`, the dual has no feasible point."""

    name: str
    value: Any
    is_upper: bool


@dataclass(frozen=True, eq=False)
class Descent:
    """start + t·direction is feasible for all t ≥ 0, and the objective improves without end."""

    start: Named
    direction: Named
    limits: tuple[Limit, ...] = ()


@dataclass(frozen=True, eq=False)
class Result:
    """`status` is said of the primal, and `message` explains any but "optimal".

    `primal` has every unknown, except a vector behind a kernel; `dual` has the unknowns of the
    printed dual; `multipliers` has one for each constraint of the primal. `decision` is the
    `predict` line on the data, and `decision_formula` is that line in terms of the dual. `exact`
    has the objective and the unknowns as fractions if they were proved, and otherwise
    `why_inexact` says why not. `intervals` has the unknowns, such as b, that come from the dual's
    constraints and are not unique. `multiplier_set` is None if it was not worked out. A problem
    with no optimum has a `witness`. `violation` is the largest residual of the KKT conditions.
    Unless the optimum `has_multipliers`, the dual only approaches its objective, and `dual` and
    `multipliers` are empty. `attempt` is the solver's own account of the optimum.
    """

    status: Status
    instance: Instance
    kernel: Kernel
    method: str
    steps: int
    message: Prose = ()
    primal_objective: float | None = None
    dual_objective: float | None = None
    violation: float = 0.0
    has_multipliers: bool = True
    primal: Mapping[str, Floats] = field(default_factory=dict)
    dual: Mapping[str, Floats] = field(default_factory=dict)
    multipliers: Mapping[str, Floats] = field(default_factory=dict)
    origins: Mapping[str, Prose] = field(default_factory=dict)
    """Where each name in `dual` comes from, unless that is one of the user's constraints."""
    decision: Floats | None = None
    decision_formula: Node | None = None
    geometry: Geometry | None = None
    constant: float | None = None
    """The value of the `predict` line, if it is the same at every point of the space."""
    exact: Mapping[str, Numbers] | None = None
    exact_decision: Numbers | None = None
    why_inexact: str = ""
    intervals: tuple[Interval, ...] = ()
    multiplier_set: MultiplierSet | None = None
    witness: Contradiction | Descent | None = None
    checks: tuple[Check, ...] = ()
    values: Mapping[str, Any] = field(default_factory=dict, repr=False)
    attempt: Attempt | None = field(default=None, repr=False)

    @property
    def succeeded(self) -> bool:
        return self.status in ("optimal", "stationary", "gap", "parametric")

    @property
    def certificate(self) -> Certificate:
        """Its figures are infinite if there is no point to measure."""
        primal, dual = self.primal_objective, self.dual_objective
        if primal is None or dual is None:
            return Certificate(self.status, math.inf, math.inf, math.inf, self.steps, self.method)
        gap = abs(primal - dual)
        return Certificate(self.status, dual, gap, self.violation, self.steps, self.method)
