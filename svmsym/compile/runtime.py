"""The names that generated code may use. It runs with `LIBRARY` as its only globals."""

import numpy as np

from numeric import spectra, symmetric
from numeric.arrays import Numbers
from svmsym.algebra.concrete import NEARLY_ZERO
from svmsym.compile import indexing
from svmsym.compile.contraction import einsum
from svmsym.compile.sparse import at_entries


def _log(t: Numbers) -> Numbers:
    """Finite at 0, so that t·log(t) takes its limit there, which is 0."""
    return np.asarray(np.log(np.where(t == 0, NEARLY_ZERO, t)))


def _divisor(t: Numbers) -> Numbers:
    """Never 0, so that a perspective such as u²/v is 0 where both unknowns are."""
    return np.where(t == 0, NEARLY_ZERO, t)


def _quotient(t: Numbers) -> Numbers:
    """A quotient that is huge only because `_divisor` replaced a 0 becomes infinite again."""
    is_pole = np.abs(t) > NEARLY_ZERO**-0.5
    return np.where(is_pole, np.copysign(np.inf, t), t) if np.any(is_pole) else t


def _norm_p(array: Numbers, p: Numbers) -> Numbers:
    """By way of logarithms, since a high power of an entry would overflow."""
    with np.errstate(divide="ignore"):
        powers = np.asarray(p)[..., None] * np.log(np.abs(array))
    return np.asarray(np.exp(np.logaddexp.reduce(powers, axis=-1) / p))


LIBRARY = {
    "norm1": lambda array: np.abs(array).sum(axis=-1),
    "norm_inf": lambda array: np.abs(array).max(axis=-1),
    "norm_p": _norm_p,
    "np": np,
    "einsum": einsum,
    "at_entries": at_entries,
    "indexing": indexing,
    "spectra": spectra,
    "symmetric": symmetric,
    "log": _log,
    "divisor": _divisor,
    "quotient": _quotient,
    "__builtins__": {"int": int},
}
