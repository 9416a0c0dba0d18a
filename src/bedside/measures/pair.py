"""A model and its comparator on the same patients."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bedside.measures.counts import Cells
from bedside.measures.model import Model
from bedside.stats.arrays import Bins, Floats, Ints, from_the_end, lazy
from bedside.stats.groups import Groups, by_kind, overlapping_groups
from bedside.stats.sample import LOST, Sample


@dataclass(eq=False)
class Pair:
    model: Model
    comparator: Model
    own_points: tuple[int, int] | None = None
    """Where the two have different operating points: the places of those among the thresholds."""

    @lazy
    def at(self) -> Ints:
        """For each of the model's thresholds, the place of the one at which the comparator is taken."""
        at = np.arange(len(self.model.question.thresholds))
        if self.own_points:
            at[self.own_points[0]] = self.own_points[1]
        return at

    def _reach(self, own_points: bool) -> tuple[Bins, Bins]:
        """At how many thresholds the model and the comparator flag each row; or whether, at their own."""
        one, other = self.model[Cells].bins - 1, self.comparator[Cells].bins - 1
        if own_points and self.own_points:
            return (one > self.own_points[0]).astype(np.int32), (other > self.own_points[1]).astype(np.int32)
        return one, other

    @lazy
    def moved(self) -> Floats:
        """The `w` of those flagged only by the model, and only by the comparator: by class and threshold."""
        sample = self.model.sample

        def moves(one: Bins, other: Bins, cuts: int) -> Floats:
            reach = (one, other, np.minimum(one, other))
            flagged = from_the_end(
                np.stack([by_kind(b, sample.kind, sample.w, cuts + 1)[:LOST, 1:] for b in reach])
            )
            return np.asarray(np.maximum(flagged[:2] - flagged[2], 0))

        moved = moves(*self._reach(False), len(self.at))
        if self.own_points:
            moved[..., self.own_points[0]] = moves(*self._reach(True), 1)[..., 0]
        return moved

    def in_cell(
        self, by_model: bool, by_comparator: bool, tally: Callable[[Sample, Bins, Bins, int], ArrayLike]
    ) -> Floats:
        """A tally of overlapping groups, for one cell of the reclassification table at each threshold."""

        def cell(one: Bins, other: Bins, cuts: int) -> Floats:
            first, stop = np.zeros_like(one), np.full_like(one, cuts)
            for reach, flagged in ((one, by_model), (other, by_comparator)):
                first, stop = (
                    (first, np.minimum(stop, reach)) if flagged else (np.maximum(first, reach), stop)
                )
            return np.array(tally(self.model.sample, first, stop, cuts))

        found = cell(*self._reach(False), len(self.at))
        if self.own_points:
            found[:, self.own_points[0]] = cell(*self._reach(True), 1)[:, 0]
        return found

    def crossed(self, by_model: bool, by_comparator: bool) -> Groups:
        """Such a cell, by its own censoring curve."""
        return Groups(*self.in_cell(by_model, by_comparator, overlapping_groups))
