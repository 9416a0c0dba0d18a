"""A study's rows, and the orders in which they are analysed."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bedside.stats.arrays import Codes, Floats, Ints
from bedside.stats.ranking import ranked_rows

MANY = 40_000
"""Distinct rows, or patients with several, from which the bootstrap draws lots."""


@dataclass(frozen=True)
class Rows:
    """Rows in any order. `None` stands for a column that the study does not have."""

    status: Codes
    """0 for no event or censored, 1 for the event, 2 for a competing event."""
    columns: dict[Any, Floats]
    """The predictions, which only need to stay with their rows."""
    time: Floats | None = None
    count: Floats | None = None
    weight: Floats | None = None
    cluster: Ints | None = None

    def take(self, rows: Ints) -> Self:
        def taken(column: NDArray[Any] | None) -> Any:
            return None if column is None else column.take(rows)

        columns = {name: taken(column) for name, column in self.columns.items()}
        rest = (taken(column) for column in (self.time, self.count, self.weight, self.cluster))
        return type(self)(taken(self.status), columns, *rest)

    def in_time_order(self) -> Self:
        """By time; at a tied time the event, then competing events, then censorings."""
        return self if self.time is None else self.take(ranked_rows(self._outcome_keys()).order)

    def merged(self, *, for_lots: bool = False) -> Self:
        """In time order, then by every other column, with equal rows made one.

        The outcome is the same for any order of the rows, and for a `count` as for repeated rows.
        So are the resamples that are drawn from it. `for_lots`, `MANY` rows that are mostly unlike are
        not merged, and each patient has one.
        """
        design = [column for column in (self.weight, self.cluster) if column is not None]
        ranking = ranked_rows([*self._outcome_keys(), *self.columns.values(), *design])
        distinct = np.count_nonzero(ranking.first)
        patients = len(self.status) if self.count is None else self.count.sum()
        if patients == distinct or (
            for_lots and self.cluster is None and distinct >= max(MANY, patients / 8)
        ):
            order = ranking.order
            each = order if self.count is None else np.repeat(order, self.count[order].astype(np.intp))
            return replace(self, count=None).take(each)
        count = np.bincount(ranking.ranks(), self.count).astype(np.float64)
        return replace(self.take(ranking.order[ranking.first]), count=count)

    def _outcome_keys(self) -> list[NDArray[Any]]:
        events_first = np.array([2, 0, 1], np.int8).take(self.status)
        return [events_first] if self.time is None else [self.time, events_first]
