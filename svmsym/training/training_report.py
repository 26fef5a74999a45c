"""What `train` returns: the model, how well it does, and the report on both."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from numeric.arrays import Floats
from numeric.kernel import dense
from svmsym.api.report import Report
from svmsym.data import DataTable
from svmsym.data.spelling import counted, listed
from svmsym.models.classes import pair_members
from svmsym.models.fitting import assignments
from svmsym.models.kernel import PRECOMPUTED
from svmsym.models.model import TrainedModel
from svmsym.render.document import Block, Heading, Table, paragraph
from svmsym.training.folds import FOLDS
from svmsym.training.prediction import Predictions, novelty_note, predictions
from svmsym.training.scores import Confusion, Score
from svmsym.wording import option

SHOWN_FEATURES, SHOWN_MACHINES, MOST_WEIGHTS = 30, 6, 2**22
"""The text shows the weights of so many features and machines, and the JSON holds so many."""


@dataclass(frozen=True, eq=False, repr=False)
class Training(Report):
    """`givens` are those that are one number. `table` has the training data.

    `validate` gives the score on `folds` folds, which is worked out when first asked for.
    """

    model: TrainedModel
    title: str
    givens: Mapping[str, float]
    table: DataTable
    folds: int = 0
    validate: Callable[[], Score | None] | None = None

    @property
    def status(self) -> str:
        """It is "optimal", or "stationary" if the kernel is not known to be semidefinite."""
        statuses = {certificate.status for certificate in self.model.certificates}
        return "stationary" if "stationary" in statuses else "optimal"

    @property
    def steps(self) -> int:
        return sum(certificate.steps for certificate in self.model.certificates)

    @property
    def notes(self) -> tuple[str, ...]:
        return self.table.notes

    @cached_property
    def fitted(self) -> Predictions:
        """The model on its own training data."""
        return predictions(self.model, self.table)

    @cached_property
    def cross_validated(self) -> Score | None:
        """The score on rows that each fold's model has not seen, if there were folds."""
        return self.validate() if self.validate else None

    @property
    def has_learnt(self) -> bool:
        """Whether the model beats a constant guess, on its own rows and on any held-out ones."""
        scores = filter(None, (self.fitted.score, self.cross_validated))
        return self.model.rule == "novelty" or all(score.beats_guessing for score in scores)

    def blocks(self) -> Iterable[Block]:
        yield from (Heading(self.title, 1), Heading("Data"), paragraph(" ".join(self.notes)))
        yield from self.model_blocks()
        if self.cross_validated:
            yield Heading(f"On held-out rows, in {self.folds} folds")
            yield from self.cross_validated.blocks()
        elif not self.folds and (folds := self._folds_to_suggest()) > 1:
            hint = option("folds", folds)
            yield paragraph(f"New rows may score less; {hint} estimates how much.")
        if not self.has_learnt:
            yield paragraph(self._advice())

    def _folds_to_suggest(self) -> int:
        """Five, or as many as the rows allow. Cross-validation needs two classes of two rows."""
        score = self.fitted.score
        if self.model.rule == "novelty":
            return 0
        if not isinstance(score, Confusion):
            return min(FOLDS, len(self.fitted.labels))
        *_, second, largest = sorted(score.counts.sum(axis=1).tolist())
        return min(FOLDS, int(largest)) if second > 1 else 0

    def _advice(self) -> str:
        score, scaling = self.fitted.score, self.model.encoding.scaling
        fault, fixes = "it does hardly better than always guessing the mean, if at all", []
        if isinstance(score, Confusion):
            fault = "it does hardly better than always guessing the commonest class, if at all"
            if len(predicted := np.flatnonzero(score.counts.sum(axis=0))) == 1:
                fault = f"it predicts {listed([score.labels[predicted[0]]])} for every row"
            if score.baseline > 1.5 / len(score.labels):
                fixes.append(option("class_weight", "balanced"))
        if scaling is None and self.model.kernel.name != PRECOMPUTED:
            fixes.insert(0, option("scale", "standard"))
        tries = " or ".join([*fixes, "`tune`"])
        return f"The model has learnt nothing: {fault}. Check the label, or try {tries}."

    def model_blocks(self) -> Iterator[Block]:
        model = self.model
        parameters, givens = assignments(model.kernel.parameters), assignments(self.givens)
        size = f"It has {counted(model.support, 'support vector')}."
        if model.kernel.name == "linear" and model.decision.sums:
            size += f" It keeps {counted(model.encoding.dimension, 'weight')} for each machine."
        sentences = [
            self._task(),
            size,
            f"The kernel is {model.kernel.name}" + (f", with {parameters}." if parameters else "."),
            *([f"The problem has {givens}."] if givens else []),
            f"{counted(len(model.certificates), 'dual')} took {counted(self.steps, 'step')}.",
        ]
        if self.status == "stationary":
            sentences.append(
                "The kernel is not known to be positive semidefinite, so the solution meets the "
                "KKT conditions but a better one may exist."
            )
        yield from (Heading("Model"), paragraph(" ".join(sentences)))
        yield from self._weights()
        yield Heading("On the training data")
        if model.rule == "novelty":
            yield paragraph(novelty_note(self.fitted.labels))
        if self.fitted.score:
            yield from self.fitted.score.blocks()

    @cached_property
    def _hyperplanes(self) -> tuple[Floats, Floats] | None:
        planes = self.model.hyperplanes
        if planes is None or prod(planes[0].shape) > MOST_WEIGHTS:
            return None
        return dense(planes[0]), planes[1]

    @cached_property
    def _names(self) -> tuple[str, ...] | None:
        """The columns of a table without a header are named by their place in the file."""
        encoding = self.model.encoding
        if encoding.names or not self.table.has_columns:
            return encoding.feature_names
        others = {*encoding.ignored, encoding.label_position} - {None}
        names = (f"column {k + 1}" for k in range(encoding.width + len(others)) if k not in others)
        return replace(encoding, names=tuple(names)).feature_names

    def _feature_name(self, place: int) -> str:
        return self._names[place] if self._names else f"x{place + self.model.encoding.index_base}"

    def _weights(self) -> Iterator[Block]:
        """Of many features, those whose weights are largest as the model sees them."""
        if self._hyperplanes is None or len(self._hyperplanes[1]) > SHOWN_MACHINES:
            return
        (w, b), scaling = self._hyperplanes, self.model.encoding.scaling
        sizes = np.abs(w).max(axis=0) * (1 if scaling is None else scaling.spans)
        shown = np.sort(np.argsort(-sizes, kind="stable")[:SHOWN_FEATURES]).tolist()
        some = f" These are the {len(shown)} weights that count most." * (len(shown) < w.shape[1])
        yield paragraph(f"A machine's value is w·x + b, with x in the units of the data.{some}")
        rows = [*((self._feature_name(k), w[:, k]) for k in shown), ("b", b)]
        cells = tuple((name, *(f"{x + 0.0:.6g}" for x in own)) for name, own in rows)
        yield Table(("feature", *self._machine_names(len(b))), cells)

    def _machine_names(self, count: int) -> list[str]:
        rule, classes = self.model.rule, self.model.classes
        if count > 1 and rule == "votes":
            pairs = zip(*pair_members(len(classes)), strict=True)
            return [f"{classes[first]} against {classes[second]}" for first, second in pairs]
        if rule == "largest":
            return list(classes)
        return ["w"] if count == 1 else [f"w{number + 1}" for number in range(count)]

    def _task(self) -> str:
        rule, classes = self.model.rule, self.model.classes
        if rule == "ordinal":
            return f"The model parts {len(classes)} ordered classes by thresholds."
        if rule == "estimate" and (count := self.model.decision.terms[0].machines) > 1:
            return f"The model estimates {count} numbers."
        if rule in ("estimate", "novelty"):
            return f"The model {'estimates a number' if rule == 'estimate' else 'detects novelty'}."
        if rule == "votes" and len(classes) == 2:
            return (
                f"The model is positive for {listed(classes[:1])}, against {listed(classes[1:])}."
            )
        way = "all at once" if len(self.model.certificates) == 1 else "each against the rest"
        way = "one against one" if rule == "votes" else way
        return f"The model tells {len(classes)} classes apart, {way}."

    def to_json(self) -> dict[str, Any]:
        model, linear = self.model, {}
        if self._hyperplanes is not None:
            w, b = self._hyperplanes
            names = self._names
            linear = {"w": w.tolist(), "b": b.tolist(), "features": names and list(names)}
        return {
            "status": self.status,
            "rule": model.rule,
            "classes": list(model.classes),
            "kernel": {"name": model.kernel.name, **model.kernel.parameters},
            "givens": dict(self.givens),
            "support_vectors": model.support,
            "steps": self.steps,
            "certificate": model.certificate and model.certificate._asdict(),
            "training_score": self.fitted.score and self.fitted.score.to_json(),
            "cross_validated_score": self.cross_validated and self.cross_validated.to_json(),
            "has_learnt": self.has_learnt,
            **linear,
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"<Training: {self.title}, {self.status}>"
