"""What the kinds of case share. A kind is a subclass, whose fields are the keys of its table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct

from numeric.arrays import Numbers
from svmsym.api.options import Keywords
from svmsym.api.path import SolutionPath
from svmsym.api.report import Report
from svmsym.api.solution import Solution
from svmsym.compile.instance import Instance, dense
from svmsym.data import DataTable
from svmsym.data.options import ReadOptions
from svmsym.data.reading import table_in
from svmsym.errors import InputError
from svmsym.language.syntax import Name
from svmsym.lessons.examples.figures import Figures
from svmsym.lessons.traces.trace import Trace
from svmsym.render.document import Block, Heading, Table
from svmsym.render.numbers import number_text
from svmsym.render.solution import LISTED_POINTS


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


def lowered(blocks: Iterable[Block]) -> list[Block]:
    return [replace(b, level=3) if isinstance(b, Heading) else b for b in blocks]


def numbered(
    columns: Mapping[Any, list[str]], first: int = 1, most: int = LISTED_POINTS
) -> tuple[Block, ...]:
    """A table with a row for each point, if those are few. A column is headed by text or a name."""
    rows = list(zip(*columns.values(), strict=True))
    cells = tuple((str(i), *row) for i, row in enumerate(rows, start=first))
    return (Table((Name("i"), *columns), cells),) if 0 < len(rows) <= most else ()


def point_text(value: Any) -> str:
    texts = [number_text(float(entry), 6) for entry in np.ravel(value)]
    return f"({', '.join(texts)})" if texts[1:] else texts[0]


def points_table(
    instance: Instance, first: int = 1, most: int = LISTED_POINTS
) -> tuple[Block, ...]:
    problem = instance.problem
    names = [d.symbol.name for d in problem.givens if d.symbol.sets[:1] == (problem.data_set,)]
    columns = {Name(n, ("i",)): list(map(point_text, dense(instance.written[n]))) for n in names}
    return numbered(columns, first, most)
