"""Each solver as a stream of moves on a `TracedProblem`. A stream may be endless."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from numeric.arrays import Numbers
from numeric.forms import DenseQP
from numeric.textbook import pairs, platt
from numeric.textbook.polyak import polyak_steps
from numeric.textbook.steps import DescentStep
from svmsym.errors import InputError, UnsupportedError
from svmsym.lessons.traces.quadratic import TracedProblem
from svmsym.wording import option


@dataclass(frozen=True)
class TracedMove:
    """A move to the point x, with what the method worked out on the way."""

    kind: str
    x: Numbers
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    """Slopes up to `tolerance` count as 0. `forced` maps a step of Platt's to its partner."""

    start: Numbers
    tolerance: Any
    working_set: int
    forced: dict[int, int]


def smo(problem: TracedProblem, settings: Settings) -> Iterator[TracedMove]:
    _require_separate(problem)
    steps = pairs.pair_steps(problem.qp, settings.start, settings.tolerance)
    return (_along_line(problem, step) for step in steps)


def decomposed(
    rule: Callable[[int], pairs.Rule], problem: TracedProblem, settings: Settings
) -> Iterator[TracedMove]:
    _require_separate(problem)
    chooser = rule(settings.working_set)
    rounds = pairs.decomposition_rounds(problem.qp, chooser, settings.start, settings.tolerance)
    for number, found in enumerate(rounds, start=1):
        for step in found.steps:
            yield _along_line(problem, step, round=number, working=found.working.tolist())


def _require_separate(problem: TracedProblem) -> None:
    if ((problem.qp.region.rows != 0).sum(axis=0) > 1).any():
        raise UnsupportedError(
            "this dual's equalities share variables, so no pair can move alone. "
            f"Try {option('solver', 'polyak')}."
        )


def _along_line(problem: TracedProblem, step: DescentStep, **context: Any) -> TracedMove:
    """A step on one variable or two, in terms of the last of them, as Platt's is in terms of α₂."""
    moving = np.flatnonzero(step.direction)
    x, d, box = step.x[moving], step.direction[moving], problem.box[moving]
    if step.kind == "ray":
        return TracedMove("ray", step.x, {**context, "moving": moving.tolist()})
    old, d = x - step.length * d, d / d[-1]
    down, up = box.reach(x, -d), box.reach(x, d)
    eta = d @ problem.qp.Q[np.ix_(moving, moving)] @ d
    details = {
        "moving": moving.tolist(),
        "old": old,
        "L": -np.inf if down is None else x[-1] - down[0],
        "H": np.inf if up is None else x[-1] + up[0],
        "eta": eta,
        "unclipped": x[-1] - step.gradient[moving] @ d / eta if eta > 0 else None,
        "clipped": bool(step.blocked),
    }
    return TracedMove(step.kind, step.x, context | details)


def platts(problem: TracedProblem, settings: Settings) -> Iterator[TracedMove]:
    """An example that is examined in vain makes an "idle" move."""
    y, C = _as_classifier(problem)
    if settings.start.any():
        raise InputError(f"Platt's method starts from 0, so leave out {option('start')}")
    K, x = problem.qp.Q * np.outer(y, y), settings.start
    try:
        for look in platt.platt_steps(K, y, C, settings.tolerance, settings.forced):
            place = {"sweep": look.sweep, "among": look.kind, "i2": look.example}
            if (update := look.update) is None:
                yield TracedMove("idle", x, place)
                continue
            x, i1, i2 = update.alpha, update.i1, update.i2
            details = {
                "moving": [i1, i2], "old": np.array([update.old1, update.old2]),
                "r2": update.E2 * y[i2], "k11": K[i1, i1], "k12": K[i1, i2], "k22": K[i2, i2],
                "a1": x[i1], "a2": x[i2], "b": -update.threshold,
                "clipped": bool(update.unclipped != x[i2]),
            }  # fmt: skip
            if update.non_bound > 1:
                details["partner_error"] = update.E1
            own = {name: value for name, value in vars(update).items() if name != "alpha"}
            yield TracedMove("pair", x, place | own | details)
    except platt.EndlessStepError:
        yield TracedMove("ray", x)


def _as_classifier(problem: TracedProblem) -> tuple[Numbers, Any]:
    """The labels and C, if the dual has the one shape that Platt's formulas assume."""
    y, region = problem.labels, problem.qp.region
    if not (
        y is not None
        and region.rows.shape == (1, len(y))
        and (region.rows[0] * y == region.rows[0, 0] * y[0]).all()
        and not region.limits.any()
        and (problem.qp.c == -1).all()
        and (region.lower == 0).all()
        and (region.upper == region.upper[0]).all()
    ):
        raise UnsupportedError(
            "Platt's method needs a dual Σα − ½ αᵀQα with Σαy = 0 and one range [0, C] for every "
            "multiplier, as the hard and soft margins have. Try smo."
        )
    return y, region.upper[0]


def polyak(problem: TracedProblem, settings: Settings) -> Iterator[TracedMove]:
    def described(step: DescentStep) -> TracedMove:
        is_free = problem.box.can_fall(step.x) & problem.box.can_rise(step.x)
        details = {
            "direction": step.direction, "length": step.length, "curvature": step.curvature,
            "gradient": step.gradient, "active": np.flatnonzero(~is_free).tolist(),
        }  # fmt: skip
        return TracedMove(step.kind, step.x, details)

    return _by_multipliers(problem, settings, lambda *run: map(described, polyak_steps(*run)))


def conjugate_gradients(problem: TracedProblem, settings: Settings) -> Iterator[TracedMove]:
    if (problem.box.has_lower | problem.box.has_upper).any():
        raise UnsupportedError(
            "conjugate gradients keep no bounds, and this dual has some. Try polyak, which adds "
            "them, or a problem without any, such as ridge or ls-svm."
        )
    return polyak(problem, settings)


def coordinates(problem: TracedProblem, settings: Settings) -> Iterator[TracedMove]:
    def moves(qp: DenseQP, start: Numbers, tolerance: Any) -> Iterator[TracedMove]:
        inner = replace(problem, qp=qp)
        return (_along_line(inner, step) for step in pairs.coordinate_steps(qp, start, tolerance))

    return _by_multipliers(problem, settings, moves)


def _by_multipliers(
    problem: TracedProblem, settings: Settings, within_bounds: Callable[..., Iterator[TracedMove]]
) -> Iterator[TracedMove]:
    """Keep the equalities Ex = t by the method of multipliers (Hestenes; Powell, 1969).

    Each round minimises f + λᵀ(Ex − t) + ρ‖Ex − t‖²/2 within the bounds, and then a "price"
    step adds ρ(Ex − t) to the multiplier λ. ρ is quadrupled if the excess has not halved.
    """
    qp, x = problem.qp, settings.start
    E, t, equal = qp.region.rows, qp.region.limits, qp.region.equal
    if not len(t):
        yield from within_bounds(qp, x, settings.tolerance)
        return
    bounds = replace(qp.region, rows=E[:0], limits=t[:0], equal=equal[:0])
    rho = (abs(qp.Q.diagonal().sum()) or problem.number(1)) / (E * E).sum()
    multiplier, last = 0 * t, None
    while True:
        inner = DenseQP(qp.Q + rho * (E.T @ E), qp.c + (multiplier - rho * t) @ E, bounds)
        for move in within_bounds(inner, x, settings.tolerance):
            yield move
            if move.kind == "ray":
                return
            x = move.x
        excess = E @ x - t
        size = np.abs(excess).max()
        if rho * size <= settings.tolerance:
            return
        multiplier = multiplier + rho * excess
        yield TracedMove("price", x, {"excess": excess, "penalty": rho, "price": multiplier})
        rho, last = rho * (4 if last is not None and 2 * size > last else 1), size


@dataclass(frozen=True)
class Method:
    title: str
    moves: Callable[[TracedProblem, Settings], Iterator[TracedMove]]
    summary: str
    tolerance: float = 1e-6
    options: tuple[str, ...] = ()
    """Those of `trace` that only some methods take."""


METHODS = {
    "platt": Method(
        "Platt's SMO",
        platts,
        "Passes over all examples alternate with passes over the non-bound ones. An example that "
        "breaks the KKT conditions moves with a partner. E is a point's output less its label, "
        "and the output is Σαy·K less the threshold, so b is minus the threshold.",
        tolerance=1e-3,
        options=("forced",),
    ),
    "smo": Method(
        "SMO",
        smo,
        "The variable with the steepest slope moves with the partner that gains most, so that "
        "their equality still holds. A variable in no equality moves alone.",
    ),
    "polyak": Method(
        "Polyak's method",
        polyak,
        "A cg step follows conjugate gradients among the free variables. A shortened step is one "
        "that a bound ends, and its variable joins the active set. When the free variables are at "
        "their best, a release step frees the active ones that want to leave their bounds.",
    ),
    "cg": Method(
        "Conjugate gradients",
        conjugate_gradients,
        "Each direction is the steepest one, corrected so that it undoes no earlier step. Without "
        "round-off, n unknowns take at most n steps.",
    ),
    "coordinate": Method(
        "Coordinate ascent",
        coordinates,
        "Each variable in turn moves to its best value while the others are held.",
        tolerance=1e-4,
    ),
    "chunking": Method(
        "Chunking",
        partial(decomposed, pairs.chunking),
        "Each round runs SMO on the support vectors so far and the worst violators, while the "
        "other variables are held. The working set can grow.",
        options=("working_set",),
    ),
    "osuna": Method(
        "Osuna's decomposition",
        partial(decomposed, pairs.osuna),
        "Each round runs SMO on a working set of a fixed size, in which the worst violators take "
        "the places of old members.",
        options=("working_set",),
    ),
}
