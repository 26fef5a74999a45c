"""Explicit feature maps: finding one, and checking one by multiplying out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import sympy

from svmsym.algebra.scalars import Sympy
from svmsym.arguments import checked
from svmsym.errors import InputError
from svmsym.kernels.profile import DD, at_points, by_side, coordinate, expanded, swapped
from svmsym.language.numbers import parse_number

DIGITS = 30
NEGLIGIBLE = 1e-60
"""Where terms cancel, sympy works to 100 digits, so a larger value is no round-off."""
MAX_COUPLED = 60
"""The functions of x in a kernel whose coefficient matrix is not diagonal."""


@dataclass(frozen=True)
class FeatureMap:
    """`features` are expressions in x1, x2, …, and `difference` is K(x, z) − ⟨φ(x), φ(z)⟩.

    `holds` is None if the difference could be neither reduced to 0 nor shown to be other.
    """

    features: tuple[Sympy, ...]
    difference: Sympy
    holds: bool | None

    def at(self, point: Sequence[Sympy]) -> tuple[Sympy, ...]:
        return tuple(at_points(feature, x=point) for feature in self.features)

    def inner_product(self, x: Sequence[Sympy], z: Sequence[Sympy]) -> Sympy:
        return sympy.expand(sympy.Matrix(self.at(x)).dot(self.at(z)))


def features_of(kernel: Sympy) -> tuple[Sympy, ...] | None:
    """Functions φ with K = Σ φ(x)·φ(z), if multiplying out shows any.

    Write K = Σ M[f, g]·f(x)·g(z). Cholesky's method splits a semidefinite M into squares, and
    for a polynomial their number, the rank of M, is the least that any map can have.
    """
    if (terms := expanded(kernel)) is None:
        return None
    rows: dict[Sympy, dict[Sympy, Sympy]] = defaultdict(lambda: defaultdict(int))
    for term in sympy.Add.make_args(terms) if terms != 0 else ():
        constant, left, right, mixed = by_side(term, sympy.Mul)
        if mixed != 1:
            return None
        rows[left][swapped(right)] += constant
    entries = [(f, g, value) for f, row in rows.items() for g, value in row.items()]
    if any(rows.get(g, {}).get(f) != value for f, g, value in entries):
        return None
    if len({f for f, g, _ in entries if f != g}) > MAX_COUPLED:
        return None
    features = []
    for f in sorted(rows, key=_highest_first):
        row = {g: value for g, value in rows.pop(f).items() if g == f or g in rows if value != 0}
        if not row:
            continue
        if f not in row or not row[f].is_positive:
            return None
        features.append(sympy.sqrt(row[f]) * sum(v / row[f] * g for g, v in row.items()))
        for g in row.keys() - {f}:
            for h in row.keys() - {f}:
                rows[g][h] = sympy.factor_terms(rows[g][h] - row[g] * row[h] / row[f])
    return tuple(features)


def _highest_first(function: Sympy) -> tuple[object, ...]:
    """x₁², x₁x₂, x₂², x₁, x₂, 1."""
    powers = function.as_powers_dict().items()
    factors = sorted((len(str(b)), str(b), -int(e)) for b, e in powers if e.is_Integer and b != 1)
    return sum(factor[2] for factor in factors), factors, str(function)


def checked_map(kernel: Sympy, features: Sequence[Sympy]) -> FeatureMap:
    """Both are in coordinates."""
    difference = expanded(kernel - sympy.Add(*(f * swapped(f) for f in features)))
    if difference is None:
        raise InputError("the kernel and the features have too many terms to multiply out")
    if difference == 0:
        return FeatureMap(tuple(features), difference, True)
    symbols = sorted(difference.free_symbols, key=str)
    sample = {s: sympy.Rational(3 + k * k, 7 + k) for k, s in enumerate(symbols)}
    value = difference.evalf(DIGITS, subs=sample)
    differs = value.is_real and value.is_comparable and abs(value) > NEGLIGIBLE
    return FeatureMap(tuple(features), difference, False if differs else None)


@dataclass(frozen=True)
class GaussianSeries:
    """The features of exp(−γ(x − z)²), one for each k = 0, 1, 2, …"""

    gamma: Sympy

    def feature(self, k: Sympy, x: Sympy) -> Sympy:
        weight = sympy.sqrt((2 * self.gamma) ** k / sympy.factorial(k))
        return sympy.exp(-self.gamma * x**2) * weight * x**k

    @checked
    def partial_sum(self, terms: int, x: Fraction | str, z: Fraction | str) -> Sympy:
        u, v = sympy.Rational(parse_number(x, "x")), sympy.Rational(parse_number(z, "z"))
        return sympy.Add(*(self.feature(k, u) * self.feature(k, v) for k in range(terms)))

    def sums_to(self, kernel: Sympy) -> bool:
        """Whether the whole series, summed in closed form, is this kernel in x1 and z1."""
        k = sympy.Dummy("k", integer=True, nonnegative=True)
        term = self.feature(k, coordinate("x", 1)) * self.feature(k, coordinate("z", 1))
        front, power = term.as_independent(k)
        total = front * sympy.summation(sympy.powsimp(power, force=True), (k, 0, sympy.oo))
        return bool(sympy.expand(total - kernel) == 0)


def gaussian_series(profile: Sympy) -> GaussianSeries | None:
    gamma = -profile.args[0] / DD if profile.func is sympy.exp else sympy.S.Zero
    is_constant = all(symbol.is_positive for symbol in gamma.free_symbols)
    return GaussianSeries(gamma) if is_constant and gamma.is_positive else None
