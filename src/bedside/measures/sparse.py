"""Limits that hold where a cell is too thin for the bootstrap.

The bootstrap never draws a patient whom the sample lacks: with no event among 20 unflagged patients, every
resample agrees that it is safe to leave them. So each thin cell in turn is raised to its Wilson limit, with
patients of the same outcome from across the threshold, and the interval must reach what the measure then is.
"""

import numpy as np

from bedside.measures.counts import FORMULAS, Counts, counts_of
from bedside.measures.declaration import Measure
from bedside.measures.model import Model, View
from bedside.measures.pair import Pair
from bedside.stats.arrays import Floats, ratio
from bedside.stats.intervals import wilson

SPARSE = 10
"""Patients, in a simple sample of like precision."""


def _room(model: Model, group: Floats, *, within: bool) -> Floats:
    """How many more cases, and controls, a group could have had; NaN where it has enough.

    `within`, that is no more than the group's other patients. A threshold's odds can be huge, and would
    otherwise let a model that flags nobody seem able to do great harm.
    """
    total, size = model.sample.class_weights[:, None], model.sample.effective_sizes[:, None]
    share = np.minimum(ratio(group, total), 1)
    more = np.multiply(wilson(share, size, model.question.z).upper, total) - group
    return np.where(share * size < SPARSE, np.minimum(more, group[::-1]) if within else more, np.nan)


def _with_more_flagged(counts: Counts, gained: Floats, lost: Floats) -> Counts:
    """Four variants, in place of resamples: more cases flagged, more controls, and fewer of each."""
    none = np.zeros_like(gained[0])
    cases = np.stack([gained[0], none, -lost[0], none], axis=-1).clip(-counts.tp, counts.fn)
    controls = np.stack([none, gained[1], none, -lost[1]], axis=-1).clip(-counts.fp, counts.tn)
    tp, fp, fn, tn = counts.tp + cases, counts.fp + controls, counts.fn - cases, counts.tn - controls
    return counts._replace(tp=tp, fp=fp, fn=fn, tn=tn, flagged=tp + fp)


class Variants:
    """The cells of a model, or of a pair's model, with each thin cell raised in turn. Measures share them."""

    def __init__(self, model: Model, pair: Pair | None) -> None:
        self.model, self.pair = model, pair
        self._counts: dict[bool, Counts] = {}

    def _varied(self, *, within: bool) -> Counts:
        if within not in self._counts:
            model, counts = self.model, counts_of(View(self.model))
            # Within a pair, the thin groups are those on whom the two disagree.
            sides = self.pair.moved if self.pair else np.reshape(counts[:4], (2, 2, -1))
            self._counts[within] = _with_more_flagged(
                counts, *(_room(model, side, within=within) for side in sides)
            )
        return self._counts[within]

    def limits(self, measure: Measure) -> tuple[Floats, Floats] | None:
        """At each threshold, for the model or the pair's difference; NaN where no cell is thin."""
        if measure.name not in FORMULAS or self.model.rates:
            return None
        formula = FORMULAS[measure.name]
        values = formula(self._varied(within=measure.family == "clinical value"))
        if self.pair:
            values = values - formula(counts_of(View(self.pair.comparator)))[self.pair.at]
        return np.fmin.reduce(values, axis=-1), np.fmax.reduce(values, axis=-1)
