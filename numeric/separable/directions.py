"""Newton's direction, from (diag(κ) + MᵀJM)·δ = −g, by whichever way is the least work.

| the free variables | the system is solved |
|---|---|
| few columns | by Cholesky's method |
| few rows | the same, for I + LᵀMκ⁻¹MᵀL, where J = LLᵀ (Woodbury) |
| many of both | by conjugate gradients, scaled by the diagonal |
| many, behind a kernel | the same on Woodbury's matrix, preconditioned by a low-rank kernel |
"""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve

from numeric.arrays import Floats, Ints, Numbers
from numeric.separable import kernels
from numeric.separable.design import Design
from numeric.separable.hessian import gram_work, hessian
from numeric.separable.jacobian import Jacobian

Linear = Callable[[Floats], Floats]

LARGEST_ORDER = 3000
"""No larger matrix is factorised."""
FLOPS_PER_READ = 40
"""A matrix product does so many operations while a product with a vector reads one entry."""
CALLS = 4e6
"""The calls of one iteration take as long as so many operations."""
FEW_ITERATIONS, USUAL_ITERATIONS, MOST_ITERATIONS = 5, 100, 250
"""What conjugate gradients need with a good preconditioner, and with the diagonal; their limit."""
MOSTLY = 0.9
"""With this share of the variables free, the others are not worth taking out."""
FEW_FEATURES, LEAST_OWN = 250, 0.01
"""So many features' correlations are undone, with at least this added to their diagonal."""
SAMPLES = 5
"""A Hessian from so many rows for each column is a good preconditioner."""


class _Work(NamedTuple):
    """The operations of each way. The Hessian `by_columns` is that of this `share` of the rows."""

    iteration: float
    by_rows: float
    by_columns: float
    share: float

    @staticmethod
    def of(design: Design, jacobian: Jacobian) -> "_Work":
        rows, width = len(design), design.width
        iteration = 2 * FLOPS_PER_READ * design.entries + CALLS
        groups = rows if jacobian.blocks is None else min(len(jacobian.blocks.levels), rows)
        written, looped = gram_work(design)
        forming = min(written, looped)
        if groups < rows:
            forming += min(groups * width**2, looped * rows / groups)
        share = min(SAMPLES * width / groups, 1)
        share = share if (1 - share) * forming > 2 * FEW_ITERATIONS * iteration else 1
        by_rows = rows**2 * (width + rows / 3) + FLOPS_PER_READ * rows * width
        by_columns = share * forming + width**3 / 3
        return _Work(
            iteration,
            by_rows if rows <= LARGEST_ORDER else np.inf,
            by_columns if width <= LARGEST_ORDER else np.inf,
            share,
        )


class Directions:
    """For one design, whose low-rank stand-in is kept from step to step."""

    def __init__(self, design: Design, curvature: Floats) -> None:
        self._design, self._curvature = design, curvature
        self._factor: Linear | None = None
        self._is_due = False

    def __call__(
        self, jacobian: Jacobian, kappa: Floats, g: tuple[Floats, Floats], accuracy: float
    ) -> tuple[Floats, Floats]:
        """δ and its image, from g and its image. Iterations stop at this relative error."""
        design, is_free = self._design, jacobian.rates > 0
        if not design.kernels and np.count_nonzero(is_free) > MOSTLY * len(design):
            return (step := self._with_coordinates(design, jacobian, kappa, g[0], accuracy)), step
        if not len(free := np.flatnonzero(is_free)):
            return -g[0] / kappa, -g[1] / kappa
        if len(free) < len(design):
            design, jacobian = design.among(free), jacobian.among(free)
        if design.kernels:
            return self._behind_kernel(design.compacted(), jacobian, free, kappa, g, accuracy)
        return (step := self._with_coordinates(design, jacobian, kappa, g[0], accuracy)), step

    def _with_coordinates(
        self, design: Design, jacobian: Jacobian, kappa: Floats, g: Floats, accuracy: float
    ) -> Floats:
        """Iterations serve until they cost half of what a matrix would. Then one is due.

        While all variables stay free, its factor preconditions the next steps.
        """
        work, is_whole = _Work.of(design, jacobian), design is self._design
        worth = min(work.by_columns, work.by_rows) / work.iteration
        iterates = worth > USUAL_ITERATIONS or (worth > 2 * FEW_ITERATIONS and not self._is_due)
        design = design.compacted() if not is_whole and (iterates or work.share < 1) else design

        # Where a matrix can take over, round-off does no more harm than to make one due.
        is_single = is_whole and iterates and worth <= USUAL_ITERATIONS
        M, J = (design.single, jacobian.single()) if is_single else (design, jacobian)

        def iterated(precondition: Linear, most: float = MOST_ITERATIONS) -> tuple[Floats, int]:
            enough = accuracy**2 * (g @ precondition(g))
            return conjugate_gradients(
                lambda v: kappa * v + M.transposed(J.times(M.times(v.astype(J.rates.dtype)))),
                precondition,
                -g,
                lambda _, residual, scaled: residual @ scaled <= enough,
                math.ceil(most),
            )

        if iterates:
            most = MOST_ITERATIONS if worth > USUAL_ITERATIONS else worth
            step, count = iterated(self._factor or _preconditioner(design, jacobian, kappa), most)
            self._is_due = count > worth / 2
            if not is_single or step @ g < 0:
                return step
            M, J = design, jacobian
        if work.by_rows < work.by_columns:
            scaled = design.written_out() / np.sqrt(kappa)
            z = _woodbury(scaled @ scaled.T, jacobian, design.times(g / kappa))
            return (design.transposed(z) - g) / kappa
        solve = _factorised(design, jacobian, kappa, work.share)
        self._factor, self._is_due = solve if is_whole else None, not is_whole
        return solve(-g) if work.share == 1 else iterated(solve)[0]

    def _behind_kernel(
        self,
        design: Design,
        jacobian: Jacobian,
        free: Ints,
        kappa: Floats,
        g: tuple[Floats, Floats],
        accuracy: float,
    ) -> tuple[Floats, Floats]:
        right = design.times(g[1] / kappa)
        if len(design) <= kernels.MOST_FREE:
            z = _woodbury(kernels.row_products(design, kappa), jacobian, right)
        else:
            z = self._iterated(
                design, jacobian, free, kappa, right, float(g[0] @ (g[1] / kappa)), accuracy
            )
        change = design.transposed(z)
        return (change - g[0]) / kappa, (design.image(change) - g[1]) / kappa

    @cached_property
    def _low_rank(self) -> kernels.LowRankDesign:
        return kernels.low_rank(self._design, self._curvature)

    def _iterated(
        self,
        design: Design,
        jacobian: Jacobian,
        free: Ints,
        kappa: Floats,
        right: Floats,
        steepest: float,
        accuracy: float,
    ) -> Floats:
        """The preconditioner has the diagonal that the low-rank kernel leaves unexplained, too."""
        near, places, unexplained = self._low_rank
        near = near.among(free).compacted() if len(free) < len(near) else near
        root, lost = jacobian.root, jacobian.root**2 * unexplained[free]
        if (blocks := jacobian.blocks) is not None:
            means = blocks.sums(lost) / np.maximum(blocks.sums(np.ones(len(lost))), 1)
            lost = np.where(blocks.of < len(means), blocks.spread(means), lost)
        scale = 1 / np.sqrt(1 + lost)
        solve = _solver(hessian(near, jacobian.scaled(scale**2)), kappa[places])
        products = kernels.row_operator(design, kappa, root)

        def forth(z: Floats) -> Floats:
            return root * jacobian.projected(z)

        def back(t: Floats) -> Floats:
            return jacobian.projected(root * t)

        def precondition(z: Floats) -> Floats:
            z = z / (1 + lost)
            return z - back(near.times(solve(near.transposed(forth(z))))) / (1 + lost)

        def is_done(z: Floats, residual: Floats, scaled: Floats) -> bool:
            error = residual @ scaled
            gain = steepest - z @ (b + residual) - error
            # The plain residual bounds δ's error in the Hessian's norm, and so makes it descend.
            return bool(error <= accuracy**2 * gain and residual @ residual <= gain / 4)

        b = back(right)
        z = conjugate_gradients(lambda z: z + back(products(forth(z))), precondition, b, is_done)
        return forth(z[0])


def _factorised(design: Design, jacobian: Jacobian, kappa: Floats, share: float) -> Linear:
    """The solver for the Hessian of this share of the rows, or of the blocks."""
    if share == 1:
        return _solver(hessian(design, jacobian), kappa)
    of = np.arange(len(design)) if jacobian.blocks is None else jacobian.blocks.of
    some = np.flatnonzero((np.random.default_rng(0).random(of.max() + 1) < share)[of])
    matrix = hessian(design.among(some), jacobian.among(some)) / share
    # A rare feature may be missing from the sample.
    missing = np.maximum(_diagonal(design, jacobian) / 2 - matrix.diagonal(), 0)
    return _solver(matrix, kappa + missing)


def _solver(matrix: Floats, diagonal: Floats) -> Linear:
    """For the matrix with this added to its diagonal, and what round-off may have taken from it."""
    own = np.einsum("ii->i", matrix)
    own += diagonal + len(own) * np.finfo(np.float64).eps * np.abs(own)
    factor = np.linalg.cholesky(matrix).T
    return lambda right: np.asarray(cho_solve((factor, False), right, check_finite=False))


def _woodbury(products: Floats, jacobian: Jacobian, right: Floats) -> Floats:
    """L(I + LᵀQL)⁻¹Lᵀ·right, where Q holds the products of the rows."""
    root = jacobian.root
    products *= root
    products *= root[:, None]
    if (directions := jacobian.directions) is not None:
        for _ in range(2):
            products = (products - directions.T @ (directions @ products)).T
    z = _solver(products, np.ones(len(root)))(jacobian.projected(root * right))
    return root * jacobian.projected(z)


def _diagonal(design: Design, jacobian: Jacobian) -> Floats:
    """About that of MᵀJM: without the products of different points, or of different variables."""
    rates, diagonal = jacobian.rates, np.zeros(design.width)
    if jacobian.blocks is not None and jacobian.axis is None:
        rates = rates - rates * rates * jacobian.blocks.spread(jacobian.shares)
    for part in design.parts:
        diagonal[part.columns] += part.diagonal(rates)
    return np.maximum(diagonal, 0)


def _preconditioner(design: Design, jacobian: Jacobian, kappa: Floats) -> Linear:
    """The diagonal. Among few dense features it also undoes their correlation, in each channel."""
    diagonal = kappa + _diagonal(design, jacobian)
    whitening: dict[int, tuple[slice, Numbers]] = {}
    for part in design.parts:
        if isinstance(part.points, np.ndarray) and part.points.shape[1] <= FEW_FEATURES:
            own = np.median(kappa[part.columns] / diagonal[part.columns]) + LEAST_OWN
            matrix = part.correlations + own * np.eye(part.points.shape[1])
            whitening.setdefault(part.columns.start, (part.columns, np.linalg.inv(matrix)))
    if not whitening:
        return partial(np.multiply, 1 / diagonal)
    scale = 1 / np.sqrt(diagonal)

    def precondition(v: Floats) -> Floats:
        v = scale * v
        for columns, inverse in whitening.values():
            v[columns] = (v[columns].reshape(-1, len(inverse)) @ inverse).ravel()
        return scale * v

    return precondition


def conjugate_gradients(
    times: Linear,
    precondition: Linear,
    right: Floats,
    is_done: Callable[[Floats, Floats, Floats], object],
    most: int = MOST_ITERATIONS,
) -> tuple[Floats, int]:
    """The point and the iterations. `is_done` sees it, its residual, and that preconditioned."""
    x, residual = np.zeros_like(right), right.copy()
    direction = precondition(residual)
    size = residual @ direction
    for count in range(1, most + 1 if size > 0 else 0):
        image = times(direction)
        length = size / (direction @ image)
        x += length * direction
        residual -= length * image
        scaled = precondition(residual)
        size, before = residual @ scaled, size
        if is_done(x, residual, scaled) or not size > 0:
            return x, count
        direction = scaled + size / before * direction
    return x, most
