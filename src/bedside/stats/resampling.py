"""The bootstrap: resamples go in blocks, and only their tallies are kept.

Resamples are the last axis, so that a loop over rows works on many of them at once. Resample 0 is
the sample itself.
"""

from collections.abc import Callable, Sequence

import numpy as np

from bedside.stats.arrays import Bins, Floats, lazy, ratio, sums_by
from bedside.stats.compiled import in_parallel
from bedside.stats.drawing import BATCH, Drawn, Units
from bedside.stats.gathered import Gathered, gathered
from bedside.stats.sample import CASE, CONTROL, LOST, Sample
from bedside.stats.steps import Steps

_MANY_UNITS = 200_000
"""From which wide blocks of counts would take too much memory."""


class Resampler:
    """A row adds its `amount` to a resample each time that its unit is drawn."""

    def __init__(self, sample: Sample, seed: int) -> None:
        self.sample, self.steps, self.units = sample, Steps(sample), Units(sample, seed)
        cluster = sample.rows.cluster
        self.amount = sample.weight if cluster is None else sample.mass
        self.unit_of_row, self.size = self.units.of_row, len(self.units.sizes)
        self.class_rows: Floats | None = None
        """Where a whole cohort's prevalence is stated and patients differ in their number of rows, which must
        not move it: each unit's rows with and without the event. Each unit then counts as two."""
        if cluster is not None and sample.prevalence_is_stated:
            self.unit_of_row = self.unit_of_row + self.size * sample.kind.astype(np.int32)
            self.size *= 2
            self.class_rows = sums_by(self.unit_of_row, sample.count, self.size).reshape(2, -1, 1)
        self.mass = self.by_step()

    def gathered(self, cell: Bins, cells: int, values: Floats | None = None) -> Gathered:
        """For the sum, in each cell, of the rows' mass times their value; without values, of the mass."""
        amount = self.amount if values is None else self.amount * values
        return gathered(cell, cells, self.unit_of_row, self.size, amount)

    def in_all(self, values: Floats) -> Gathered:
        """With one cell."""
        sums = sums_by(self.unit_of_row, self.amount * values, self.size)
        return Gathered(np.array([0, self.size]), np.arange(self.size, dtype=np.int32), sums)

    def by_step(self, values: Floats | None = None) -> Gathered:
        """With a cell for each step."""
        return self.gathered(self.steps.of_row.astype(np.int32), len(self.steps.kind), values)

    def by_step_and_bin(self, bins: Bins, size: int, values: Floats | None = None) -> Gathered:
        """With a cell for each of `size` bins within each step."""
        return self.gathered(self.steps.of_row * np.int32(size) + bins, len(self.steps.kind) * size, values)

    def run(
        self, tallies: Sequence[Callable[["Block"], Floats]], resamples: int, done: Callable[[float], None]
    ) -> list[Floats]:
        """Each tally of the sample and of every resample. `done` is told each finished share."""
        lanes = BATCH * (16 if self.sample.size < 4_000 else 8 if self.size < _MANY_UNITS else 1)

        found: dict[int, Floats] = {}

        def tally(first: int) -> None:
            wanted = min(lanes, resamples + 1 - first)
            block = Block(self, first, -(-wanted // BATCH) * BATCH)
            for place, work in enumerate(tallies):
                part = work(block)
                if place not in found:  # another thread may still get there first
                    found.setdefault(place, np.empty((*part.shape[:-1], resamples + 1)))
                found[place][..., first : first + wanted] = part[..., :wanted]
            done(wanted / (resamples + 1))

        in_parallel(tally, range(0, resamples + 1, lanes))
        return [found[place] for place in range(len(tallies))]


class Block:
    """Some resamples of a sample."""

    def __init__(self, resampler: Resampler, first: int, lanes: int) -> None:
        self.resampler, self.steps = resampler, resampler.steps
        self._drawn = resampler.units.draw(first, lanes)
        self.counts = self._at_stated_prevalence(self._drawn)

    def _at_stated_prevalence(self, counts: Drawn) -> Drawn:
        rows = self.resampler.class_rows
        if rows is None:
            return counts
        scales = rows.sum(axis=1, keepdims=True) / (rows * counts).sum(axis=1, keepdims=True)
        return np.concatenate(counts * scales, dtype=np.float32)

    @lazy
    def left_out(self) -> Drawn:
        """The counts of the patients who were not drawn; for a row of several, their expected number."""
        sizes = self.resampler.units.sizes.astype(np.float32)[:, None]
        if sizes.max() == 1:
            return self._at_stated_prevalence((self._drawn == 0).view(np.uint8))
        missed = np.log1p(-1 / sizes) * self._drawn
        return np.asarray(sizes * np.where(self._drawn > 0, np.exp(missed), 1), np.float32)

    @lazy
    def mass(self) -> Floats:
        """Per step and resample."""
        return self.resampler.mass.sums(self.counts)

    @lazy
    def total(self) -> Floats:
        return np.asarray(self.mass.sum(axis=0))

    @lazy
    def inflation(self) -> Floats:
        """Per step and resample: one over the chance of not being censored, or 0 for the lost."""
        lost = (self.steps.kind == LOST)[:, None]
        at_risk = np.cumsum(self.mass[::-1], axis=0)[::-1]
        after = np.vstack([at_risk[1:], np.zeros_like(at_risk[:1])])
        inflation = np.cumprod(np.where(lost & (self.mass > 0), ratio(at_risk, after), 1.0), axis=0)
        return np.where(np.isnan(inflation[-1]), np.nan, inflation * ~lost)  # if the horizon is not reached

    def by_class(self, sums: Floats) -> Floats:
        """The `w`-weighted totals, over the cases and over the controls, of sums by step."""
        weighted = sums * self.inflation
        return np.stack([weighted[self.steps.kind == kind].sum(axis=0) for kind in (CASE, CONTROL)])

    @lazy
    def class_weights(self) -> Floats:
        return self.by_class(self.mass)
