"""The two-by-two table at each threshold, from which all threshold measures are arithmetic."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bedside.measures.declaration import measure
from bedside.measures.model import Model, Resample, Tally, View, bulky
from bedside.measures.sample import Observed
from bedside.stats.arrays import Bins, Floats, lazy, ratio, sums_by
from bedside.stats.groups import as_sides, groups_of, resampled_groups
from bedside.stats.ranking import bins_of
from bedside.stats.resampling import Block, Resampler


class Counts(NamedTuple):
    """Cells by threshold and resample, scaled to the sample's size."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats
    flagged: Floats
    observed: Floats
    threshold: Floats
    model: Model

    @property
    def n(self) -> float:
        return self.model.sample.n

    @property
    def odds(self) -> Floats:
        return ratio(self.threshold, 1 - self.threshold)


def cells_of(cases: Floats, controls: Floats, mass: Floats, n: float) -> Floats:
    """tp, fp, fn, tn and the flagged, from the sides of some cuts."""
    cuts = len(mass) // 2
    cells = np.stack([cases[cuts:], controls[cuts:], cases[:cuts], controls[:cuts], mass[cuts:]])
    scale = n / (mass[0] + mass[cuts])
    return cells if (scale == 1).all() else np.multiply(cells, scale, out=cells)


class Cells(Tally):
    """The cells at each threshold. The first place is a threshold that everyone reaches, so that treating
    everyone comes from the same sums as a model that flags everyone."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.size = len(model.question.thresholds) + 2
        self.groups = groups_of(self.sample, self.bins, self.size, sides=True)
        self.value = cells_of(*self.groups[:3], self.sample.n)

    @bulky
    def bins(self) -> Bins:
        """One more than the number of thresholds at which each row is flagged."""
        model = self.model
        if model.kind == "test":
            return np.where(model.score > 0, np.int32(self.size - 1), np.int32(1))
        return bins_of(model.risk, np.append(-0.01, model.question.thresholds))

    def resampled(self, resampler: Resampler) -> Resample:
        by_bin = resampler.by_step_and_bin(self.bins, self.size)

        def resample(block: Block) -> Floats:
            sides = resampled_groups(block.steps, by_bin, block.counts, sides=True)
            return cells_of(sides[0], sides[1], sides[2], self.sample.n)

        return resample

    @lazy
    def followed(self) -> Floats:
        """The patients on each side who are followed to the horizon."""
        return as_sides(sums_by(self.bins, self.sample.followed, self.size))

    @lazy
    def lost(self) -> Floats:
        """The patients on each side who are censored before it."""
        return as_sides(sums_by(self.bins, self.sample.count * self.sample.lost, self.size))

    def flagged_side(self, per_side: NDArray[Any]) -> NDArray[Any]:
        return per_side[self.size :]

    def other_side(self, per_side: NDArray[Any]) -> NDArray[Any]:
        return per_side[1 : self.size - 1]


def counts_of(view: View) -> Counts:
    model, n = view.model, view.model.sample.n
    threshold = model.question.thresholds[:, None]
    if model.rates is None:
        tp, fp, fn, tn, flagged = view[Cells]
        return Counts(tp[1:], fp[1:], fn[1:], tn[1:], flagged[1:], tp[0] / n, threshold, model)
    observed, (found, cleared) = view[Observed], model.rates
    cases, controls = (
        np.broadcast_to(n * share, (len(threshold), len(share))) for share in (observed, 1 - observed)
    )
    # Treating nobody flags nobody, also where the observed risk is unknown.
    tp, fp = (
        part * rate if rate else np.zeros(part.shape)
        for part, rate in ((cases, found), (controls, 1 - cleared))
    )
    return Counts(tp, fp, cases - tp, controls - fp, tp + fp, observed, threshold, model)


Formula = Callable[[Counts], Floats]
FORMULAS: dict[str, Formula] = {}


def at_thresholds(label: str, **properties: Any) -> Callable[[Formula], Formula]:
    """Declare a function of `Counts` as a measure."""

    def declare(formula: Formula) -> Formula:
        FORMULAS[properties.get("name", formula.__name__)] = formula
        declared = partial(measure, per="threshold", from_cells=formula)
        return declared(label, compute=lambda view: formula(counts_of(view)), **properties)(formula)

    return declare
