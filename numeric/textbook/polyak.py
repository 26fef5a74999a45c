"""Conjugate gradients within bounds: Polyak's method (1969) and Dostál's MPRGP (2005).

The gradient splits into φ, on the free variables, and β, on those that want to leave a bound.
Conjugate gradients reduce φ until a bound is in the way; a release step follows β.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from numeric import optimality
from numeric.arithmetic import Product
from numeric.arrays import Floats, Numbers
from numeric.blas import one_thread
from numeric.forms import DenseQP, KernelQP, KernelSolution, Tolerance
from numeric.standard import Box
from numeric.textbook.steps import DescentStep, box_of, confirm_ray, line_step, origin

HELD = 6000
"""Up to this many variables Q is held; beyond, each product computes the kernel again."""


def polyak_steps(
    qp: DenseQP, start: Numbers | None = None, tolerance: Any = 0
) -> Iterator[DescentStep]:
    """Polyak's steps, "cg", "shortened" and "release", for a problem with bounds alone.

    With no bounds they are plain conjugate gradients. Slopes up to `tolerance` count as 0.
    """
    if len(qp.region.limits):
        raise ValueError("Polyak's steps keep bounds only, and this problem has other constraints")
    x = origin(qp, start)
    return _steps(qp.Q.__matmul__, box_of(qp), x, qp.Q @ x + qp.c, tolerance)


def solve_polyak(qp: KernelQP, tolerance: Tolerance) -> KernelSolution:
    """Polyak's method, which leaves a face once φ is a tenth of β, since doubles never reach 0."""
    with one_thread(len(qp.p)):
        return _augmented_lagrangian(qp, tolerance, "Polyak", proportion=0.01, expands=False)


def solve_mprgp(qp: KernelQP, tolerance: Tolerance) -> KernelSolution:
    """As Polyak's, but a projected gradient step after each shortened one takes many bounds."""
    with one_thread(len(qp.p)):
        return _augmented_lagrangian(qp, tolerance, "MPRGP", proportion=1.0, expands=True)


def _steps(
    times: Product,
    box: Box,
    x: Numbers,
    g: Numbers,
    tolerance: Any,
    proportion: Any = 0,
    expansion: float | None = None,
    flat: Any = 0,
) -> Iterator[DescentStep]:
    """Release when ‖φ‖² ≤ proportion·‖β‖². `expansion` is a step length of at most 2/‖Q‖."""
    last: tuple[DescentStep, Numbers] | None = None
    while True:
        free = box.can_fall(x) & box.can_rise(x)
        phi, beta = np.where(free, g, 0 * g), np.where(~free & box.can_descend(x, g), g, 0 * g)
        if not np.abs(phi + beta).max(initial=0) > tolerance:
            return
        kind, direction = "cg", -phi
        if np.abs(phi).max() <= tolerance or phi @ phi <= proportion * (beta @ beta):
            kind, direction = "release", -beta
        elif last is not None:
            before, bend = last
            conjugate = before.direction * (phi @ bend / before.curvature) - phi
            if not conjugate[~free].any() and conjugate @ g < 0:
                direction = conjugate
        bend = times(direction)
        step = line_step(kind, box, x, g, direction, bend, flat)
        if step.kind == "cg" and step.blocked:
            step = replace(step, kind="shortened")
        yield step
        if step.kind == "ray":
            return
        last = (step, bend) if step.kind == "cg" else None
        x, g = step.x, step.gradient
        if step.kind == "shortened" and expansion is not None:
            target = box.clip(x - expansion * g * (box.can_fall(x) & box.can_rise(x)))
            move = target - x
            bend = times(move)
            x, g = target, g + bend
            yield DescentStep("expansion", x, g, move, 1.0, move @ bend, False)


def _augmented_lagrangian(
    qp: KernelQP, tolerance: Tolerance, method: str, proportion: float, expands: bool
) -> KernelSolution:
    """Keep the equalities by multipliers and a penalty, solving each inner problem only roughly.

    With P the projection onto the equalities' null space and d the move from a feasible point,
    the inner problem is ½ dᵀ(PQP + ρ(I − P))d + (Pg + multipliers)ᵀd: Dostál's SMALBE.
    """
    start = optimality.feasible_start(qp)
    if start is None:
        return optimality.infeasible(qp, method)
    members, times = optimality.memberships(qp), _product(qp)
    averages = members / np.maximum(members.sum(axis=1), 1)[:, None]

    def means(v: Floats) -> Floats:
        return np.asarray(averages @ v @ members)

    def projected(v: Floats) -> Floats:
        bend = times(v - means(v))
        return bend - means(bend)

    norm = _norm(projected, len(start))

    def penalised(v: Floats) -> Floats:
        return projected(v) + norm * means(v)

    box, x, a, g = Box.between(qp.lower, qp.upper), start, start, times(start) - qp.p
    linear, precision = g - means(g), np.abs(g).max(initial=0)
    finest = optimality.ROUND_OFF * precision / 100
    steps, most = 0, min(1000 + 200 * len(x), 200 + 10**11 // (len(x) ** 2 + 1))
    while not optimality.is_met(qp, a, g, tolerance):
        if steps >= most or precision < finest:
            return optimality.solution(qp, a, "unconverged", steps, method)
        slopes, expansion = linear + penalised(x - start), 1.8 / norm if expands else None
        inner = _steps(penalised, box, x, slopes, precision, proportion, expansion, 1e-14 * norm)
        for step in islice(inner, most - steps):
            x, steps = step.x, steps + 1
            if step.kind == "ray":
                return confirm_ray(qp, tolerance, a, steps, method)
        excess, steps = norm * means(x - start), steps + 1
        linear = linear + excess
        if np.abs(excess).max() <= precision:
            precision /= 4
        feasible = optimality.feasible_start(qp, x)
        a = a if feasible is None else feasible
        g = optimality.gradient(qp, a, optimality.values_of(qp, a))
    return optimality.concluded(qp, a, tolerance, steps, method)


def _product(qp: KernelQP) -> Callable[[Floats], Floats]:
    """v ↦ Qv."""
    if len(qp.p) <= HELD:
        return optimality.block(qp, np.arange(len(qp.p))).dot
    return lambda v: optimality.gradient(qp, v, optimality.values_of(qp, v)) + qp.p


def _norm(times: Callable[[Floats], Floats], size: int) -> float:
    """The greatest eigenvalue, by the power method."""
    v, norm = np.random.default_rng(0).normal(size=size), 1.0
    for _ in range(20):
        v = times(v / norm)
        norm = float(np.linalg.norm(v)) or 1.0
    return norm
