"""What is asked of an exercise, and whether any problem could meet it."""

from dataclasses import dataclass
from math import comb

from svmsym.errors import InputError

KINDS = ("hard-margin", "soft-margin", "polynomial", "kkt")
DEGREE = 2
MOST_DIMENSIONS, MOST_POINTS, MOST_CONSTRAINTS = 3, 12, 3
REACH = {1: 7, 2: 4, 3: 2}
"""The largest coordinate of a point, by dimension."""
MOST_SUPPORT = 7
"""Each support vector is one more unknown in a linear system that is solved by hand."""


@dataclass(frozen=True)
class Specification:
    """For "kkt", `points` counts the constraints and `support` those with a positive multiplier."""

    kind: str
    dimension: int
    points: int
    support: int

    @property
    def most_free(self) -> int:
        """How many points can lie on the margin while the multipliers stay unique.

        Those multipliers are fixed by one equation for each coefficient of the decision function.
        """
        degree = DEGREE if self.kind == "polynomial" else 1
        return comb(self.dimension + degree, degree)

    @property
    def reach(self) -> int:
        """The largest coordinate. Under a kernel it is halved, as its values are squares."""
        reach = REACH[self.dimension]
        return (reach + 1) // 2 if self.kind == "polynomial" else reach

    @property
    def needs_kernel(self) -> bool:
        """Whether the points are to defeat a linear classifier. With less support, few sets do."""
        return self.kind == "polynomial" and self.support > max(2, self.dimension)


def requested(
    kind: str, dimension: int | None, points: int | None, support: int | None
) -> Specification:
    """With a usual value for each None."""
    if dimension is None:
        dimension = 1 if kind == "polynomial" and (support or 0) <= DEGREE + 1 else 2
    require_within("the dimension", dimension, 1, MOST_DIMENSIONS)
    if kind == "kkt":
        support = 1 if support is None else support
        points = max(2, support) if points is None else points
        return _plain(Specification(kind, dimension, points, support))
    if support is None:
        usual = {"hard-margin": min(3, dimension + 1), "soft-margin": 4, "polynomial": 3}[kind]
        support = max(2, min(usual, usual if points is None else points))
    return _classifier(
        Specification(kind, dimension, support + 2 if points is None else points, support)
    )


def require_within(what: str, value: int, low: int, high: int) -> None:
    if not isinstance(value, int) or not low <= value <= high:
        raise InputError(f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}")


def _plain(request: Specification) -> Specification:
    if request.support > request.dimension:
        raise InputError(
            f"in dimension {request.dimension}, the normals of {request.support} active "
            "constraints are dependent, so their multipliers would not be unique. Ask for at most "
            f"{request.dimension}."
        )
    require_within("the number of constraints", request.points, 1, MOST_CONSTRAINTS)
    require_within("the number of active constraints", request.support, 0, request.points)
    return request


def _classifier(request: Specification) -> Specification:
    support, is_soft = request.support, request.kind == "soft-margin"
    if support < 2:
        raise InputError("each class has a support vector, since Σαᵢyᵢ = 0. Ask for at least 2.")
    if is_soft and support == 2:
        raise InputError(
            "two support vectors have equal multipliers: either neither has slack, or both are at "
            "C and b is not unique. Ask for at least 3."
        )
    if is_soft and request.dimension == 1 and support % 2:
        raise InputError(
            "on a line, a unique optimum has one point on each margin, and Σαᵢyᵢ = 0 then pairs "
            "off the points at C. Ask for an even number of support vectors."
        )
    if not is_soft and support > request.most_free:
        raise InputError(
            f"in dimension {request.dimension} this decision function has {request.most_free} "
            f"coefficients, so the multipliers of {support} support vectors would not be unique. "
            f"Ask for at most {request.most_free}, a higher dimension, or a soft margin."
        )
    require_within("on paper, the number of support vectors", support, 2, MOST_SUPPORT)
    if request.points < support:
        raise InputError(f"{request.points} points cannot hold {support} support vectors")
    require_within("the number of points", request.points, 2, MOST_POINTS)
    return request
