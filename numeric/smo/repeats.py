"""Repeated rows. Variables that differ only in their bounds act as one, with the bounds summed."""

from dataclasses import replace

import numpy as np

from numeric import optimality
from numeric.arrays import Floats, Ints
from numeric.forms import KernelQP, KernelSolution
from numeric.smo.compiling import compiled
from numeric.smo.layout import Rows

FEWEST_ROWS, LEAST_SHARE = 2000, 0.03
"""Merging pays from this many rows on, if this share of them repeat an earlier one."""

_MIX = np.uint64(0x9E3779B97F4A7C15)


@compiled
def first_copies(rows: Rows) -> Ints:
    """For each row, the first that equals it entry for entry, found through a hash table."""
    count, sparse = len(rows.h), len(rows.starts) > 0
    bits = rows.entries.view(np.uint64)
    heights = rows.h.view(np.uint64)
    size = 1 << int(np.log2(count) + 2)
    table, first = np.full(size, -1), np.arange(count)
    for r in range(count):
        start = rows.starts[r] if sparse else r * rows.width
        length = rows.starts[r + 1] - start if sparse else rows.width
        key = heights[r]
        for k in range(start, start + length, 1 + length // 256 * 8):
            key = (key ^ bits[k] ^ (key >> np.uint64(32))) * _MIX
            key += rows.columns[k] if sparse else np.uint32(0)
        slot = np.intp((key ^ (key >> np.uint64(32))) * _MIX >> np.uint64(33)) % size
        while table[slot] >= 0:
            other = table[slot]
            there = rows.starts[other] if sparse else other * rows.width
            same = not sparse or rows.starts[other + 1] - there == length
            k = 0
            while same and k < length:
                same = bits[start + k] == bits[there + k]
                same &= not sparse or rows.columns[start + k] == rows.columns[there + k]
                k += 1
            if same:
                first[r] = other
                break
            slot = (slot + 1) % size
        else:
            table[slot] = r
    return first


class Merged:
    """The problem with one variable for each set of like variables, and the maps between both."""

    def __init__(self, qp: KernelQP, first: Ints) -> None:
        self.original, self._first = qp, first
        self.distinct = np.flatnonzero(first == np.arange(len(first)))
        points = first[qp.points]
        # A ridge, or a range without 0, would make the split matter: such variables stay apart.
        apart = (optimality.ridge_of(qp) != 0) | (qp.lower > 0) | (qp.upper < 0)
        traits = [points, qp.p, qp.groups, optimality.channels_of(qp), np.cumsum(apart) * apart]
        table = np.column_stack(traits).astype(np.float64, copy=False)
        like = first_copies(Rows.of_table(table))
        leads = like == np.arange(len(like))
        self._into = (np.cumsum(leads) - 1)[like]
        self.qp = replace(
            qp,
            p=qp.p[leads],
            lower=self.merge(qp.lower),
            upper=self.merge(qp.upper),
            points=points[leads],
            groups=qp.groups[leads],
            ridge=None if qp.ridge is None else qp.ridge[leads],
            channels=None if qp.channels is None else qp.channels[leads],
        )

    def merge(self, a: Floats) -> Floats:
        return np.asarray(np.bincount(self._into, a), np.float64)

    def restore(self, answer: KernelSolution) -> KernelSolution:
        return replace(answer, a=self._split(answer.a), values=answer.values[self._first])

    def _split(self, merged: Floats) -> Floats:
        """Fill like variables one after another, so that few are nonzero."""
        lower, upper = (
            np.array(ends, float) for ends in (self.original.lower, self.original.upper)
        )
        a = _share_out(merged.copy(), self._into, lower, upper)
        a = np.where((merged == self.qp.upper)[self._into], upper, a)
        return np.where((merged == self.qp.lower)[self._into], lower, a)


def merged(qp: KernelQP, rows: Rows | None) -> Merged | None:
    if rows is None or len(qp.gram) < FEWEST_ROWS:
        return None
    first = first_copies(rows)
    return Merged(qp, first) if np.mean(first != np.arange(len(first))) > LEAST_SHARE else None


@compiled
def _share_out(left: Floats, into: Ints, lower: Floats, upper: Floats) -> Floats:
    a = np.empty(len(into))
    for v in range(len(into)):
        a[v] = min(max(left[into[v]], lower[v]), upper[v])
        left[into[v]] -= a[v]
    return a
