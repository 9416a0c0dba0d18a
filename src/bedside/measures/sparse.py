"""Limits that hold where a cell is too thin for the bootstrap.

The bootstrap never draws a patient whom the sample lacks: with no event among 20 unflagged patients, every
resample agrees that it is safe to leave them. So each thin cell in turn is raised to its Wilson limit, and
the interval must reach what the measure then is. The patients come from across the threshold; where an
outcome is thin altogether, also from those on the same side who lack it.
"""

import numpy as np

from bedside.measures.counts import Cells, Counts, counts_of
from bedside.measures.declaration import Measure
from bedside.measures.model import Model, View
from bedside.measures.pair import Pair
from bedside.stats.arrays import Floats, lazy, ratio
from bedside.stats.groups import squares_by_patient
from bedside.stats.intervals import wilson

SPARSE = 10
"""Patients, in a simple sample of like precision."""
_CELLS = np.eye(4).reshape(2, 2, 4)
"""By side and class: one patient in tp, fp, fn or tn."""


def _changed(counts: Counts, moves: Floats, amounts: Floats) -> Counts:
    """Variants, in place of resamples. Each moves its amount between two cells, or as many as there are."""
    cells = np.stack(counts[:4])[..., 0]
    amounts = np.where(moves.any(axis=1, keepdims=True), np.minimum(amounts, cells[moves.argmin(axis=1)]), 0)
    tp, fp, fn, tn = cells[..., None] + moves.T[:, None] * amounts.T
    observed = counts.observed + moves[:, ::2].sum(axis=1) * amounts.T / counts.n
    return counts._replace(tp=tp, fp=fp, fn=fn, tn=tn, flagged=tp + fp, observed=observed)


class Variants:
    """The cells of a model, or of a pair, with each thin cell raised in turn. Measures share them."""

    def __init__(self, model: Model, pair: Pair | None) -> None:
        self.model, self.pair, self.sample = model, pair, model.sample
        self._counts: dict[bool, list[Counts]] = {}

    @lazy
    def _groups(self) -> Floats:
        """By side, class and threshold. Within a pair, the sides are those on whom the two disagree."""
        return self.pair.moved if self.pair else np.reshape(counts_of(View(self.model))[:4], (2, 2, -1))

    @lazy
    def _patient_weight(self) -> Floats:
        """What a patient of those groups weighs. Few of one patient's rows may fall in a thin group, so with
        several rows per patient it is the group's own mean, taken with one typical patient more."""
        sample = self.sample
        typical = sample.typical_weights
        typical = np.where(np.isnan(typical), typical[::-1], typical)[:, None]
        if sample.rows.cluster is None:
            return typical
        if self.pair:
            squares = [self.pair.in_cell(own, not own, squares_by_patient) for own in (True, False)]
        else:
            cuts, reach = len(self.model.question.thresholds), self.model[Cells].bins - 1
            sides = (np.zeros_like(reach), reach), (reach, np.full_like(reach, cuts))
            squares = [squares_by_patient(sample, first, stop, cuts) for first, stop in sides]
        return np.asarray((np.array(squares) + typical**2) / (self._groups + typical))

    def _room(self, among: Floats) -> Floats:
        """How many more patients each group could have had, as a share of these; NaN where it has enough."""
        share = np.minimum(ratio(self._groups, among), 1)
        more = (
            np.multiply(wilson(share, among / self._patient_weight, self.model.question.z).upper, among)
            - self._groups
        )
        return np.where(self._groups < SPARSE * self._patient_weight, more, np.nan)

    @lazy
    def _crossing(self) -> Floats:
        """How many more each group could have had from across the threshold."""
        return self._room(self.sample.class_weights[:, None])

    def _crossing_in_both(self, pair: Pair) -> Floats:
        """Of those who could cross into either model's own thin cell, the ones who would for both."""
        ours, theirs = Variants(pair.model, None), Variants(pair.comparator, None)
        shares = (
            ratio(one._crossing, one._groups[::-1])[..., at]
            for one, at in ((ours, slice(None)), (theirs, pair.at))
        )
        agreed = np.maximum(ours._groups - self._groups, 0)
        return np.asarray(np.minimum(np.fmax(*shares), 1) * agreed[::-1])

    def _varied(self, *, within: bool) -> list[Counts]:
        """The model's variants, and the comparator's.

        `within`, no more cross the threshold than a group has other patients, by weight or by number. A
        threshold's odds can be huge, and would otherwise let a model that flags nobody seem able to do great
        harm.
        """
        groups, thin = self._groups, self.sample.effective_sizes < SPARSE
        each = self.sample.typical_weights
        others = groups[:, ::-1] * np.fmax(each / each[::-1], 1)[:, None]
        amounts = np.concatenate(np.minimum(self._crossing, others) if within else self._crossing)
        moves = np.concatenate(_CELLS - _CELLS[::-1])
        rivals = np.zeros_like(moves)
        if thin.any() and not self.sample.prevalence_is_stated:
            amounts = np.concatenate([amounts, *self._room(groups.sum(axis=1, keepdims=True))[:, thin]])
            turning = (_CELLS - _CELLS[:, ::-1])[:, thin]
            moves, rivals = np.concatenate([moves, *turning]), np.concatenate([rivals, *turning[::-1]])
        own = counts_of(View(self.model))
        if not self.pair:
            return [_changed(own, moves, amounts)]
        at, other = self.pair.at, counts_of(View(self.pair.comparator))
        other = other._replace(
            **{name: getattr(other, name)[at] for name in (*Counts._fields[:4], "threshold")}
        )
        if not within:  # a difference in ratios also turns on the patients on whom the two agree
            amounts = np.concatenate([amounts, *self._crossing_in_both(self.pair)])
            moves, rivals = np.concatenate([moves, moves[:4]]), np.concatenate([rivals, moves[:4]])
        return [_changed(own, moves, amounts), _changed(other, rivals, amounts)]

    def limits(self, measure: Measure) -> tuple[Floats, Floats] | None:
        """At each threshold, for the model or the pair's difference; NaN where no cell is thin."""
        if not measure.from_cells or self.model.rates:
            return None
        within = measure.family == "clinical value"
        if within not in self._counts:
            self._counts[within] = self._varied(within=within)
        values, *other = (measure.from_cells(counts) for counts in self._counts[within])
        values = values - sum(other)
        return np.fmin.reduce(values, axis=-1), np.fmax.reduce(values, axis=-1)
