"""`predict`, and the predictions that it returns."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import Any

import numpy as np

from numeric.arrays import Floats, Numbers
from svmsym.api.report import Report
from svmsym.arguments import checked
from svmsym.data import DataTable, Encoding
from svmsym.data.arrays import table_of
from svmsym.data.frames import DataFrame
from svmsym.data.options import Column, ReadOptions
from svmsym.data.reading import Data, loaded
from svmsym.data.spelling import counted, listed
from svmsym.errors import InputError
from svmsym.models.classes import USUAL_AND_NOVEL, Rule, class_order
from svmsym.models.kernel import PRECOMPUTED
from svmsym.models.model import TrainedModel, model_in
from svmsym.models.model_file import load_model
from svmsym.render.document import Block, paragraph
from svmsym.training.scores import Confusion, Score, confusion_of, errors_of
from svmsym.wording import option

MOST_UNSEEN = 1000
"""Past this many labels that are not classes, the column is no label column."""


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Report):
    """`labels` has a class for each row, as the training file spells it, or its estimates.

    `values` has a column for each machine. `score` is None if the data have no labels.
    If asked for, `probabilities` has a column for each of the `classes`, which rise.
    """

    labels: Numbers
    values: Floats
    score: Score | None
    notes: tuple[str, ...]
    probabilities: Floats | None = None
    classes: tuple[str, ...] = ()

    @checked
    def lines(self, with_values: bool = False) -> str:
        """One for each row: its prediction, and after tabs any probabilities and values."""
        rows = self.labels.reshape(len(self.labels), -1).tolist()
        labels = ("\t".join(map(_on_one_line, row)) for row in rows)
        numbers = [] if self.probabilities is None else self.probabilities.T.tolist()
        numbers += self.values.T.tolist() if with_values else []
        columns = (map(repr, column) for column in numbers)
        return "".join("\t".join(row) + "\n" for row in zip(labels, *columns, strict=True))

    def blocks(self) -> Iterator[Block]:
        yield paragraph(" ".join(self.notes))
        if self.score:
            yield from self.score.blocks()

    def to_json(self) -> dict[str, Any]:
        chances = self.probabilities
        asked = (
            {}
            if chances is None
            else {"classes": list(self.classes), "probabilities": chances.tolist()}
        )
        return {
            "predictions": self.labels.tolist(),
            **asked,
            "values": self.values.tolist(),
            "score": self.score and self.score.to_json(),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"<Predictions: {counted(len(self.labels), 'row')}>"


def _on_one_line(cell: str | float) -> str:
    """A line break or other control character within a label is written as its escape."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda c: repr(c[0])[1:-1], str(cell))


@checked
def predict(
    model: Any,
    data: Any,
    *,
    label: Column | None = None,
    header: bool | None = None,
    probability: bool = False,
) -> Predictions:
    """Apply a model, or a model file of svmsym's or LIBSVM's, and score it if there are labels.

    Args:
        model: What `save_model` takes, or the path of a model file.
        data: A data file or a data frame, which is read as the training table was; givens by name;
            or rows.
        label, header: As for `read_data`.
        probability: Whether to give each class's probability too.
    """
    model = load_model(fspath(model)) if isinstance(model, str | PathLike) else model_in(model)
    reading = ReadOptions.of({"label": label, "header": header})
    if probability and model.sigmoids is None:
        require_probabilities(model.rule)
        raise InputError(
            f"the model has no probabilities; train it with {option('probability', True)}"
        )
    reading = replace(reading, precomputed=model.kernel.name == PRECOMPUTED, classes=model.classes)
    table = table_for(model.encoding, model.names, data, reading, not model.classes)
    found = predictions(model, table)
    if not probability:
        return found
    order = list(class_order(model.rule, len(model.classes)))
    classes = tuple(model.classes[place] for place in order)
    return replace(
        found,
        notes=(*found.notes, f"The probabilities are those of {listed(classes)}."),
        probabilities=model.probabilities(found.values)[:, order],
        classes=classes,
    )


def require_probabilities(rule: Rule) -> None:
    if rule not in ("votes", "largest"):
        raise InputError(
            f"{option('probability', True)} is only for a classifier that gives each row one of "
            "several unordered classes"
        )


def predictions(model: TrainedModel, table: DataTable) -> Predictions:
    notes, surplus = list(table.notes), None
    if table.surplus is not None and model.encoding.scaling is None and model.kernel.is_named:
        surplus = table.surplus
        if model.kernel.name == "rbf":
            notes.append("The values past that index still count in the RBF kernel's distances.")
    values = model.values(table.features, surplus=surplus)
    score: Score | None = None
    scored = slice(None) if table.labelled_rows is None else table.labelled_rows
    if model.rule == "estimate":
        labels = values if values.shape[1] > 1 else values[:, 0]
        own = table.labels
        if own is not None and own.dtype.kind == "f" and own.size == labels[scored].size:
            score = errors_of(labels[scored], own.reshape(labels[scored].shape))
    elif model.rule == "multi-label":
        labels = np.array([",".join(np.array(model.classes)[row > 0]) for row in values])
    else:
        chosen = model.winners(values)
        labels = np.array(model.classes)[chosen]
        if _can_compare(model, table):
            score = confusion_of(model.classes, chosen[scored], table)
    if model.rule == "novelty":
        notes.append(novelty_note(labels))
    if isinstance(score, Confusion) and _knows_no_label(score):
        unseen, classes, score = listed(score.unseen), listed(model.classes), None
        notes.append(f"The labels are {unseen} and the classes {classes}, so there is no score.")
    elif score is None and table.labels is not None:
        notes.append("The labels are not of the model's kind, so there is no score.")
    return Predictions(labels, values, score, tuple(notes))


def _knows_no_label(score: Confusion) -> bool:
    sizes = zip(score.labels, score.counts.sum(axis=1), strict=True)
    return all(label in score.unseen for label, size in sizes if size)


def novelty_note(labels: Numbers) -> str:
    usual, novel = USUAL_AND_NOVEL
    count = counted(int(np.sum(labels == novel)), "row")
    return f"The model finds {count} novel ({novel}), and the others usual ({usual})."


def table_for(
    encoding: Encoding,
    names: tuple[str, str | None],
    data: Any,
    reading: ReadOptions,
    outputs: bool = False,
) -> DataTable:
    """The data with the features of a training file. `names` are as in `TrainedModel`.

    With `outputs`, rows of labels are numbers to estimate, and not indicators of classes.
    """
    data = loaded(data, replace(reading, encoding=encoding, labelled=None))
    if isinstance(data, DataTable):
        if data.encoding != encoding:
            raise InputError(
                "the table was not read as the training data were. Pass the file's path, or call "
                "read_data with encoding=model.encoding"
            )
        return data
    if not isinstance(data, Mapping):
        return table_of(data, None, encoding)
    features, label = names
    if features not in data:
        raise InputError(f"the data have no {features}, which holds the points for this model")
    rows, labels = data[features], data.get(label)
    if isinstance(rows, DataFrame):
        table = loaded(rows, ReadOptions(encoding=encoding, labelled=False))
        assert isinstance(table, DataTable)
        rows = table.filled
    return table_of(rows, labels, encoding, outputs and np.ndim(np.array(labels, object)) == 2)


def labelled_table(
    encoding: Encoding,
    names: tuple[str, str | None],
    test: Data,
    header: bool | None,
    outputs: bool = False,
    precomputed: bool = False,
    classes: tuple[str, ...] = (),
) -> DataTable:
    """Test data, which a model of these `classes` is to be scored on."""
    reading = ReadOptions(header=header, precomputed=precomputed, classes=classes)
    table = table_for(encoding, names, test, reading, outputs)
    if table.labels is None:
        raise InputError("the test data have no labels to be scored by")
    return table


def _can_compare(model: TrainedModel, table: DataTable) -> bool:
    if table.labels is None:
        return False
    if model.rule == "novelty":
        return table.labels.dtype.kind == "f" and bool((np.abs(table.labels) == 1).all())
    return len(np.unique(table.labels)) <= len(model.classes) + MOST_UNSEEN
