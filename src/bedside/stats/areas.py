"""The areas under the ROC and precision-recall curves, and each patient's influence on the first."""

from collections.abc import Callable

import numpy as np

from bedside.stats.arrays import Bins, Bools, Codes, Floats, Ints, ratio
from bedside.stats.compiled import in_parallel, kernel
from bedside.stats.drawing import Drawn
from bedside.stats.ranking import Ranking
from bedside.stats.resampling import Block, Resampler
from bedside.stats.sample import CASE, CONTROL, Sample

Entries = tuple[Bins, Bools, Bools, Floats, Codes]
"""In the order of the score: the unit, whether a new score starts, being a case, the amount and the step."""
_POOLS = 100


class Ranked:
    """A sample's cases and controls in the order of a score."""

    def __init__(self, sample: Sample, ranking: Ranking) -> None:
        self.sample, self.ranking = sample, ranking
        self.case = sample.case.take(ranking.order)

    @property
    def w(self) -> Floats:
        return self._in_order(self.sample.w)

    def _in_order(self, values: Floats) -> Floats:
        return values if values is self.sample.ones else values.take(self.ranking.order)

    def areas(self, ahead: float = 0.0) -> Floats:
        """The AUC and the average precision, were controls of weight `ahead` to outrank everyone."""
        size = self.sample.size
        entries = np.zeros(size, np.int32), self.ranking.first, self.case, self.w, np.zeros(size, np.int8)
        return _areas(entries, np.ones((1, 1), np.uint8), np.ones((1, 1)), ahead)[:, 0]

    def resampled_areas(self, resampler: Resampler) -> Callable[[Block], Floats]:
        entries = self._pooled(resampler) if resampler.units.in_lots else self._each_row(resampler)
        return lambda block: _areas(entries, block.counts, block.inflation)

    def _each_row(self, resampler: Resampler) -> Entries:
        order = self.ranking.order
        unit, step = resampler.unit_of_row.take(order), resampler.steps.of_row.take(order)
        return unit, self.ranking.first, self.case, self._in_order(resampler.amount), step

    def _pooled(self, resampler: Resampler) -> Entries:
        """Among very many patients, scores that lie between the same two of some cases' are tied. Those cases
        lie closer towards the top, where each one sways the precision."""
        cases, kind = np.flatnonzero(self.case)[::-1], resampler.steps.kind
        places = np.linspace(0, 1, _POOLS, endpoint=False) ** 3 * len(cases)
        chosen = self.ranking.order[cases[places.astype(np.intp)] if len(cases) else cases]
        pool, pools = self.ranking.among(chosen)
        cells = resampler.gathered(pool * np.int32(len(kind)) + resampler.steps.of_row, pools * len(kind))
        pool, step = np.divmod(
            np.repeat(np.arange(pools * len(kind), dtype=np.int32), np.diff(cells.starts)), len(kind)
        )
        return (
            cells.units,
            np.diff(pool, prepend=-1) > 0,
            kind[step] == CASE,
            cells.amounts,
            step.astype(np.int8),
        )

    def auc_influence(self, auc: float) -> Floats:
        cases, controls = self.sample.class_weights[[CASE, CONTROL]]
        own = np.empty(self.sample.size)
        _placements(self.ranking.order, self.ranking.first, self.case, self.w, cases, controls, auc, own)
        return self.sample.influence(own)

    def thinned(self, points: int, least: int) -> Floats:
        """From the top score down, the `w` of the cases and of the controls that are passed: at about so
        many points evenly along the ROC curve, with at `least` that many patients between any two."""
        sample, found = self.sample, np.empty((2, points + 2))
        count = self._in_order(sample.count)
        stride = points / 2 / sample.class_weights
        return found[:, : _thin(self.ranking.first, self.case, self.w, count, sample.n, stride, least, found)]


def _areas(entries: Entries, counts: Drawn, inflation: Floats, ahead: float = 0.0) -> Floats:
    sums = np.zeros((6, counts.shape[1]))
    sums[2] = ahead
    _descend(*entries, counts, inflation, sums)
    _, _, controls, cases, wrong, precision = sums
    return np.stack([1 - ratio(wrong, cases * controls), ratio(precision, cases)])


def plain_auc(case: Bools, risk: Floats) -> float:
    """The AUC of unweighted risks from 0 to 1, with no ranking kept: all that is sorted is the risks' own
    bits, shifted to carry the outcome. Halves below and above a middling risk are sorted side by side."""
    keys = np.empty(len(risk), np.int64)
    large = len(risk) > 100_000
    middle = float(np.median(risk[:: len(risk) // 1000])) if large else -1.0
    low = _pack(case, np.ascontiguousarray(risk), middle, keys)

    def tally(half: Ints) -> tuple[int, int]:
        half.view(np.float64).sort()
        return _right_pairs(half)

    (low_cases, low_right), (high_cases, high_right) = in_parallel(
        tally, (keys[:low], keys[low:]), worthwhile=large
    )
    cases = low_cases + high_cases
    pairs = cases * (len(risk) - cases)
    return ((low_right + high_right) / 2 + high_cases * (low - low_cases)) / pairs if pairs else np.nan


@kernel
def _pack(case: Bools, risk: Floats, middle: float, keys: Ints) -> int:
    bits, low, high = risk.view(np.int64), np.uint64(0), np.uint64(len(keys) - 1)
    for row in range(len(keys)):
        keys[low] = keys[high] = bits[row] << 1 | case[row]  # both ends, to spare a branch
        below = np.uint64(risk[row] < middle)
        low, high = low + below, high + below - np.uint64(1)
    return np.int64(low)  # type: ignore[return-value]


@kernel
def _right_pairs(keys: Ints) -> tuple[int, int]:
    """The cases, and twice the pairs in the right order. At a tied risk, controls are sorted first."""
    cases = twice = below = 0
    previous = -1
    for at in range(len(keys)):
        case, risk, controls = keys[at] & 1, keys[at] >> 1, at - cases
        below = controls if risk != previous else below
        twice += case * (below + controls)
        cases, previous = cases + case, risk
    return cases, twice


@kernel
def _thin(
    first: Bools, case: Bools, w: Floats, count: Floats, n: float, stride: Floats, least: int, found: Floats
) -> int:
    cases = controls = patients = kept_at = 0.0
    kept, goal = 0, 1.0
    for at in range(len(w) - 1, -1, -1):
        cases, controls = cases + w[at] * case[at], controls + w[at] * (not case[at])
        patients += count[at]
        along = cases * stride[CASE] + controls * stride[CONTROL]
        if at == 0 or (along >= goal and first[at] and kept_at + least <= patients <= n - least):
            found[CASE, kept], found[CONTROL, kept] = cases, controls
            kept, kept_at, goal = kept + 1, patients, np.floor(along) + 1
    return kept


@kernel
def _descend(
    units: Bins,
    first: Bools,
    case: Bools,
    weight: Floats,
    step: Codes,
    counts: Drawn,
    inflation: Floats,
    sums: Floats,
) -> None:
    """From the top score down. `sums` are the cases and the controls at this score, the controls and
    the cases above it, the pairs in the wrong order, and the cases times their precision."""
    lanes = counts.shape[1]
    fresh = True
    for at in range(len(units) - 1, -1, -1):
        unit, amount, of = units[at], weight[at], step[at]
        into = 0 if case[at] else 2 if fresh and first[at] else 1
        for lane in range(lanes):
            sums[into, lane] += amount * counts[unit, lane] * inflation[of, lane]
        fresh = first[at]
        if fresh and into != 2:
            for lane in range(lanes):
                cases, tied, above = sums[0, lane], sums[1, lane], sums[2, lane]
                found = sums[3, lane] + cases
                sums[4, lane] += cases * (above + tied / 2)
                sums[5, lane] += cases * found / (found + above + tied + 1e-300)
                sums[0, lane], sums[1, lane], sums[2, lane], sums[3, lane] = 0.0, 0.0, above + tied, found


@kernel
def _placements(
    order: Ints, first: Bools, case: Bools, w: Floats, cases: float, controls: float, auc: float, own: Floats
) -> None:
    """The AUC's derivative by each row's weight: the share of the other class that the row is rightly
    ordered against, less the AUC, over the weight of its own class."""
    cases_below = controls_below = 0.0
    per_case, per_control = 1 / cases, 1 / controls
    start = 0
    while start < len(order):
        stop, tied_cases, tied_controls = start, 0.0, 0.0
        while stop == start or (stop < len(order) and not first[stop]):
            tied_cases += w[stop] * case[stop]
            tied_controls += w[stop] * (not case[stop])
            stop += 1
        as_case = ((controls_below + tied_controls / 2) * per_control - auc) * per_case
        as_control = (1 - (cases_below + tied_cases / 2) * per_case - auc) * per_control
        for at in range(start, stop):
            own[order[at]] = as_case if case[at] else as_control
        cases_below += tied_cases
        controls_below += tied_controls
        start = stop
