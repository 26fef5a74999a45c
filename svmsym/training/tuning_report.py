"""What a search found: its scores as plain data, and as a heat map and a table."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from numeric.arrays import Floats
from svmsym.api.report import Report
from svmsym.data.spelling import counted
from svmsym.models.model import TrainedModel
from svmsym.render.document import Block, Heading, Table, paragraph
from svmsym.render.heat_map import heat_map, tick
from svmsym.training.measures import SHARES
from svmsym.training.prediction import Predictions
from svmsym.training.training_report import Training

RANKED = 5

Values = Mapping[str, float | str]


class ScoreTable(NamedTuple):
    """The scores of one family of kernels in words. `places` are its kernels among all."""

    family: str
    places: list[int]
    rows: list[str]
    columns: list[str]
    texts: list[list[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Report):
    """scores[s, k, f] is that of settings[s] with kernels[k] on the held-out rows of fold f.

    A kernel is its "kernel" name and parameters. The `measure` is such as "accuracy". A score is
    NaN where there was no model, and `failures` has the reason by (s, k). `best` is that pair too,
    and `refit` is its training on all the rows. `baseline` is the score of always guessing the
    commonest class, or the mean.
    """

    settings: tuple[Values, ...]
    kernels: tuple[Values, ...]
    scores: Floats
    measure: str
    failures: Mapping[tuple[int, int], str]
    best: tuple[int, int]
    refit: Training
    test: Predictions | None
    notes: tuple[str, ...]
    baseline: float

    @property
    def model(self) -> TrainedModel:
        return self.refit.model

    @property
    def means(self) -> Floats:
        return np.asarray(self.scores.mean(axis=2))

    @property
    def best_score(self) -> float:
        return float(self.means[self.best])

    @property
    def best_parameters(self) -> Values:
        return self._parameters(self.best)

    def _parameters(self, cell: tuple[int, int]) -> Values:
        """A given that is named as a parameter of the kernel is, such as gamma, says so."""
        kernel, setting = self.kernels[cell[1]], self.settings[cell[0]]
        taken = {name for other in self.kernels for name in other}
        return {**kernel, **{f"given {n}" if n in taken else n: v for n, v in setting.items()}}

    def blocks(self) -> Iterable[Block]:
        yield Heading(f"Tuning: {self.refit.title}", 1)
        yield from (Heading("Data"), paragraph(" ".join(self.refit.notes)))
        yield from (Heading("Cross-validation"), paragraph(" ".join(self.notes)))
        yield from (*self._heat_maps(), *self._failures())
        yield from (Heading("The best settings"), *self._ranking(), *self.refit.model_blocks())
        if self.test:
            yield from (Heading("On the test data"), *self.test.blocks())

    def _text(self, score: float, digits: int = 0) -> str:
        if self.measure in SHARES.values():
            return f"{100 * score:.{1 + digits}f}"
        return f"{score:.{3 + digits}g}"

    @property
    def merits(self) -> Floats:
        """The mean scores, with greater being better."""
        return _merits(self.means, self.measure)

    def sheets(self) -> Iterator[ScoreTable]:
        """One for each kernel, with its range of γ if it has one."""
        families: dict[str, list[int]] = {}
        for place, kernel in enumerate(self.kernels):
            others = {name: value for name, value in kernel.items() if name != "gamma"}
            families.setdefault(_written(others), []).append(place)
        rows = [*map(_written, self.settings)]
        for family, places in families.items():
            columns = [tick(self.kernels[place].get("gamma", "")) for place in places]
            texts = [[*map(self._text, row)] for row in self.means[:, places].tolist()]
            yield ScoreTable(family, places, rows, columns, texts)

    def _heat_maps(self) -> Iterator[Block]:
        for family, places, rows, columns, texts in self.sheets():
            yield paragraph(family + (", with gamma across:" if columns[0] else ":"))
            yield heat_map(rows, columns, texts, self.merits[:, places], self.merits)

    def _failures(self) -> Iterator[Block]:
        if self.failures:
            cell, reason = min(self.failures.items())
            count, first = counted(len(self.failures), "setting"), _written(self._parameters(cell))
            yield paragraph(f"{count} gave no model on some fold. With {first}, {reason}")

    def _ranking(self) -> Iterator[Block]:
        cells = ranked_cells(self.means, self.measure)[:RANKED]
        unit = " (%)" if self.measure in SHARES.values() else ""
        rows = (
            (_written(self._parameters(cell)), *(self._text(x, 1) for x in (s.mean(), s.std())))
            for cell in cells
            for s in [self.scores[cell]]
        )
        yield Table(("setting", self.measure + unit, "± over folds"), tuple(rows))
        yield paragraph(self._verdict())
        if edges := self._edges():
            yield paragraph(f"Widen the grid: the best is at its edge in {' and '.join(edges)}.")

    def _verdict(self) -> str:
        guess = "the commonest class" if self.model.classes else "the mean"
        unit = "%" if self.model.classes else ""
        text = f"Always guessing {guess} scores {self._text(self.baseline, 1)}{unit}."
        best, guessed = _merits(np.array([self.best_score, self.baseline]), self.measure)
        return text if best > guessed else f"{text} The model has learnt nothing that beats it."

    def _edges(self) -> list[str]:
        """The parameters whose best value is at an end of their range, and beats the others'."""
        merits, edges = self.merits, []
        tied = [self._parameters((s, k)) for s, k in np.argwhere(merits == merits[self.best])]
        cross = [(s, self.best[1]) for s in range(len(self.settings))]
        cross += [(self.best[0], k) for k in range(len(self.kernels))]
        for name, value in self.best_parameters.items():
            tried = {other[name] for other in map(self._parameters, cross) if name in other}
            numbers = [number for number in tried if not isinstance(number, str)]
            is_end = len(numbers) > 2 and value in (min(numbers), max(numbers))
            if is_end and all(other.get(name) == value for other in tied):
                edges.append(name)
        return edges

    def to_json(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "best": dict(self.best_parameters),
            "best_score": self.best_score,
            "baseline": self.baseline,
            "settings": [*map(dict, self.settings)],
            "kernels": [*map(dict, self.kernels)],
            "scores": np.where(np.isnan(self.scores), np.array(None), self.scores).tolist(),
            "failures": [{"cell": cell, "reason": why} for cell, why in self.failures.items()],
            "refit": self.refit.to_json(),
            "test_score": self.test and self.test.score and self.test.score.to_json(),
        }

    def __repr__(self) -> str:
        return f"<Tuning: {_written(self.best_parameters)}, {self.measure} {self.best_score:.6g}>"


def _written(values: Values) -> str:
    return ", ".join(tick(v) if n == "kernel" else f"{n}={tick(v)}" for n, v in values.items())


def _merits(means: Floats, measure: str) -> Floats:
    """Greater is better. The order in which the folds were summed must not decide a tie."""
    return np.round(means, 12) if measure in SHARES.values() else -means


def ranked_cells(means: Floats, measure: str) -> list[tuple[int, int]]:
    """The cells that have a score, best first, and equals in the grid's order."""
    order = np.argsort(-_merits(means, measure), axis=None, kind="stable")
    return [divmod(int(n), means.shape[1]) for n in order if not np.isnan(means.flat[n])]
