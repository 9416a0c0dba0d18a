"""What comes back from an engine for one group."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from bedside.data.patients import Floats


@dataclass(frozen=True)
class Counted:
    """One group's cells, as rows that stand for `count` patients."""

    status: NDArray[np.int8]
    count: Floats
    time: Floats | None
    weight: Floats | None
    risks: dict[str, Floats] = field(default_factory=dict)
    """The mean of each row's own patients, so that sums of risks are exact."""
    scores: dict[str, Floats] = field(default_factory=dict)
    """One value for a cell whatever the outcome, so that its cases and controls tie."""
    inflation: Floats | None = None
    """In place of `time`: the mean of one over the chance of not being censored, with 0 for the lost."""
    wider: "Counted | None" = None
    """Of one model: the same in cells twice as wide. None if each cell holds one value, and so is exact."""

    def pooled(self, edges: Floats) -> Self:
        """With each model's mean risk between these edges, so that many rows become alike."""
        low, high = np.append(0, edges), np.nextafter(np.append(edges, np.inf), -np.inf)
        risks = {}
        for name, risk in self.risks.items():
            cell = np.searchsorted(edges, self.scores[name], "right")
            means = np.bincount(cell, risk * self.count)[cell] / np.bincount(cell, self.count)[cell]
            risks[name] = np.clip(means, low[cell], high[cell])
        return replace(self, risks=risks, scores=risks, wider=None)

    def places(self, name: str, weights: Floats, quantiles: Floats, *, around: int = 0) -> Floats:
        """The scores at these weighted quantiles, and so many scores on either side of each."""
        scores, cell = np.unique(self.scores[name], return_inverse=True)
        reached = np.cumsum(np.bincount(cell, weights))
        at = np.searchsorted(reached, quantiles * reached[-1])
        return np.ravel(scores.take(np.add.outer(at, np.arange(-around, around + 1)), mode="clip"))
