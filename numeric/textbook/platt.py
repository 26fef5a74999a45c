"""Platt's original SMO (1998), with his two heuristics, error cache and threshold.

The output is Σ_j α_j·y_j·K(x_j, x) − threshold, and E_i is output_i − y_i. The numbers may be
doubles or rationals. Where Platt scans from a random place, the scan here starts at the first.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from numeric.arrays import Numbers


@dataclass(frozen=True)
class Update:
    """One successful step on the pair (i1, i2). `alpha` and `errors` are as it leaves them.

    L or H is infinite under a hard margin. `unclipped` is None where η ≤ 0.
    """

    i1: int
    i2: int
    chosen_by: str
    non_bound: int
    old1: Any
    old2: Any
    E1: Any
    E2: Any
    L: Any
    H: Any
    eta: Any
    unclipped: Any
    b1: Any
    b2: Any
    threshold_from: Literal["b1", "b2", "mean"]
    threshold: Any
    alpha: Numbers
    errors: Numbers


@dataclass(frozen=True)
class Examination:
    """One example of one pass, and the step that it led to, if any. Passes count from 1."""

    sweep: int
    kind: Literal["all", "non-bound"]
    example: int
    update: Update | None


class EndlessStepError(ArithmeticError):
    """A pair can rise for ever, so the hard margin has no solution."""


def pair_update(alpha2: Any, y2: Any, E1: Any, E2: Any, eta: Any) -> Any:
    """The α₂ that maximises the dual along the pair's line, before it is clipped."""
    return alpha2 + y2 * (E1 - E2) / eta


def platt_steps(
    K: Numbers, y: Numbers, C: Any, epsilon: Any, forced: Mapping[int, int] | None = None
) -> Iterator[Examination]:
    """Examine every example, then the non-bound ones until none changes, and so on in turn.

    `forced` maps a step's number, from 1, to the partner that is tried first in it. The run ends
    when a full pass changes nothing, which may be because each step was refused as too small.
    """
    state = _State(K, y, C, epsilon, forced or {})
    sweep, everyone = 0, True
    while True:
        sweep, changed = sweep + 1, False
        for i2 in range(len(y)):
            if everyone or state.is_inside(state.alpha[i2]):
                update = state.examine(i2)
                changed |= update is not None
                yield Examination(sweep, "all" if everyone else "non-bound", i2, update)
        if everyone and not changed:
            return
        everyone = not everyone and not changed


class _State:
    def __init__(
        self, K: Numbers, y: Numbers, C: Any, epsilon: Any, forced: Mapping[int, int]
    ) -> None:
        self.K, self.y, self.C, self.epsilon, self.forced = K, y, C, epsilon, forced
        self.hard = np.inf == C
        self.alpha, self.errors, self.threshold, self.steps = 0 * y, -y, 0 * epsilon, 0

    def is_inside(self, alpha: Any) -> bool:
        return bool(alpha > 0 and (self.hard or alpha < self.C))

    def examine(self, i2: int) -> Update | None:
        """If the example violates the KKT conditions, take a step with the first good partner."""
        r2, alpha2 = self.errors[i2] * self.y[i2], self.alpha[i2]
        if not ((r2 < -self.epsilon and alpha2 != self.C) or (r2 > self.epsilon and alpha2 > 0)):
            return None
        inside = [i for i, alpha in enumerate(self.alpha) if self.is_inside(alpha)]
        for i1, chosen_by in self._partners(i2, inside):
            if i1 != i2 and (update := self._step(i1, i2, chosen_by, len(inside))):
                self.alpha, self.errors = update.alpha, update.errors
                self.threshold, self.steps = update.threshold, self.steps + 1
                return update
        return None

    def _partners(self, i2: int, inside: list[int]) -> Iterator[tuple[int, str]]:
        """The one that promises the longest step, |E₁ − E₂|; then the non-bound; then all."""
        if self.steps + 1 in self.forced:
            yield self.forced[self.steps + 1], "forced"
        if len(inside) > 1:
            pick, name = (min, "min error") if self.errors[i2] > 0 else (max, "max error")
            yield pick(inside, key=self.errors.__getitem__), name
        for i1 in [*inside, *range(len(self.y))]:
            yield i1, "scan"

    def _step(self, i1: int, i2: int, chosen_by: str, non_bound: int) -> Update | None:
        K, pair = self.K, [i1, i2]
        (y1, y2), (old1, old2), (E1, E2) = self.y[pair], self.alpha[pair], self.errors[pair]
        L, H = self._ends(old1, old2, y1 == y2)
        eta = K[i1, i1] + K[i2, i2] - 2 * K[i1, i2]
        unclipped = pair_update(old2, y2, E1, E2, eta) if eta > 0 else None
        if unclipped is None:
            new2 = self._better_end(old2, L, H, y2 * (E1 - E2), eta)
        else:
            new2 = max(L, unclipped if np.inf == H else min(H, unclipped))
        if new2 == old2 or abs(new2 - old2) < self.epsilon * (new2 + old2 + self.epsilon):
            return None
        alpha = self.alpha.copy()
        alpha[pair] = self._settled(old1 + y1 * y2 * (old2 - new2), old1 + old2), new2
        change = y1 * (alpha[i1] - old1) * K[i1] + y2 * (new2 - old2) * K[i2]
        # Each of these thresholds makes one of the two errors 0, as a non-bound example needs.
        b1, b2 = self.threshold + (self.errors + change)[pair]
        source: Literal["b1", "b2", "mean"]
        source = "b1" if self.is_inside(alpha[i1]) else "b2" if self.is_inside(new2) else "mean"
        threshold = {"b1": b1, "b2": b2, "mean": (b1 + b2) / 2}[source]
        errors = self.errors + change + (self.threshold - threshold)
        return Update(
            i1, i2, chosen_by, non_bound, old1, old2, E1, E2, L, H, eta, unclipped,
            b1, b2, source, threshold, alpha, errors,
        )  # fmt: skip

    def _ends(self, old1: Any, old2: Any, alike: bool) -> tuple[Any, Any]:
        """The range of α₂ over which both multipliers stay within [0, C]."""
        zero, C = 0 * old1, self.C
        if alike:
            total = old1 + old2
            return (zero, total) if self.hard else (max(zero, total - C), min(C, total))
        return max(zero, old2 - old1), C if self.hard else min(C, C + old2 - old1)

    def _better_end(self, old2: Any, L: Any, H: Any, slope: Any, eta: Any) -> Any:
        """With η ≤ 0 the dual is highest at L or at H. If they are level, nothing moves."""
        if np.inf == H:
            if slope > 0 or eta < 0:
                raise EndlessStepError
            H = old2
        low, high = (slope * (end - old2) - eta * (end - old2) ** 2 / 2 for end in (L, H))
        return old2 if abs(low - high) <= self.epsilon else L if low > high else H

    def _settled(self, alpha1: Any, size: Any) -> Any:
        """α₁, put on a bound that only the round-off of doubles keeps it from."""
        if isinstance(alpha1, float):
            for bound in (0.0, self.C):
                if abs(alpha1 - bound) <= 1e-14 * (size + alpha1):
                    return bound
        return alpha1
