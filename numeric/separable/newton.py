"""Proximal steps on the dual, each solved by a semismooth Newton method on the primal.

This is the augmented Lagrangian method of Rockafellar (1976), with the Newton steps that Li, Sun
and Toh (2018) gave it for the lasso. If no variable needs damping, it is Newton's method on the
primal. The damping is divided by `level`, which grows from round to round.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from numeric.arrays import Floats
from numeric.forms import Tolerance
from numeric.separable.design import WORTH_COPYING
from numeric.separable.directions import Directions
from numeric.separable.kinks import Kinks
from numeric.separable.program import Measure, Point, SeparableProgram, SeparableSolution, measured
from numeric.separable.proximal import Proximal, Step
from numeric.separable.roots import line_minimum
from numeric.separable.scaling import Scales

METHOD = "semismooth Newton"
MOST_STEPS, STEPS_PER_ROUND = 600, 25
GROWTH, RETREAT = 3.0, 10.0
"""By which the level rises after a round that was solved, and falls after one that was not."""
SHORT = 0.5
"""After a step shorter than this share of Newton's, the next is expected to be short too."""
SOLVED = 0.1
"""A round ends once a Newton step gains less than this share of what the damping costs."""
UNSOLVED = 1e3
"""The level waits while the Newton steps' share of the gap is this many times the damping's."""
WORTH_SHRINKING = 2000
"""With fewer variables, none is set aside."""
SHRINKING = 0.3
"""A variable is set aside if this share of the last round's largest change would not free it."""
MET = 0.01
"""None is set aside while unmet equalities may be worth this share of the objective."""
ROUNDS_APART = 6
"""After so many rounds, those that were set aside are looked at again."""
ACCURACIES = (0.01, 0.1)
"""The finest and the roughest relative error of a direction that is found by iterations."""
CAUTIONS = (1e-8, 1e-3, 1.0)
"""The least, first and largest share of its usual size that is added to an equality's diagonal."""


class _Primal:
    """Σ κu²/2 − ⟨u, offset⟩ + max over a of (⟨t, a⟩ − φ(a) − damping), with t = −Mu, at one u."""

    def __init__(self, program: SeparableProgram, u: Floats, image: Floats) -> None:
        self.program, self.z = program, (np.zeros(len(u)), np.zeros(len(u)))
        self._directions = Directions(program.design, program.curvature)
        self._guess = 1.0
        self.move_to(u, image)

    @cached_property
    def _kinks(self) -> Kinks:
        return Kinks(self.program)

    def move_to(self, u: Floats, image: Floats) -> None:
        self.u, self.image, self.t = u, image, -self.program.design.times(image)

    def damp(self, damping: Floats, centre: Floats) -> None:
        self.proximal = Proximal(self.program.terms, damping, centre)
        self._take(self.proximal(self.t))

    def _take(self, step: Step) -> None:
        design, self.step, self.t = self.program.design, step, step.t
        z = design.transposed(step.a) + self.program.offset
        # Few coefficients change, and the kernel's values at the others are not needed again.
        self.z = z, self.z[1] + design.image(z - self.z[0]) if design.kernels else z

    def newton_step(self, floor: Floats, accuracy: float) -> tuple[float, float]:
        """The step's length, and its slope at the start. `floor` stands in for a κ of 0."""
        program, kappa, start = self.program, self.program.curvature, self.step
        g = kappa * self.u - self.z[0], kappa * self.image - self.z[1]
        change, image = self._directions(self.proximal.jacobian(start), kappa + floor, g, accuracy)
        if not (first := float(g[0] @ image)) < 0:
            return 0.0, 0.0
        motion, bend = -program.design.times(image), float((kappa * change) @ image)

        def slope(length: float) -> tuple[float, Step]:
            step = self.proximal(start.t + (motion if length == 1 else length * motion), start)
            return first + length * bend + float(motion @ (step.a - start.a)), step

        length, step = line_minimum(slope, first, self._guess)
        self._guess = 1.0 if length * GROWTH > SHORT else length * GROWTH
        self.u, self.image = self.u + length * change, self.image + length * image
        self._take(step)
        return length, first

    def solution(self, steps: int) -> SeparableSolution:
        """A weight at its kink is made 0, and behind a kernel a damped a gives the weights."""
        program, u, image, t, step = (
            self.program,
            self.u.copy(),
            self.image.copy(),
            self.t,
            self.step,
        )
        zeros = self._kinks.zeros(step) if program.design.parts[1:] else np.empty(0, np.intp)
        u[zeros] = image[zeros] = 0
        kernels = program.design.kernels if self.proximal.damping.any() else ()
        for _, own in kernels:
            u[own], image[own] = (z[own] / program.curvature[own] for z in self.z)
        if kernels or len(zeros):
            t = -program.design.times(image)
        gradient, bends = self.proximal.gradient(step)
        point, signed = Point(step.a, u), t - gradient
        measure = measured(program, point, image, self.z, signed, bends)
        return SeparableSolution(point, image, signed, step.multipliers, measure, steps, METHOD)


class Newton:
    """Rounds work on `part`: the variables that are `kept`, with the others held at `centre`.

    The tolerance only says how accurate a step must be.
    """

    def __init__(
        self, program: SeparableProgram, tolerance: Tolerance, start: Point | None
    ) -> None:
        self.tolerance, terms = tolerance, program.terms
        a, u = start or Point(np.zeros(len(terms.cost)), np.zeros(program.design.width))
        self.centre, self.kept = np.clip(a, terms.lower, terms.upper), np.arange(len(a))
        self.whole = self.part = _Primal(program, u, program.design.image(u))
        self.scales, self.level = Scales(program), GROWTH if start else 1.0
        self.steps, self.gained = 0, 0.0
        self.caution, self.accuracy = CAUTIONS[1], ACCURACIES[1]
        self.moved = GROWTH * float(np.abs(terms.cost).max() or np.inf) if start else np.inf

    def rounds(self) -> Iterator[SeparableSolution]:
        """A solution of the whole program whenever no variable is set aside."""
        self.whole.damp(self.scales.damping(self.level), self.centre)
        return self._damped_rounds() if self.whole.proximal.damping.any() else self._plain_steps()

    def _plain_steps(self) -> Iterator[SeparableSolution]:
        """No point is measured whose gradient alone shows that it is far from the optimum."""
        whole, kappa = self.whole, self.whole.program.curvature
        while self.steps < MOST_STEPS:
            before = whole.u
            self._newton_steps(1)
            error, image = kappa * whole.u - whole.z[0], kappa * whole.image - whole.z[1]
            balance = abs(float(np.where(kappa > 0, error / kappa, 0) @ image)) / 2
            size = self.gained + float(kappa * whole.u @ whole.image) / 2
            self.accuracy = self._accuracy(Measure(size, balance, balance, 0))
            if whole.u is before or not np.isfinite(balance):
                self.steps = MOST_STEPS
            is_near = balance <= GROWTH * (self.tolerance.gap or np.inf) * size
            if is_near or self.steps % STEPS_PER_ROUND == 0 or self.steps >= MOST_STEPS:
                yield whole.solution(self.steps)

    def _damped_rounds(self) -> Iterator[SeparableSolution]:
        apart = 0
        while self.steps < MOST_STEPS:
            self._shrink()
            part, before, start = self.part, self.part.t, (self.part.u, self.part.image)
            with part.program.design.threads():
                is_solved = self._newton_steps(STEPS_PER_ROUND)
            if not is_solved and self.steps < MOST_STEPS:
                self._retreat(*start)
                continue
            latest, apart = part.solution(self.steps), apart + 1
            measure, self.moved = latest.measure, float(np.abs(part.t - before).max())
            self.accuracy, centre = self._accuracy(measure), self.centre.copy()
            centre[self.kept] = part.step.a
            if not (part.program.curvature.all() or measure.balance < MET * abs(measure.objective)):
                self.moved = np.inf
            if not np.isfinite(measure.gap):
                self.steps = MOST_STEPS
            is_over = measure.meets(self.tolerance) or self.steps >= MOST_STEPS
            if part is not self.whole and (is_over or apart >= ROUNDS_APART):
                self._unshrink(part.u, part.image)
                latest = self.whole.solution(self.steps)
            if self.part is self.whole:
                apart = 0
                yield latest
            is_solved = measure.balance < UNSOLVED * (measure.gap - measure.balance)
            self.level *= GROWTH if is_solved and not is_over else 1
            self.centre, damping = centre, self.scales.damping(self.level)
            self.part.damp(damping[self.kept], centre[self.kept])

    def _newton_steps(self, most: int) -> bool:
        """Whether they solved the round. A short step calls for more caution."""
        part = self.part
        for _ in range(most):
            self.steps += 1
            try:
                floor = self.caution * self.scales.floor(self.level)
                length, slope = part.newton_step(floor, self.accuracy)
            except np.linalg.LinAlgError:
                self.steps = MOST_STEPS
                break
            self.gained -= length * slope / 2
            caution = self.caution * (0.1 if length > SHORT else GROWTH)
            self.caution = min(max(caution, CAUTIONS[0]), CAUTIONS[2])
            if -slope <= SOLVED * part.proximal.damping @ (part.step.a - part.proximal.centre) ** 2:
                return True
        return False

    def _accuracy(self, measure: Measure) -> float:
        """Finer near the optimum, but not beyond need."""
        share = measure.gap / (abs(measure.objective) or 1)
        needed = ((self.tolerance.gap or 0) / (share or 1)) ** 0.5 / 2
        return float(np.clip(max(share**0.25, needed), *ACCURACIES))

    def _shrink(self) -> None:
        old, program = self.part, self.part.program
        step, proximal, terms, blocks = old.step, old.proximal, program.terms, program.terms.blocks
        if terms.curves or program.design.kernels or len(step.a) < WORTH_SHRINKING:
            return
        firmness = np.abs(step.pull - (terms.ridge + proximal.damping) * step.a)
        is_loose = (firmness < SHRINKING * self.moved) | (step.a != proximal.centre)
        if blocks is not None and blocks.are_balls:
            is_loose |= blocks.of < len(blocks.levels)
        elif blocks is not None:
            is_loose &= blocks.spread(blocks.sums(is_loose) > 1, 1) > 0
        kept = np.flatnonzero(is_loose)
        if not 0 < len(kept) < WORTH_COPYING * len(is_loose):
            return
        design, own = program.design.among(kept).compacted(), terms.among(kept, step.a)
        offset = old.z[0] - design.transposed(step.a[kept])
        constant = program.constant + terms.value(step.a) - own.value(step.a[kept])
        smaller = SeparableProgram(design, offset, program.curvature, own, constant)
        self.part, self.kept = _Primal(smaller, old.u, old.image), self.kept[kept]
        self.part.damp(proximal.damping[kept], proximal.centre[kept])

    def _retreat(self, u: Floats, image: Floats) -> None:
        """The round is begun again, with all variables or else with more damping.

        Without those that were set aside, the equalities may have no solution.
        """
        if self.part is self.whole:
            self.level, (u, image) = self.level / RETREAT, (self.part.u, self.part.image)
        self.moved = np.inf
        self._unshrink(u, image)

    def _unshrink(self, u: Floats, image: Floats) -> None:
        self.whole.move_to(u, image)
        self.whole.damp(self.scales.damping(self.level), self.centre)
        self.part, self.kept = self.whole, np.arange(len(self.centre))
