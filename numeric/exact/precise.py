"""A small `KernelQP` solved to many digits, taking its doubles as the exact numbers they are."""

from dataclasses import replace

import numpy as np
from flint import arb, ctx

from numeric import optimality
from numeric.arithmetic import from_flint, is_finite, rational, rationals, to_flint
from numeric.arrays import Floats, Numbers
from numeric.exact.solver import solve_precise
from numeric.forms import DenseQP, KernelQP, KernelSolution, Polyhedron, Tolerance
from numeric.gram import Gram
from numeric.kernel import Kernel, dense
from numeric.monomials import monomial_count, monomials

DIGITS = 60
"""Enough for a kernel that is flat to all the digits of a double, and a C that undoes it."""

MOST_TERMS = 100_000
"""The most values of monomials that are summed in rationals."""


def solve_small(qp: KernelQP, near: Floats | None = None) -> KernelSolution:
    """The optimum, with each number of the answer rounded to a double only at the end."""
    K = kernel_matrix(qp.gram)
    posed = dense_form(qp, K)
    found = solve_precise(posed, DIGITS if isinstance(qp.gram.kernel, Kernel) else 16, near)
    if found.status == "infeasible":
        return optimality.infeasible(qp, found.method)
    x = found.x / np.abs(found.x).sum() if found.status == "unbounded" else found.x
    channels = optimality.channels_of(qp)
    sums = rationals(np.zeros((len(K), channels.max(initial=0) + 1)))
    np.add.at(sums, (qp.points, channels), x)
    values = dense(from_flint(to_flint(K) * to_flint(sums)))
    answer = optimality.solution(
        qp, dense(x), found.status, found.steps, found.method, values, _weights(qp.gram, sums)
    )
    if found.status == "unbounded" or not qp.p.any():
        return answer
    # Where even these digits cancel, slopes that matter have passed for round-off.
    g = optimality.gradient(qp, answer.a, values)
    is_met = optimality.is_met(qp, answer.a, g, Tolerance(violation=1e-3))
    return answer if is_met else replace(answer, status="unconverged")


def _weights(gram: Gram, sums: Numbers) -> Floats | None:
    """`KernelSolution.weights`, from the rational sum of a on each point and channel."""
    if gram.kernel == Kernel():
        used, rows = _used_columns(gram)
        weights = np.zeros((sums.shape[1], gram.rows.shape[1]))
        weights[:, used] = from_flint(to_flint(sums.T) * to_flint(rows))
        return weights
    if not isinstance(gram.kernel, Kernel) or monomial_count(gram) * len(gram) > MOST_TERMS:
        return None
    terms = monomials(gram.kernel, rationals(dense(gram.rows)), rational)
    return dense([c * (values @ sums) for c, values in terms]).T


def kernel_matrix(gram: Gram) -> Numbers:
    """K in rationals: exact for a polynomial kernel, and to `DIGITS` digits for exp and tanh."""
    kernel = gram.kernel
    if not isinstance(kernel, Kernel):
        K = gram.whole()
        return rationals((K + K.T) / 2)
    rows = to_flint(_used_columns(gram)[1])
    base = from_flint(rows * rows.transpose())
    if kernel.base == "distance":
        base = base.diagonal()[:, None] + base.diagonal() - 2 * base
    argument = rational(kernel.scale) * base + rational(kernel.offset)
    if isinstance(kernel.outer, int):
        return np.asarray(argument**kernel.outer)
    outer = arb.exp if kernel.outer == "exp" else arb.tanh
    with ctx.workprec(4 * DIGITS):
        # Adding and removing 1 rounds a vanishing value to 0, where its fraction would be huge.
        entries = [((outer(arb(t)) + 1).mid() - 1).mid().fmpq() for t in argument.flat]
    return np.fromiter(entries, object).reshape(argument.shape)


def dense_form(qp: KernelQP, K: Numbers) -> DenseQP:
    """The problem written out in rationals, given its kernel matrix."""
    channels = optimality.channels_of(qp)
    Q = K[np.ix_(qp.points, qp.points)] + rational(qp.shift)
    Q[channels[:, None] != channels] = rational(0)
    Q[np.diag_indices_from(Q)] += rationals(optimality.ridge_of(qp))
    lower, upper, totals = rationals(qp.lower), rationals(qp.upper), rationals(qp.totals)
    if optimality.feasible_start(qp) is not None:
        # A total that the bounds miss only by round-off, as N·(1/N) may miss 1, is within reach.
        for group in range(len(totals)):
            for bounds, nearer in ((lower, max), (upper, min)):
                if is_finite(ends := bounds[qp.groups == group]).all():
                    totals[group] = nearer(totals[group], sum(ends, rational(0)))
    rows = rationals(optimality.memberships(qp))
    region = Polyhedron(lower, upper, rows, totals, np.ones(len(totals), dtype=bool))
    return DenseQP(Q, rationals(-qp.p), region)


def _used_columns(gram: Gram) -> tuple[Numbers, Numbers]:
    """The columns that are not all zero, and the rows in them as rationals."""
    used = np.unique(gram.rows.nonzero()[1])
    return used, rationals(dense(gram.rows[:, used]))
