"""The rows of a fit, kept for later at the cost of one pass over them."""

from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite

from numeric.arrays import Floats
from svmsym.compile.binding import require_finite
from svmsym.errors import InputError

COPIED = 1 << 17
"""Up to this many values are copied. A copy of more would be felt beside the fit."""
MODERATE = 1e100
"""Where a row's checksum is smaller than this, none of its entries is near the limit on a given."""
ROUND_OFF = 1e-12
"""The share of its terms by which a checksum may differ on another machine."""
GOLDEN = (5**0.5 - 1) / 2
"""Its multiples have fractional parts that all lie well apart."""


class KeptRows:
    """A checksum of each row shows now that its entries are finite, and later if they changed."""

    def __init__(self, rows: Any, name: str, owner: str) -> None:
        self.rows = rows.copy() if rows.size <= COPIED else rows
        self._checksums = _checksums(self.rows)
        if not np.abs(self._checksums).max() < MODERATE:
            assert_all_finite(rows, input_name="X", estimator_name=owner)
            require_finite(name, rows)

    def require_unchanged(self) -> None:
        changes = np.abs(_checksums(self.rows) - self._checksums)
        if not (changes <= ROUND_OFF * _checksums(abs(self.rows))).all():
            raise InputError(
                "X has been changed since the fit, so its solutions cannot be worked out. Ask for "
                "solutions_ before you change X, or fit on a copy of it"
            )


def _checksums(rows: Any) -> Floats:
    weights = GOLDEN * np.arange(1.0, rows.shape[1] + 1)
    with np.errstate(all="ignore"):
        return np.asarray(rows @ (1 + weights - np.floor(weights)))
