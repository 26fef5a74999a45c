"""The pieces of a separable dual, as generated code, before there are data."""

from dataclasses import dataclass
from fractions import Fraction

from svmsym.compile.codegen import Compiled
from svmsym.compile.forms.linear_maps import LinearMap
from svmsym.compile.layout import Bound, Ranges
from svmsym.duality.constraint import Constraint
from svmsym.duality.dual import Dual
from svmsym.language.problem import Symbol


@dataclass(frozen=True)
class Square:
    """Σ weight·base²/2. The primal's `unknown`, if any, is `ratio` times weight·base."""

    base: LinearMap
    weight: Compiled
    unknown: Symbol | None = None
    ratio: Compiled | None = None


@dataclass(frozen=True)
class Rows:
    """The constraint's expression, or what is under its norm.

    `opposite` is another inequality on the same sums, whose slopes are −`ratio` times these.
    """

    constraint: Constraint
    sums: LinearMap
    limit: Compiled | None = None
    opposite: Constraint | None = None
    ratio: Fraction = Fraction(1)


@dataclass(frozen=True)
class Pair:
    """A convex term in α + α*, taken as one in each, since one of the two is 0 at the optimum.

    With a `weight` it is Σ weight·(α + α*)²/2. Otherwise each has its `ConjugateTerm`.
    """

    names: tuple[str, str]
    weight: Compiled | None = None


@dataclass(frozen=True)
class ConjugateTerm:
    """A curve in each entry of one multiplier, as code for the fields of a numeric `Curve`."""

    multiplier: Symbol
    argument: Symbol
    value: Compiled
    slope: Compiled
    inverse: Compiled
    bend: Compiled
    ends: tuple[Compiled | float, ...]


class Pieces:
    """What is minimised is their sum. `costs` and `ridges` are by the name of a multiplier."""

    dual: Dual
    ranges: Ranges
    constant: Compiled
    costs: dict[str, Compiled]
    ridges: dict[str, Compiled]
    conjugates: list[ConjugateTerm]
    squares: list[Square]
    pairs: list[Pair]
    bounds: list[Bound]
    rows: list[Rows]
