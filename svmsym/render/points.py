"""Tables with a row for each point."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from svmsym.compile.instance import Instance, dense
from svmsym.language.syntax import Name
from svmsym.render.document import Block, Table
from svmsym.render.numbers import number_text
from svmsym.render.solution import LISTED_POINTS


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
