"""Sorting, binning and quantiles."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bedside.stats.arrays import Bins, Bools, Floats, Ints
from bedside.stats.compiled import kernel

_GRID = 4096


class Ranking:
    """Finite values in ascending order."""

    def __init__(self, values: Floats) -> None:
        # Sorting values that carry their row in their last bits is several times faster than `argsort`.
        row_bits = (1 << len(values).bit_length()) - 1
        packed = values.view(np.int64) & ~row_bits
        packed |= np.arange(len(values))
        packed.view(np.float64).sort()
        packed &= row_bits
        self.order: Ints = packed
        self.values, ascending = values, values.take(packed)
        if (ascending[1:] < ascending[:-1]).any():  # values that differ only in those bits
            mend = np.argsort(ascending, kind="stable")
            self.order, ascending = self.order[mend], ascending[mend]
        self.first: Bools = np.ones(len(values), np.bool_)
        """In sorted order: does a new value start here?"""
        np.not_equal(ascending[1:], ascending[:-1], out=self.first[1:])

    @property
    def sorted(self) -> Floats:
        """Not kept, since it would be a second copy of every model."""
        return self.values.take(self.order)

    def distinct(self) -> Floats:
        return self.sorted[self.first]

    def ranks(self) -> Bins:
        """Each row's index into `distinct`."""
        ranks = np.empty(len(self.order), np.int32)
        ranks[self.order] = np.cumsum(self.first, dtype=np.int32) - 1
        return ranks

    def bins(self, cuts: Floats) -> Bins:
        """`bins_of` the ranked values, which for many cuts is faster this way."""
        sizes = np.diff(np.searchsorted(self.sorted, cuts), prepend=0, append=len(self.order))
        bins = np.empty(len(self.order), np.int32)
        bins[self.order] = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
        return bins

    def among(self, rows: Ints | Bools) -> tuple[Bins, int]:
        """Ranks that tell only which of some rows' values a value is at or between; and their number."""
        chosen, ranks = np.zeros(len(self.order), np.bool_), np.empty(len(self.order), np.int32)
        chosen[rows] = True
        return ranks, _among(self.order, self.first, chosen, ranks)

    def quantiles(self, mass: Floats, n: float, levels: ArrayLike) -> Floats:
        return quantiles(self.sorted, mass[self.order], n, levels)


def ranked_rows(columns: Sequence[NDArray[Any]]) -> Ranking:
    """Rows ranked by the first column, then the next; only rows that agree in all columns tie."""
    key, spread = np.zeros(len(columns[0])), 1
    for column in columns:
        if column.dtype == np.int8:  # small codes are their own ranks
            key, spread = key * 128 + column, spread * 128
            continue
        ranking = Ranking(column.astype(np.float64, copy=False))
        if spread > 1:
            key = key * np.count_nonzero(ranking.first) + ranking.ranks()
            ranking = Ranking(key)
        if ranking.first.all() or column is columns[-1]:
            return ranking
        key, spread = ranking.ranks().astype(np.float64), int(np.count_nonzero(ranking.first))
    return Ranking(key)


def quantiles(ascending: Floats, mass: Floats, n: float, levels: ArrayLike) -> Floats:
    """R's type 7 over `n` patients. The k-th is the first value at which the mass, scaled to n, reaches k."""
    reached = np.cumsum(mass)
    reached *= n / reached[-1]
    position = 1 + (n - 1) * np.asarray(levels, np.float64)
    # A position that is whole on paper must not fall just short of it, or tied risks change group.
    whole = np.round(position)
    position = np.where(np.abs(position - whole) <= 1e-9 + 1e-15 * n, whole, position)
    below = np.floor(position)
    rounding = 1e-9 + 1e-16 * n * len(mass)  # of the running sum
    places = np.searchsorted(reached, np.stack([below, below + 1]) - rounding)
    low, high = ascending[np.minimum(places, len(ascending) - 1)]
    return np.asarray(low + (position - below) * (high - low))


def bins_of(values: Floats, cuts: Floats) -> Bins:
    """For each value, how many of the ascending `cuts` it reaches."""
    if not len(cuts):
        return np.zeros(len(values), np.int32)
    # A coarse grid leaves each value only a cut or two to be compared with.
    scale = _GRID / max(cuts[-1] - cuts[0], 1e-300)
    cells = np.minimum((cuts - cuts[0]) * scale, _GRID).astype(np.intp)
    bins = np.empty(len(values), np.int32)
    _search(values, cuts, scale, np.searchsorted(cells, np.arange(_GRID + 2)), bins)
    return bins


@kernel
def _among(order: Ints, first: Bools, chosen: Bools, ranks: Bins) -> int:
    start = between = 0
    while start < len(order):
        stop, found = start + 1, chosen[order[start]]
        while stop < len(order) and not first[stop]:
            stop, found = stop + 1, found | chosen[order[stop]]
        for at in range(start, stop):
            ranks[order[at]] = between + found
        start, between = stop, between + 2 * found
    return between + 1


@kernel
def _search(values: Floats, cuts: Floats, scale: float, before: Ints, bins: Bins) -> None:
    lowest = cuts[0]
    for row in range(len(values)):
        value = values[row]
        cell = int(min(max((value - lowest) * scale, 0.0), _GRID))
        low, high = before[cell], before[cell + 1]
        while low < high:
            middle = (low + high) >> 1
            if cuts[middle] <= value:
                low = middle + 1
            else:
                high = middle
        bins[row] = low
