"""What a picture of a model shows, as arrays. Nothing here draws, or imports matplotlib."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import contourpy
import numpy as np
from numpy.typing import ArrayLike

from numeric.arrays import Floats, Numbers
from svmsym.language.task import Kind
from svmsym.models.classes import model_score

KERNEL_CELLS = 2_000_000
"""A grid is evaluated in batches whose kernel matrix has about this many entries."""
PADDING = 0.14
NEGLIGIBLE = 1e-6
"""A value below this share of the largest of its kind is the solver's error, and is not drawn."""
ROUND_OFF = 1e-12
"""Two places that differ by less, relative to their size, are one place computed in two ways."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Points in one or two dimensions, and the model that was fitted to them.

    `targets` has the place of each point's class in `classes`, or the value to estimate. `decide`
    maps rows to the model's values, and is None if the problem has no optimum. With many classes
    it gives a column for each, of which the largest, or the True one, wins. `margin` is |f| on the
    margins, or half the tube's width. `overlap` is a point that the hulls of both classes hold.
    `notes` has each point's multipliers and slacks as text, and `facts` the model's unknowns.
    `normal` is the gradient of a model that is linear, and `constant` the value of one without any.
    `error` is that of f, if the solver stopped early.
    """

    task: Kind
    points: Floats
    targets: Floats
    axes: tuple[str, ...]
    target: str = "y"
    classes: tuple[str, ...] = ()
    title: str = ""
    status: str = "optimal"
    decide: Callable[[Floats], Floats] | None = None
    margin: float | None = None
    support: Numbers | None = None
    slacks: Floats | None = None
    overlap: Floats | None = None
    to_scale: bool = True
    notes: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    normal: Floats | None = None
    normal_name: str = "∇f"
    constant: float | None = None
    error: float = 0.0

    @property
    def drawn_points(self) -> Floats:
        """On a line, points stand at 0, or at their labels."""
        heights = self.targets * (self.task == "regression")
        return np.column_stack([self.points, heights])[:, :2]

    @property
    def dimension(self) -> int:
        return int(self.points.shape[1])

    @property
    def window(self) -> Floats:
        """A row (low, high) for each axis. If `to_scale`, like axes get a like length."""
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        extent = high - low
        extent = np.where(extent > 0, extent, extent.max() or np.abs(high).max() or 1.0)
        if self.to_scale and extent.max() <= 5 * extent.min():
            extent = np.maximum(extent, extent.max() * np.array([1, 0.75])[: self.dimension])
        return np.asarray((low + high)[:, None] / 2 + np.outer(extent, [-1, 1]) * (0.5 + PADDING))

    @property
    def has_equal_units(self) -> bool:
        """Whether the plane is drawn with one unit of length for both axes."""
        width, height = np.ptp(self.window, axis=1)
        return bool(self.to_scale and 0.5 < width / height < 2)

    @property
    def is_undecided(self) -> bool:
        """Whether f is 0 everywhere, so that no point lies on either side."""
        return self.constant == 0 and self.task != "regression"

    def values(self, rows: Floats) -> Floats:
        assert self.decide is not None
        batches = np.array_split(rows, 1 + len(rows) * len(self.points) // KERNEL_CELLS)
        with np.errstate(all="ignore"):
            return np.concatenate([self.decide(batch) for batch in batches])

    def sample(self, resolution: int = 200, window: ArrayLike | None = None) -> Field:
        ends = self.window if window is None else np.asarray(window, dtype=np.float64)
        ticks = [spread(own, resolution) for own in ends]
        mesh = np.meshgrid(*ticks)
        values = self.values(np.column_stack([axis.ravel() for axis in mesh]))
        return Field(ticks, values.reshape(*mesh[0].shape, *values.shape[1:]))

    @property
    def score(self) -> float:
        """On the training points: the share classified rightly or held inside, or the RMSE.

        A point within the solver's `error` of the boundary lies on it.
        """
        values = self.values(self.points)
        if self.task in ("two classes", "novelty"):
            # Every point may lie on the boundary, so f is also measured at two far corners.
            size = np.abs(np.append(values, self.values(self.window.T))).max()
            # A classifier is solved to within a share of its labels, however large f grows.
            size = min(size, 1) if self.task == "two classes" else size
            error = max(self.error, NEGLIGIBLE * size)
            values = np.where(np.abs(values) <= error, 0, values)
        if self.task == "novelty":
            return float(np.mean(values >= 0))
        return model_score(values, self.targets, has_classes=self.task != "regression")

    @property
    def aims(self) -> Floats:
        """For each point, the value of f at which it would need no slack."""
        return (2 * self.targets - 1) * (self.margin or 0)

    def slack_segments(self, field: Field) -> list[Floats]:
        """In the plane, from each point with slack to the nearest place that would need none."""
        if self.slacks is None or (self.margin is None and self.task != "novelty"):
            return []
        # Nearest as it is drawn: by the data's own units, that place may be far off the picture.
        unit = 1.0 if self.has_equal_units else np.ptp(self.window, axis=1)
        segments = []
        for aim in np.unique(self.aims):
            lines = [line / unit for line in field.contours(aim)]
            own = self.points[(self.slacks > 0) & (self.aims == aim)] if lines else ()
            feet = ((point, _foot(point / unit, lines)) for point in own)
            segments += [np.array([point, foot * unit]) for point, foot in feet if foot is not None]
        return segments


@dataclass(frozen=True, eq=False)
class Field:
    """A model's values on a grid: values[row, column] is at (ticks[0][column], ticks[1][row])."""

    ticks: Sequence[Floats]
    values: Floats

    def contours(self, level: float) -> list[Floats]:
        """In the plane, the lines on which the value is `level`, each as rows (x, y)."""
        x, y = self.ticks
        lines: Any = contourpy.contour_generator(x, y, self.values).lines(level)
        return list(lines)

    def crossings(self, level: float) -> Floats:
        """On a line, the places at which the value passes `level`."""
        (x,), excess = self.ticks, self.values - level
        at = np.flatnonzero((excess[:-1] > 0) != (excess[1:] > 0))
        return np.asarray(x[at] + np.diff(x)[at] * excess[at] / (excess[at] - excess[at + 1]))

    def lead(self, place: int) -> Field:
        """How far one class is ahead of the best of the others: positive in its region."""
        values = self.values
        if values.dtype == bool:
            from scipy.ndimage import gaussian_filter

            # Bare winners would give a boundary in the shape of stairs.
            values = gaussian_filter(values.astype(np.float64), [1.5] * len(self.ticks) + [0])
        return Field(self.ticks, values[..., place] - np.delete(values, place, -1).max(axis=-1))


def spread(ends: Floats, count: int = 200) -> Floats:
    return np.linspace(ends[0], ends[1], count)


def _foot(point: Floats, lines: list[Floats]) -> Floats | None:
    """The nearest point of these lines; None where that is only the edge of the picture."""
    starts = np.concatenate([line[:-1] for line in lines])
    steps = np.concatenate([np.diff(line, axis=0) for line in lines])
    squares = (steps**2).sum(axis=1)
    along = ((point - starts) * steps).sum(axis=1) / np.where(squares, squares, 1)
    feet = starts + along.clip(0, 1)[:, None] * steps
    foot: Floats = feet[np.linalg.norm(feet - point, axis=1).argmin()]
    ends = [end for line in lines if (line[0] != line[-1]).any() for end in line[[0, -1]]]
    return None if any(np.allclose(foot, end, rtol=ROUND_OFF, atol=0) for end in ends) else foot
