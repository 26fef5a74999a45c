"""Products of a design's rows behind a kernel, for which the kernel matrix is never held whole."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from numeric import readiness
from numeric.arrays import Floats, Ints
from numeric.gram import Gram
from numeric.separable.design import Design, Part, scaled_rows

MOST_FREE = 2000
"""Up to so many free variables, the matrix of their rows' products is formed."""
MOST_POINTS = 8
"""A row that mixes more points is multiplied with the kernel matrix as a vector of its own."""
LARGEST_RANK, MOST_COLUMNS = 600, 1500
"""Of a kernel matrix's stand-in, and of the stand-ins of all its channels together."""
USUAL_PRODUCTS = 30
"""A solve by iterations is expected to need so many with the kernel matrix."""
CACHE_MB = 200
"""For the rows of a kernel that compiled code cannot work out."""
HARMLESS = 0.03
"""An error of this size beside the identity does not slow conjugate gradients."""
BATCH = 100
"""So many pivots are drawn at a time."""
NEGLIGIBLE = 1e-7
"""A point of which this share is left unexplained is no pivot."""


class LowRankDesign(NamedTuple):
    """A design with features in place of its kernels. `places` has a like column for each."""

    design: Design
    places: Ints
    unexplained: Floats
    """What the features leave out of each row's squared length."""


def _split(design: Design) -> tuple[Design | None, list[tuple[Gram, slice, Part]]]:
    """The parts that have coordinates, and each kernel with its one part."""
    own = {columns.start: gram for gram, columns in design.kernels}
    plain = tuple(part for part in design.parts if part.columns.start not in own)
    hidden = [(own[p.columns.start], p.columns, p) for p in design.parts if p.columns.start in own]
    return Design(plain, design.width) if plain else None, hidden


def _channels(gram: Gram, mixing: Any) -> Iterator[tuple[int, Ints, Any]]:
    """Each channel's first column, the rows that reach it, and their coefficients in it."""
    for start in range(0, mixing.shape[1], len(gram)):
        own = mixing[:, start : start + len(gram)] if mixing.shape[1] > len(gram) else mixing
        if len(rows := np.flatnonzero(np.diff(own.indptr))):
            yield start, rows, own[rows]


def row_products(design: Design, kappa: Floats) -> Floats:
    """Mκ⁻¹Mᵀ."""
    plain, hidden = _split(design)
    matrix = np.zeros((len(design), len(design)))
    if plain is not None:
        narrow, places = _packed(plain.parts)
        written = narrow.written_out() / np.sqrt(kappa[places])
        matrix = written @ written.T
    for gram, columns, part in hidden:
        for start, rows, mixing in _channels(gram, part.mixing):
            block = _between(gram, mixing / np.sqrt(kappa[columns.start + start]))
            if len(rows) < len(design):
                matrix[np.ix_(rows, rows)] += block
            else:
                matrix += block
    return matrix


def _between(gram: Gram, mixing: Any) -> Floats:
    """mixing·K·mixingᵀ."""
    is_long = np.diff(mixing.indptr) > MOST_POINTS
    short = scaled_rows(mixing, np.where(is_long, 0.0, 1.0)).copy()
    short.eliminate_zeros()
    points = np.unique(short.indices)
    short = short[:, points]
    block = np.asarray(short @ (short @ gram.block(points, points)).T)
    for long in np.array_split(np.flatnonzero(is_long), is_long.sum() // BATCH + 1):
        if len(long):
            block[:, long] = mixing @ gram.times(mixing[long].toarray().T)
            block[long] = block[:, long].T
    return block


def row_operator(design: Design, kappa: Floats, roots: Floats) -> Callable[[Floats], Floats]:
    """z ↦ Mκ⁻¹Mᵀz, with the kernel's values among the points of these rows alone.

    It is to be multiplied by the `roots` on both sides, and added to the identity.
    """
    among = []
    for gram, columns, part in _split(design)[1]:
        points = np.unique(part.mixing.indices % len(gram))
        weight = float(roots.max() ** 2 * part.squares.max() / kappa[columns].min())
        among.append((_product_with(gram.among(points), weight), points, columns, len(gram)))

    def times(z: Floats) -> Floats:
        image = design.transposed(z) / kappa
        for product, points, columns, count in among:
            own = image[columns].reshape(-1, count)
            own[:, points] = product(own[:, points])
        return design.times(image)

    return times


def _product_with(gram: Gram, weight: float) -> Callable[[Floats], Floats]:
    """c ↦ cK, in single precision if that leaves the identity plus weight·K about as it is."""
    if not readiness.compiles_product(USUAL_PRODUCTS * gram.work(len(gram))):
        return lambda coefficients: gram.times(coefficients.T).T
    from numeric.smo.products import SINGLE_ROUND_OFF, products_of

    products, everyone = products_of(gram, CACHE_MB), np.arange(len(gram))
    is_single = SINGLE_ROUND_OFF * products.magnitude * weight * len(gram) ** 0.5 < HARMLESS

    def product(coefficients: Floats) -> Floats:
        out = np.zeros(coefficients.shape)
        products.add(out, everyone, everyone, np.ascontiguousarray(coefficients), is_single)
        return out

    return product


def low_rank(design: Design, kappa: Floats) -> LowRankDesign:
    plain, hidden = _split(design)
    parts = list(plain.parts if plain else ())
    channels = sum(part.width // len(gram) for gram, _, part in hidden)
    rank = max(min(LARGEST_RANK, MOST_COLUMNS // channels), 1)
    strides, unexplained = {}, np.zeros(len(design))
    for gram, columns, part in hidden:
        (features, left), count = nystroem_features(gram, rank), part.width // len(gram)
        unexplained += part.squares @ (np.tile(left, count) / kappa[columns])
        channel, point = np.divmod(part.mixing.indices, len(gram))
        arrays = part.mixing.data, point * count + channel, part.mixing.indptr
        own = slice(columns.start, columns.start + count * features.shape[1])
        parts.append(Part(sparse.csr_array(arrays, part.mixing.shape), features, own))
        firsts = np.arange(columns.start, columns.stop, len(gram))
        strides[columns.start] = firsts.repeat(features.shape[1])
    narrow, places = _packed(tuple(parts))
    for start, firsts in strides.items():
        at = int(np.flatnonzero(places == start)[0])
        places[at : at + len(firsts)] = firsts
    return LowRankDesign(narrow, places, unexplained)


def _packed(parts: tuple[Part, ...]) -> tuple[Design, Ints]:
    """The parts with no unused column between them, and where each column was."""
    runs = dict.fromkeys((part.columns.start, part.columns.stop) for part in parts)
    places = np.concatenate([np.arange(*run) for run in runs])
    starts = dict(
        zip(runs, np.cumsum([0, *(stop - start for start, stop in runs)]).tolist(), strict=False)
    )
    moved = []
    for part in parts:
        start = starts[part.columns.start, part.columns.stop]
        moved.append(replace(part, columns=slice(start, start + part.width)))
    return Design(tuple(moved), len(places)), places


def nystroem_features(gram: Gram, rank: int) -> tuple[Floats, Floats]:
    """F with FFᵀ near K, by Cholesky's method on pivots drawn by what is left of them.

    The rule is that of Chen, Epperly, Tropp and Webber (2022), here in batches.
    """
    left, everyone = np.abs(gram.diagonal()), np.arange(len(gram))
    least, random = NEGLIGIBLE * left.max(), np.random.default_rng(0)
    rows, count = np.zeros((rank, len(gram))), 0
    for _ in range(0, rank, BATCH):
        if not left.max() > least:
            break
        pivots = np.unique(random.choice(len(gram), min(BATCH, rank - count), p=left / left.sum()))
        block = gram.block(pivots, everyone) - rows[:count, pivots].T @ rows[:count]
        values, vectors = np.linalg.eigh(block[:, pivots])
        new = (vectors[:, values > least] / np.sqrt(values[values > least])).T @ block
        rows[count : count + len(new)] = new
        left, count = np.maximum(left - np.einsum("ij,ij->j", new, new), 0), count + len(new)
    return np.ascontiguousarray(rows[: max(count, 1)].T), left
