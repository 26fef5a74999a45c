"""A last row that adds up the others, though no caption says so."""

import numpy as np

from numeric.arrays import Numbers
from svmsym.data.table import DataTable
from svmsym.errors import InputError

FEWEST_SUMMED = 10
"""In a table of fewer rows, such as a textbook's, one point may well be the sum of the others."""
PRINTED_SUM = 1e-6
"""The relative error of a sum that a spreadsheet has rounded for saving."""


def refuse_totals(table: DataTable) -> None:
    """Raise if the last row has the sums of two or more numeric columns, and of at least half."""
    rows, labels = table.unscaled, table.labels
    if not isinstance(rows, np.ndarray) or len(rows) <= FEWEST_SUMMED:
        return
    are_sums = _ends_in_sum(rows)[table.encoding.is_numeric].tolist()
    if labels is not None and labels.dtype.kind == "f" and table.labelled_rows is None:
        are_sums.append(_ends_in_sum(labels))
    if sum(are_sums) >= max(2, len(are_sums) / 2):
        raise InputError(
            "the last row holds the sums of the rows above it, so it is a total and not a point; "
            "remove it"
        )


def _ends_in_sum(columns: Numbers) -> Numbers:
    """A sum of one or two values, as in a column that is nearly all 0, may be a coincidence."""
    above, last = columns[:-1], columns[-1]
    with np.errstate(all="ignore"):
        largest = np.fmax(np.fmax.reduce(above), -np.fmin.reduce(above))
        error = np.abs(above.sum(axis=0, where=~np.isnan(above)) / last - 1)
        return np.asarray((np.abs(last) > 2 * largest) & (error <= PRINTED_SUM))
