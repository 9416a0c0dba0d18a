"""Amounts per row, gathered into a sparse matrix that turns the units' counts into sums by cell."""

from typing import NamedTuple

import numpy as np

from bedside.stats.arrays import Bins, Floats, Ints
from bedside.stats.compiled import kernel
from bedside.stats.drawing import Drawn


class Gathered(NamedTuple):
    """Each cell's entries run from its start to the next cell's."""

    starts: Ints
    units: Bins
    amounts: Floats

    def sums(self, counts: Drawn) -> Floats:
        """By cell and resample."""
        sums = np.zeros((len(self.starts) - 1, counts.shape[1]))
        sum_cells(*self, counts, sums)
        return sums


def gathered(cell: Bins, cells: int, unit: Bins, units: int, amount: Floats) -> Gathered:
    """Rows that share a cell and a unit become one entry."""
    starts, found, amounts = np.zeros(cells + 1, np.intp), np.empty_like(unit), np.empty(len(unit))
    _gather(cell, unit, amount, np.full(units, -1, np.int32), starts, found, amounts)
    return Gathered(starts, found[: starts[-1]].copy(), amounts[: starts[-1]].copy())


@kernel
def _gather(
    cell: Bins, unit: Bins, amount: Floats, entry_of: Bins, starts: Ints, units: Bins, amounts: Floats
) -> None:
    for row in range(len(cell)):
        starts[cell[row]] += 1
    for place in range(1, len(starts)):
        starts[place] += starts[place - 1]
    for row in range(len(cell) - 1, -1, -1):
        at = starts[cell[row]] = starts[cell[row]] - 1
        units[at], amounts[at] = unit[row], amount[row]
    kept = start = 0
    for place in range(len(starts) - 1):
        for at in range(start, starts[place + 1]):
            entry = entry_of[units[at]]
            if entry >= starts[place]:
                amounts[entry] += amounts[at]
            else:
                entry_of[units[at]], units[kept], amounts[kept] = kept, units[at], amounts[at]
                kept += 1
        start, starts[place + 1] = starts[place + 1], kept


@kernel
def sum_cells(starts: Ints, units: Bins, amounts: Floats, counts: Drawn, sums: Floats) -> None:
    """An empty cell is left as it is. Four entries go at a time, which is twice as fast."""
    lanes = counts.shape[1]
    for cell in range(len(starts) - 1):
        start, stop = starts[cell], starts[cell + 1]
        for lane in range(lanes if start < stop else 0):
            sums[cell, lane] = 0.0
        fours = stop - (stop - start) % 4
        for at in range(start, fours, 4):
            a, b, c, d = units[at], units[at + 1], units[at + 2], units[at + 3]
            va, vb, vc, vd = amounts[at], amounts[at + 1], amounts[at + 2], amounts[at + 3]
            for lane in range(lanes):
                first = va * counts[a, lane] + vb * counts[b, lane]
                sums[cell, lane] += first + (vc * counts[c, lane] + vd * counts[d, lane])
        for at in range(fours, stop):
            a, va = units[at], amounts[at]
            for lane in range(lanes):
                sums[cell, lane] += va * counts[a, lane]
