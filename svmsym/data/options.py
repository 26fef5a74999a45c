"""How a data file is to be read: the keywords of the public functions, and the value they make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypedDict, cast

from svmsym.data.encoding import Encoding
from svmsym.errors import InputError
from svmsym.wording import option

Column = str | int
Nominal = Literal["one-hot", "ordinal"]
Scale = Literal["minmax", "standard", "none"]
Missing = Literal["fill", "drop", "refuse"]
Categories = Mapping[Any, Sequence[str | int] | None]
"""By column."""


class ReadKeywords(TypedDict, total=False):
    """Those of `read_data`, but for `labelled`, which the problem decides."""

    label: Column | None
    header: bool | None
    nominal: Nominal | None
    categories: Categories | None
    ignore: Sequence[Column] | None
    scale: Scale | None
    encoding: Encoding | None
    text: bool


class TableKeywords(ReadKeywords, total=False):
    """With those that only `train` and `tune` take."""

    keep: Sequence[Column] | None
    missing: Missing | None
    weight: Column | None


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_data`. `asked` names those that the user set, and so must be used.

    A table that is read `for_training` loses what cannot be learnt from, and has its gaps filled.
    With `precomputed`, its rows are those of a kernel matrix. `classes` are those of the model that
    is to predict them.
    """

    label: str | None = None
    labelled: bool | None = True
    header: bool | None = None
    nominal: Nominal | None = None
    categories: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    scale: Scale | None = None
    encoding: Encoding | None = None
    text: bool = False
    keep: Sequence[str] = ()
    missing: Missing | None = None
    weight: str | None = None
    for_training: bool = False
    precomputed: bool = False
    classes: tuple[str, ...] = ()
    asked: tuple[str, ...] = ()

    @classmethod
    def of(cls, keywords: ReadKeywords) -> Self:
        """A column's number, or a category that is a number, becomes the text that a file has."""
        more = cast(TableKeywords, keywords)
        values: dict[str, Any] = {
            **keywords,
            "label": None if (label := keywords.get("label")) is None else str(label),
            "ignore": tuple(map(str, keywords.get("ignore") or ())),
            "keep": tuple(map(str, more.get("keep") or ())),
            "weight": None if (weight := more.get("weight")) is None else str(weight),
            "categories": {
                str(column): tuple(map(str, order or ()))
                for column, order in (keywords.get("categories") or {}).items()
            },
        }
        usual = vars(cls())
        own = (name for name in TableKeywords.__annotations__ if name in values)
        asked = {name: values[name] for name in own if values[name] != usual[name]}
        return replace(cls(**asked), asked=tuple(asked))

    def refuse(self, reason: str, *names: str) -> None:
        """Raise if one of these options, or by default any, was asked for."""
        asked = (name for name in self.asked if (name, self.scale) != ("scale", "none"))
        if idle := [name for name in asked if name in names or not names]:
            raise InputError(f"{option(idle[0])} would have no effect: {reason}")

    @property
    def is_for_prediction(self) -> bool:
        """Then each row gets a line of output, and a row that is skipped shifts all later ones."""
        return self.encoding is not None and not self.labelled

    @property
    def fills(self) -> bool:
        """Whether a missing value is filled in: by default in training, and then by its model."""
        if self.encoding is not None:
            return self.encoding.fills is not None
        return self.for_training and self.missing != "refuse" and not self.precomputed

    def categories_given(self) -> set[str]:
        """The categories of all columns, as the training file had them or the caller lists them."""
        columns = self.encoding.categories.values() if self.encoding else self.categories.values()
        return {category for column in columns for category in column}
