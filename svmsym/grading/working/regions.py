"""Random points that meet some equations and inequalities, and what a claim comes to there.

An equation that holds at several random points of such a region, on several data sets, holds all
over it. An inequality needs a search, for which its opposite joins the region's own.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import cycle, islice

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.algebra.concrete import Point
from svmsym.algebra.notation import Notation
from svmsym.compile.instance import Instance
from svmsym.compile.layout import Layout
from svmsym.grading.samples import SEED, ordinary_instances, smallest_instance
from svmsym.language import syntax
from svmsym.language.library import REMEMBERED
from svmsym.language.problem import Problem, Symbol
from svmsym.language.syntax import Node
from svmsym.verify.outside import tabulator

POINTS, DATA_SETS = 5, 12
"""So many points decide an equation. They, or a violation, are sought on so many data sets."""
SAME = 1e-9
"""Two values agree within this share of their size, which is far above round-off."""
ON = 1e-12
"""A point lies on the equations if no residual is larger than this share of the point's size."""
INSIDE = 1e-4
"""An inequality has at least this much to spare, so that the point is no special one."""
STEP = 1e-7
"""The step of a difference quotient."""
NEWTON_STEPS, INNER_STEPS, DEAD_ENDS = 40, 16, 2
"""A search ends after so many steps, or once so many linear models had no point inside."""
TOWARDS_EDGE = 0.8
"""A step uses up at most this share of what an inequality has to spare."""
GRIDS = (1, 2, 4, 10, 100)
"""A counterexample is rounded to the coarsest of these fractions that leaves it one."""

Values = dict[str, Floats]
Meanings = Mapping[str, tuple[Node, tuple[str, ...]]]
"""The tree and the indices for which a name such as that of ∂L/∂ξᵢ stands."""


@dataclass(frozen=True)
class Claim:
    """left relation right, for all the indices. `before` is the side that stood before `right`."""

    left: Node
    relation: str
    right: Node
    indices: tuple[str, ...] = ()
    before: Node | None = None

    @cached_property
    def names(self) -> set[str]:
        return syntax.names_in(self.left) | syntax.names_in(self.right)

    @property
    def room(self) -> Node:
        """What is not negative if it holds."""
        pair = (self.right, self.left) if "<" in self.relation else (self.left, self.right)
        return syntax.subtract(*pair)


@dataclass(frozen=True)
class Sample:
    """Data, and a value for each unknown and multiplier, that are good to this `tolerance`."""

    notation: Notation
    instance: Instance
    values: Values
    meanings: Meanings = field(default_factory=dict)
    tolerance: float = SAME

    def value(self, tree: Node, indices: Sequence[str] = ()) -> Floats:
        """An array over the indices, and then over the coordinates, of which a number has one."""
        symbols, values = dict(self.notation.symbols), self.instance.floats | self.values
        point = Point(self.notation.index_sets, symbols, self.instance.sizes, values)
        for name in syntax.names_in(tree) & self.meanings.keys():
            values[name] = point.evaluate(*self.meanings[name])
            is_vector = values[name].ndim > len(self.meanings[name][1])
            symbols[name] = Symbol(name, "unknown", kind="vector" if is_vector else "real")
        found = np.asarray(point.evaluate(tree, indices), dtype=np.float64)
        return found.reshape(*found.shape[: len(indices)], -1)

    def excess(self, claim: Claim, indices: Sequence[str]) -> Floats:
        """By how many tolerances each entry fails: it holds up to 1, and is NaN without a value."""
        left, right = (self.value(side, indices) for side in (claim.left, claim.right))
        gap = (left - right) / (self.tolerance * (1 + np.abs(left) + np.abs(right)))
        if claim.relation in ("==", "!="):
            size = np.abs(gap).max(axis=-1)
            return np.asarray(size if claim.relation == "==" else 2 - size)
        gap = gap if "<" in claim.relation else -gap
        return np.asarray(gap.max(axis=-1) + 2 * ("=" not in claim.relation))

    def outcomes(self, claim: Claim, conditions: Sequence[Claim] = ()) -> Floats:
        """The excess where the conditions hold, and else NaN. The claim's indices come first."""
        indices = tuple(dict.fromkeys(i for own in (claim, *conditions) for i in own.indices))
        excess = self.excess(claim, indices)
        for condition in conditions:
            excess = np.where(self.excess(condition, indices) <= 1, excess, np.nan)
        return excess

    def refutes(self, claim: Claim, conditions: Sequence[Claim] = ()) -> bool:
        return bool((self.outcomes(claim, conditions) > 1).any())


Finding = Sample | bool
"""A counterexample; or True if the claim holds, and False if nothing could be found out."""


def held_on(
    claim: Claim, samples: Iterable[Sample], conditions: Sequence[Claim] = (), least: int = 2
) -> Finding:
    """The claim holds if at `least` so many samples bear on it, and none refutes it."""
    count = 0
    for sample in samples:
        outcomes = sample.outcomes(claim, conditions)
        if (outcomes > 1).any():
            return sample
        count += bool((outcomes <= 1).any())
    return count >= least


def at_first(indices: Sequence[str]) -> Claim:
    """That each index is 1."""
    places = syntax.add(map(syntax.Position, indices))
    return Claim(places, "==", syntax.number(len(indices)), tuple(indices))


def first_entry(tree: Node, indices: Sequence[str]) -> Node:
    first = at_first(indices)
    condition = syntax.relate(first.left, "==", first.right)
    return syntax.summed(tuple(indices), syntax.Where(condition, tree)) if indices else tree


@lru_cache(maxsize=REMEMBERED)
def _drawn(problem: Problem) -> tuple[list[Instance], Iterator[Instance]]:
    return [], cycle(ordinary_instances(problem))


def data_sets(problem: Problem) -> Iterator[Instance]:
    """Always the same ones, drawn as they are needed, and without end."""
    (drawn, more), place = _drawn(problem), 0
    while True:
        drawn += islice(more, place == len(drawn))
        yield drawn[place]
        place += 1


@dataclass(frozen=True, eq=False)
class Region:
    """Where all the `zeros` are 0, and all the `rooms` are positive."""

    problem: Problem
    notation: Notation
    variables: tuple[Symbol, ...]
    meanings: Meanings
    zeros: tuple[Node, ...] = ()
    rooms: tuple[Node, ...] = ()

    @cached_property
    def samples(self) -> list[Sample]:
        """If no point meets the inequalities, as after a slip in a sign, they are dropped."""
        found = list(islice(self.search(DATA_SETS), POINTS))
        return found if found[1:] or not self.rooms else replace(self, rooms=()).samples

    def search(self, count: int) -> Iterator[Sample]:
        for seed, instance in enumerate(islice(data_sets(self.problem), count)):
            if (sample := self.point(instance, seed=seed)) is not None:
                yield sample

    def test(self, claim: Claim, is_searched: bool = True) -> Finding:
        found = held_on(claim, self.samples)
        if claim.relation == "==" or not is_searched or found is not True:
            return found
        room = first_entry(claim.room, claim.indices)
        beyond = replace(self, rooms=(*self.rooms, syntax.negate(room)))
        return next(beyond.search(DATA_SETS), True)

    def point(
        self, instance: Instance, given: Values | None = None, seed: int = 0, tolerance: float = ON
    ) -> Sample | None:
        """A random point, at which the `given` variables have those values."""
        layout = Layout(self.variables, instance.sizes)
        x = np.random.default_rng([SEED, seed]).uniform(0.2, 1.2, layout.size)
        movable = np.ones(layout.size, dtype=bool)
        for name, value in (given or {}).items():
            x[layout.places[name]], movable[layout.places[name]] = np.ravel(value), False
        return self._settled(instance, layout, x, movable, tolerance)

    def _slopes(self, instance: Instance, layout: Layout, x: Floats) -> list[Floats]:
        """The values of the zeros and their Jacobian, and then those of the rooms."""
        notation, found = self.notation, []
        point = Point(notation.index_sets, notation.symbols, instance.sizes, dict(instance.floats))
        table = tabulator(point, layout)
        for trees in (self.zeros, self.rooms):
            rows = np.asarray(table(list(trees), x + STEP * np.eye(len(x) + 1, len(x), -1)), float)
            found += [rows[0], (rows[1:] - rows[0]).T / STEP]
        return found

    def _settled(
        self, instance: Instance, layout: Layout, x: Floats, movable: Numbers, tolerance: float = ON
    ) -> Sample | None:
        """Newton's method, with the shortest steps."""
        last, dead_ends = x, 0
        for _ in range(NEWTON_STEPS):
            zeros, by_zeros, rooms, by_rooms = parts = self._slopes(instance, layout, x)
            size = 1 + np.abs(x).max(initial=0)
            if not all(np.isfinite(part).all() for part in parts):
                x = (x + last) / 2 if last is not x else x / 2
                continue
            is_kept = (rooms > INSIDE) | ((rooms >= 0) & ~by_rooms[:, movable].any(axis=1))
            if np.abs(zeros).max(initial=0) <= tolerance * size and is_kept.all():
                values = {name: np.asarray(v, float) for name, v in layout.split(x).items()}
                for symbol in (symbol for symbol in self.variables if symbol.structure):
                    own = values[symbol.name]
                    values[symbol.name] = (own + own.swapaxes(-1, -2)) / 2
                return Sample(self.notation, instance, values, self.meanings)
            step, is_inside = _step(zeros, by_zeros[:, movable], rooms, by_rooms[:, movable])
            dead_ends += not is_inside
            if dead_ends == DEAD_ENDS or not step.any():
                return None
            last, x = x, x.copy()
            x[movable] += step * min(1, 2 * size / np.abs(step).max())
        return None

    def simplest(self, claim: Claim, found: Sample) -> Sample:
        """A counterexample on two points and in round numbers, as far as there is one."""
        small = self.point(smallest_instance(self.problem))
        for sample in (own for own in (small, found) if own and own.refutes(claim)):
            layout = Layout(self.variables, sample.instance.sizes)
            x = np.asarray(layout.join(sample.values), float)
            slopes = self._slopes(sample.instance, layout, x)[1]
            solved = np.zeros(len(x), dtype=bool)
            for place in range(len(x) * bool(self.zeros)):
                solved[place] = True
                solved[place] = np.linalg.matrix_rank(slopes[:, solved], INSIDE) == solved.sum()
            for grid in GRIDS:
                start = np.where(solved, x, np.round(x * grid) / grid)
                rounded = self._settled(sample.instance, layout, start, solved)
                if rounded is not None and rounded.refutes(claim):
                    return rounded
        return found


def _step(zeros: Floats, by_zeros: Floats, rooms: Floats, by_rooms: Floats) -> tuple[Floats, bool]:
    """To where the linear model has its zeros and room to spare, and whether that was reached.

    What each room has to spare is a further unknown, scaled by its own size to keep it positive.
    """
    step, count = np.zeros(by_zeros.shape[1]), len(rooms)
    spare = np.where(rooms > INSIDE, rooms, 0.1)
    for _ in range(INNER_STEPS):
        matrix = np.block([[by_zeros, np.zeros((len(zeros), count))], [by_rooms, -np.diag(spare)]])
        residual = np.concatenate([zeros + by_zeros @ step, rooms + by_rooms @ step - spare])
        change = np.linalg.lstsq(matrix, -residual, rcond=10 * STEP)[0]
        if np.linalg.norm(matrix @ change + residual) > np.linalg.norm(residual) / 2:
            break
        shrinking = -change[len(step) :].min(initial=0)
        share = min(1, TOWARDS_EDGE / shrinking) if shrinking else 1
        step, spare = step + share * change[: len(step)], spare * (1 + share * change[len(step) :])
        if share == 1:
            return step, True
    return step, False
