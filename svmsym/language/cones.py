"""The cones in which a constraint can hold an expression.

Every constraint reads `expression ∈ cone`, so an inequality is expression ≥ 0. Its multiplier lies
in the dual cone, which makes the product of the two nonnegative wherever the constraint holds.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Cone:
    """A value lies in the cone if side·value ≥ 0 for each of its `sides`.

    `relation` is how the value compares with 0 in print, and `kind` is the type of a symbol that
    ranges over the cone.
    """

    name: str
    relation: str
    sides: tuple[int, ...]
    kind: str = "real"

    @property
    def dual(self) -> Cone:
        return {ZERO: FREE, FREE: ZERO}.get(self, self)

    def violation(self, value: Any) -> Any:
        """How far each entry of a constraint's value lies outside. It is negative well inside."""
        return abs(value) if self == ZERO else -value


ZERO = Cone("zero", "==", (1, -1))
FREE = Cone("free", "", ())
NONNEGATIVE = Cone("nonnegative", ">=", (1,), "nonnegative")
SECOND_ORDER = Cone("second-order", ">=", (1,), "nonnegative")
"""The pairs (t, u) with ‖u‖ ≤ t. The value of such a constraint is t − ‖u‖."""

OF_RELATION = {"==": ZERO, ">=": NONNEGATIVE, "<=": NONNEGATIVE}
