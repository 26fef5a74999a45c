"""The primal active-set method for a dense QP, in any arithmetic.

It keeps a face whose KKT matrix is nonsingular (Gill, Murray, Saunders and Wright's inertia
control), so Q may be singular; with no Q it is the simplex method. From the face's minimiser it
frees a variable whose multiplier has the wrong sign, and holds any that reaches a bound on the way
to the next minimiser.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from numeric.arithmetic import Arithmetic, magnitudes
from numeric.arrays import Floats, Ints, Numbers
from numeric.forms import Status
from numeric.standard import Box, Face, Standard

Stop = Literal["minimum", "bound", "nowhere"]
"""What ends a move."""


@dataclass(frozen=True)
class Outcome:
    """Where it ended. `x` is a ray if unbounded; `multipliers` are Farkas's if infeasible."""

    status: Status
    face: Face
    x: Numbers
    multipliers: Numbers
    steps: int


def minimise(problem: Standard, arithmetic: Arithmetic, guess: Face | None = None) -> Outcome:
    """Solve the problem, starting on the guessed face if its minimiser is feasible."""
    walk = _Walk(problem.within(arithmetic), arithmetic)
    sides = np.zeros(len(problem.c), dtype=np.intp) if guess is None else guess.sides
    if guess is None or not walk.jump_to(guess):
        found = _first_face(walk.problem, arithmetic, sides, walk.problem.corner(sides))
        if found.status != "optimal":
            return found
        walk.stand_on(found.face, found.x)
        walk.steps = found.steps
    return walk.descend()


def optimum_on(problem: Standard, arithmetic: Arithmetic, face: Face) -> Outcome | None:
    """The face's minimiser, if no pivot would improve on it."""
    walk = _Walk(problem.within(arithmetic), arithmetic)
    return walk.ended("optimal") if walk.jump_to(face) and not len(walk.improvable()[0]) else None


def minimise_from(problem: Standard, arithmetic: Arithmetic, near: Numbers) -> Outcome:
    """Solve the problem from a point, which saves a pivot for each variable that is in place."""
    walk = _Walk(problem.within(arithmetic), arithmetic)
    box = walk.box
    x = box.clip(arithmetic.array(np.pad(near, (0, len(problem.b)))))
    found = _first_face(walk.problem, arithmetic, 1 * box.can_fall(x) - 1 * box.can_rise(x), x)
    if found.status != "optimal":
        return found
    inside = np.flatnonzero(box.can_fall(found.x) & box.can_rise(found.x)).tolist()
    walk.stand_on(replace(found.face, free=tuple({*found.face.free, *inside})), found.x)
    if walk.is_singular():
        walk.stand_on(found.face, found.x)
    return walk.descend()


def _first_face(problem: Standard, arithmetic: Arithmetic, sides: Ints, x: Numbers) -> Outcome:
    """Phase one: a variable t takes up x's residual r, as Ax + r·t = b, and falls to 0."""
    (height, width), box = problem.A.shape, problem.box
    residual = problem.b - problem.A @ x
    zeros = arithmetic.array(np.zeros(width + 1))
    cost = arithmetic.array(np.eye(1, width + 1, width)[0])
    wider = Box(
        np.append(box.lower, zeros[0]),
        np.append(box.upper, zeros[0]),
        np.append(box.has_lower, True),
        np.append(box.has_upper, False),
    )
    rows = np.column_stack([problem.A, residual])
    walk = _Walk(Standard(None, cost, rows, problem.b, wider), arithmetic)
    slacks = tuple(range(width - height, width))
    walk.stand_on(Face(slacks, np.append(sides, 0)), np.append(x, cost[-1]))
    found = walk.descend()
    free = [j for j in found.face.free if j < width]
    status = found.status
    if status == "optimal" and found.x[-1] > 0:
        status = "infeasible"
    if len(free) < height:
        # t is free. The multipliers are its row of the basis's inverse: a pivot for each slack.
        free.append(slacks[int(np.argmax(np.abs(found.multipliers)))])
    face = Face(tuple(free), found.face.sides[:-1])
    return replace(found, status=status, face=face, x=found.x[:-1])


class _Walk:
    """A feasible point and its face, moving downhill."""

    def __init__(self, problem: Standard, arithmetic: Arithmetic) -> None:
        self.problem, self.arithmetic, self.box = problem, arithmetic, problem.box
        self.curve = problem.curve(arithmetic)
        self.rows, self.columns = arithmetic.product(problem.A), arithmetic.product(problem.A.T)
        self.zeros = 0 * problem.c
        self.multipliers = 0 * problem.b
        self.steps = self.work = 0

    def stand_on(self, face: Face, x: Numbers) -> None:
        self.free, self.sides, self.x = sorted(face.free), face.sides.copy(), x
        self.sides[self.free] = 0

    def jump_to(self, face: Face) -> bool:
        """Go to the face's minimiser, and say whether there is one within the bounds."""
        self.stand_on(face, self.problem.corner(face.sides))
        try:
            target = self._snapped(self.x + self._newton(self._gradient()))
        except ZeroDivisionError:
            return False
        self.x = self.box.clip(target)
        return bool((self.x == target).all())

    def is_singular(self) -> bool:
        """Only a right-hand side outside the matrix's range shows it, as a random one is."""
        noise = np.random.default_rng(0).normal(size=len(self.x))
        try:
            self._solve(self.arithmetic.array(noise), 0 * self.problem.b)
        except ZeroDivisionError:
            return True
        return False

    def descend(self) -> Outcome:
        status: Status
        try:
            status = self._pivot()
        except ZeroDivisionError:  # Round-off, or an indefinite Q, has made a face singular.
            status = "unconverged"
        return self.ended(status)

    def ended(self, status: Status) -> Outcome:
        face = Face(tuple(self.free), self.sides)
        return Outcome(status, face, self.x, self.multipliers, self.steps)

    def improvable(self, gradient: Numbers | None = None) -> tuple[Ints, Numbers]:
        """At the face's minimiser, the held variables that could descend, and all the slopes."""
        slopes = self._slopes(self._gradient() if gradient is None else gradient)
        slopes[self.free] = 0
        return np.flatnonzero(self.box.can_descend(self.x, slopes)), slopes

    def _pivot(self) -> Status:
        """Free the steepest variable; once a face has come up twice, the first (Bland's rule)."""
        seen: set[tuple[tuple[int, ...], bytes]] = set()
        cycled = False
        while self.steps < 1000 + 50 * len(self.x) and self.work <= self.arithmetic.patience:
            g = self._gradient()
            direction = self._newton(g)
            if direction.any():
                # The whole step reaches the minimiser, unless the face curves downwards.
                bend = self.curve(direction)
                saddle = self._curvature(direction, bend) < 0
                direction = -direction if saddle else direction
                stop = self._move(direction, None if saddle else 1)
                if stop == "nowhere":
                    return "unbounded"
                if stop == "bound":
                    continue
                g = g + bend
            wrong, slopes = self.improvable(g)
            if not len(wrong):
                return "optimal"
            face = (tuple(self.free), self.sides.tobytes())
            if face in seen:
                if cycled:
                    break
                cycled, seen = True, set()
            seen.add(face)
            j = int(wrong[0] if cycled else wrong[np.argmax(np.abs(slopes[wrong]))])
            if self._release(j, slopes[j]) == "nowhere":
                return "unbounded"
        return "unconverged"

    def _release(self, j: int, slope: Any) -> Stop:
        """Move variable j against its slope, with the free ones following at their best."""
        Q, A = self.problem.Q, self.problem.A
        direction, _ = self._solve(self.zeros if Q is None else Q[j], A[:, j])
        direction[j] += 1
        direction = self._cleaned(direction, direction)
        direction = -direction if slope > 0 else direction
        self.free, side = sorted([*self.free, j]), self.sides[j]
        self.sides[j] = 0
        curvature = self._curvature(direction, self.curve(direction))
        stop = self._move(direction, abs(slope) / curvature if curvature > 0 else None)
        if stop == "nowhere":
            self.free.remove(j)
            self.sides[j] = side
        return stop

    def _move(self, direction: Numbers, length: Any) -> Stop:
        """Go this far (None: for ever), or to a bound. If nothing stops it, x becomes the ray."""
        self.steps += 1
        free = self.free
        reach = self.box[free].reach(self.x[free], direction[free])
        blocked = reach is not None and (length is None or reach[0] < length)
        if reach is not None and blocked:
            length, i = reach[0], free[reach[1]]
        if length is None:
            self.x = direction
            return "nowhere"
        x = self.x.copy()
        x[free] = self._cleaned(
            self.arithmetic.rounded(x[free] + length * direction[free]), x[free]
        )
        if blocked:
            self.free = [k for k in free if k != i]
            self.sides[i] = 1 if direction[i] > 0 else -1
            x[i] = (self.box.upper if direction[i] > 0 else self.box.lower)[i]
        self.x = self._snapped(x)
        self.x[free] = self.box[free].clip(self.x[free])
        return "bound" if blocked else "minimum"

    def _gradient(self) -> Numbers:
        return np.asarray(self.curve(self.x) + self.problem.c)

    def _newton(self, g: Numbers) -> Numbers:
        """The step to the face's stationary point. Its multipliers are kept."""
        residual = self.rows(self.x) - self.problem.b
        direction, self.multipliers = self._solve(g, residual)
        # At the origin, only the slopes can tell a step from round-off.
        if not (self.x.any() or residual.any() or self._slopes(g)[self.free].any()):
            return self.zeros
        return self._cleaned(direction, self.x)

    def _solve(self, g: Numbers, residual: Numbers) -> tuple[Numbers, Numbers]:
        """The step d and multipliers y with Qd + Aᵀy = −g on the face, and Ad = −residual."""
        right = -np.concatenate([g[self.free], residual])
        self.work += len(right) ** 3
        answer = self.arithmetic.solve(self.problem.kkt_matrix(self.free), right)
        direction = self.zeros.copy()
        direction[self.free] = answer[: len(self.free)]
        return direction, answer[len(self.free) :]

    def _slopes(self, g: Numbers) -> Numbers:
        """The Lagrangian's gradient."""

        def sizes() -> Floats:
            Q, c, A = self._sizes
            return (
                Q * float(Q @ magnitudes(self.x))
                + c
                + A * float(magnitudes(self.multipliers).max(initial=0))
            )

        return self.arithmetic.significant(g + self.columns(self.multipliers), sizes)

    def _cleaned(self, vector: Numbers, beside: Numbers) -> Numbers:
        """The vector without the entries that are round-off, in it or beside the other."""
        return self.arithmetic.significant(
            vector, lambda: magnitudes(np.append(vector, beside)).max(initial=0)
        )

    def _curvature(self, direction: Numbers, bend: Numbers) -> Any:
        curvature = np.array([direction[self.free] @ bend[self.free]])
        return self.arithmetic.significant(
            curvature, lambda: (self._sizes[0] @ magnitudes(direction)) ** 2
        )[0]

    def _snapped(self, x: Numbers) -> Numbers:
        """x, with the free variables that are within round-off of a bound put on it."""
        box, near = self.box[self.free], x[self.free]
        for bound, present in ((box.lower, box.has_lower), (box.upper, box.has_upper)):
            room = self.arithmetic.significant(near - bound, lambda: magnitudes(x).max(initial=0))
            x[self.free] = np.where(present & (room == 0), bound, x[self.free])
        return x

    @cached_property
    def _sizes(self) -> tuple[Floats, Floats, Floats]:
        """For each variable, the size of its entries in Q (as |Q_ij| ≤ √Q_ii·√Q_jj), c and A."""
        Q, c, A = self.problem.Q, self.problem.c, self.problem.A
        roots = np.zeros(len(c)) if Q is None else np.sqrt(magnitudes(Q.diagonal()))
        return roots, magnitudes(c), magnitudes(A).sum(axis=0)
