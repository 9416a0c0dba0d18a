"""What the bootstrap draws, and how often: a resample is a column of counts, one for each unit.

A unit is a row, or all the rows of one patient. Among very many patients it is a *lot* of them, dealt at
random. Sums over lots vary as sums over patients do, and the resamples then cost the same for any number.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bedside.stats.arrays import Bins, Floats, Ints
from bedside.stats.compiled import kernel
from bedside.stats.rows import MANY
from bedside.stats.sample import Sample

Drawn = NDArray[Any]
"""Units by resamples: bytes where they are enough, otherwise 32-bit floats."""

BATCH = 16
"""Resamples that share a seed, so that threads and block sizes change nothing."""
LOTS = 2000
_CHUNK = 2**9


class Units:
    """Whole patients are drawn with replacement; in a case-control study, cases and controls apart."""

    def __init__(self, sample: Sample, seed: int) -> None:
        self.seed, self.in_lots = seed, False
        self.of_row: Bins = np.arange(sample.size, dtype=np.int32)
        sizes, cases = sample.count, int(np.count_nonzero(sample.case))
        if sample.rows.cluster is not None:
            patients = sample.by_patient
            self.of_row, sizes = patients.ranks(), np.ones(np.count_nonzero(patients.first))
            cases = (
                int(np.searchsorted(patients.distinct(), sample.drawn_apart[0])) if sample.drawn_apart else 0
            )
        parts, totals = (
            np.split(sizes, [cases] if sample.drawn_apart else []),
            sample.drawn_apart or [sizes.sum()],
        )
        rng = np.random.default_rng([seed, 2**32 - 1])
        self._strata: list[_Stratum] = []
        renumbered, kept, start = [], [], 0
        for some, total in zip(parts, totals, strict=True):
            units = np.arange(len(some), dtype=np.int32)
            if len(some) >= MANY and some.max() == 1:
                self.in_lots, units = True, _dealt(len(some), int(total), rng)
                some, total = np.ones(LOTS), LOTS
            self._strata.append(_Stratum(some, start, total))
            renumbered.append(units + start)
            kept.append(some)
            start += len(some)
        self.of_row = np.concatenate(renumbered).take(self.of_row)
        self.sizes: Floats = np.concatenate(kept)
        """How often each unit is in the sample."""

    def draw(self, first: int, lanes: int) -> Drawn:
        """So many resamples from the `first` on. Resample 0 is the sample itself."""
        # A count that is expected to be 64 passes 255 with a chance far below 1e-50.
        drawn = np.zeros((len(self.sizes), lanes), np.uint8 if self.sizes.max() <= 64 else np.float32)
        batches = range(first // BATCH, (first + lanes) // BATCH)
        generators = [np.random.default_rng([self.seed, batch]) for batch in batches]
        for stratum in self._strata:
            stratum.draw(generators, drawn)
        if first == 0:
            drawn[:, 0] = self.sizes
        return drawn


def _dealt(patients: int, total: int, rng: np.random.Generator) -> Bins:
    """The lots of some patients, when all of their `total` are dealt out evenly."""
    sizes = np.diff(np.arange(LOTS + 1) * total // LOTS)
    if patients < total:
        sizes = rng.multivariate_hypergeometric(sizes, patients)
    return rng.permutation(np.repeat(np.arange(LOTS, dtype=np.int16), sizes)).astype(np.int32)


class _Stratum:
    """Units from `start` on, among `total` patients of whom the others are outside this subgroup."""

    def __init__(self, sizes: Floats, start: int, total: float) -> None:
        self.start, self.total, self.patients = start, int(total), int(sizes.sum())
        self.unit_of_patient: Bins | None = None
        if self.patients <= 32 * len(sizes):
            # Share the draws out among chunks of patients first: each chunk then stays in the cache.
            units = np.arange(start, start + len(sizes), dtype=np.int32)
            self.unit_of_patient = np.repeat(units, sizes.astype(np.intp))
            sizes = np.diff(np.append(np.arange(0.0, self.patients, _CHUNK), self.patients))
        self.parts = len(sizes)
        outside = [self.total - self.patients] if self.total > self.patients else []
        self.chances = np.append(sizes, outside) / max(self.total, 1)

    def draw(self, generators: list[np.random.Generator], drawn: Drawn) -> None:
        if not self.patients:
            return
        # NumPy keeps RandomState's draws the same between releases, and not Generator's.
        frozen = (np.random.RandomState(rng.bit_generator) for rng in generators)
        shares = (rng.multinomial(self.total, self.chances, BATCH) for rng in frozen)
        if self.unit_of_patient is None:
            for batch, share in enumerate(shares):
                lanes = slice(batch * BATCH, (batch + 1) * BATCH)
                drawn[self.start : self.start + self.parts, lanes] = share.T[: self.parts]
        else:
            by_chunk = np.concatenate(list(shares))
            seeds = np.concatenate([rng.bit_generator.random_raw(BATCH) for rng in generators])
            _scatter(self.unit_of_patient, by_chunk, seeds, drawn)


@kernel
def _scatter(unit_of_patient: Bins, shares: Ints, states: NDArray[np.uint64], drawn: Drawn) -> None:
    """Give each chunk's draws to its patients at random. SplitMix64 yields seven draws a number, as
    runs of 9 bits; or one, for a chunk that is not full or a last few draws."""
    for start in range(0, len(unit_of_patient), _CHUNK):
        units = unit_of_patient[start : start + _CHUNK]
        size = np.uint64(len(units))
        for lane in range(len(states)):
            state, left = states[lane], shares[lane, start // _CHUNK]
            while left > 0:
                state += np.uint64(0x9E3779B97F4A7C15)
                number = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
                number = (number ^ (number >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
                number ^= number >> np.uint64(31)
                if left >= 7 and size == _CHUNK:
                    for draw in range(7):
                        patient = (number >> np.uint64(9 * draw)) & np.uint64(_CHUNK - 1)
                        drawn[np.uint32(units[patient]), lane] += 1
                    left -= 7
                else:
                    drawn[np.uint32(units[(number >> np.uint64(10)) * size >> np.uint64(54)]), lane] += 1
                    left -= 1
            states[lane] = state
