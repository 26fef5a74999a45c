"""What the kinds of case share. A kind is a subclass, whose fields are the keys of its table."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from numeric.arrays import Numbers
from svmsym.api.options import Keywords
from svmsym.api.path import SolutionPath
from svmsym.api.report import Report
from svmsym.api.solution import Solution
from svmsym.data import DataTable
from svmsym.data.options import ReadOptions
from svmsym.data.reading import table_in
from svmsym.errors import InputError
from svmsym.lessons.examples.figures import Figures
from svmsym.lessons.traces.trace import Trace
from svmsym.render.document import Block, Heading, lowered


@dataclass(frozen=True)
class CaseResult:
    """`data` is shown before the lesson's `blocks`, unless the case before had the same.

    The `pictured` results are drawn between the `opening` and the blocks.
    """

    blocks: list[Block]
    figures: Figures
    data: tuple[Block, ...] = ()
    opening: tuple[Block, ...] = ()
    pictured: tuple[Solution | Trace | SolutionPath, ...] = ()


class ExampleCase(Struct, tag_field="kind", forbid_unknown_fields=True, kw_only=True, frozen=True):
    name: str
    about: str = ""

    def run(self) -> CaseResult:
        raise NotImplementedError


class ProblemCase(ExampleCase, kw_only=True, frozen=True):
    """A problem with its data: givens by name, or a `table` in CSV with the label last.

    `decimals` rounds the table's features, as a book does before it goes on with them.
    """

    problem: str
    data: dict[str, Any] = {}
    given: dict[str, Any] = {}
    kernel: str | None = None
    table: str | None = None
    nominal: Literal["one-hot", "ordinal"] = "one-hot"
    categories: dict[str, list[str]] = {}
    scale: Literal["minmax", "standard"] | None = None
    decimals: Annotated[int, Meta(ge=0, le=20)] | None = None

    def __post_init__(self) -> None:
        if self.table is not None and self.data:
            raise ValueError("a case takes `data` or `table`, not both")

    @property
    def options(self) -> Keywords:
        return {"given": self.given, "kernel": self.kernel}

    def read_data(self) -> DataTable | dict[str, Any]:
        return self.data if self.table is None else self.read_table()

    def read_table(self) -> DataTable:
        if self.table is None:
            raise InputError("this case needs a `table`")
        options = ReadOptions.of(
            {"nominal": self.nominal, "categories": self.categories, "scale": self.scale}
        )
        table = table_in(self.table.encode(), "the table", replace(options, labelled=True))
        if self.decimals is None:
            return table
        return with_features(
            table, np.frompyfunc(round, 2, 1)(table.exact_features(), self.decimals)
        )


def with_features(table: DataTable, features: Numbers) -> DataTable:
    """These fractions take the place of the table's features, and are not scaled again."""
    floats, encoding = features.astype(np.float64), replace(table.encoding, scaling=None)
    return replace(table, unscaled=floats, encoding=encoding, read_exactly=lambda: features)


def body(report: Report) -> list[Block]:
    """A report as part of a lesson: without its title, and with its headings a level down."""
    return lowered(b for b in report.document() if not (isinstance(b, Heading) and b.level == 1))
