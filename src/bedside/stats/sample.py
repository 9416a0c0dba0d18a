"""A study's patients as weighted cases and weighted controls."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bedside.stats.arrays import Bools, Codes, Floats, dot, from_the_end, lazy, ratio
from bedside.stats.compiled import kernel
from bedside.stats.ranking import Ranking
from bedside.stats.rows import Rows

CASE, CONTROL, LOST = 0, 1, 2
Design = Literal["simple", "case_control", "weighted", "clustered"]


class Sample:
    """Rows, in time order if they have times, judged at one horizon.

    A row's `mass` is its count times its design weight, and sums to `n`. Its `w` is that mass
    over its chance of not being censored; it is 0 for those who are lost before the horizon.
    """

    def __init__(
        self,
        rows: Rows,
        horizon: float | None = None,
        design: Design = "simple",
        drawn_apart: tuple[float, float] | None = None,
    ) -> None:
        self.rows, self.horizon, self.design = rows, horizon, design
        self.drawn_apart = drawn_apart
        """In a case-control study, the cases and the controls of the cohort that this is part of.
        With clusters these count patients, of whom those with the event must be numbered first."""
        self.size = len(rows.status)
        self.ones = ones = np.ones(self.size)
        self.count: Floats = ones if rows.count is None else rows.count
        self.n = float(self.size if rows.count is None else rows.count.sum())
        self.weight: Floats = ones
        self.mass: Floats = self.count
        if rows.weight is not None:
            self.weight = rows.weight * (self.n / dot(rows.weight, self.count))
            self.mass = self.weight if rows.count is None else self.count * self.weight

        self.kind: Codes = (rows.status != 1).view(np.int8)
        self.ended = 0
        """Rows before this one leave by the horizon, through an event of either kind or censoring."""
        self.settled = 0
        """No row from this one on is lost."""
        if rows.time is not None and horizon is not None:
            before, by = np.searchsorted(rows.time, horizon), np.searchsorted(rows.time, horizon, "right")
            self.ended = int(before + np.count_nonzero(rows.status[before:by]))
            self.kind[self.ended :] = CONTROL
            lost = np.flatnonzero(rows.status[:before] == 0)
            self.kind[lost] = LOST
            self.settled = int(lost[-1]) + 1 if len(lost) else 0
        self.timed = rows.time is not None
        self.reaches_horizon = self.settled < self.size

    @lazy
    def case(self) -> Bools:
        return np.equal(self.kind, CASE)

    @lazy
    def lost(self) -> Bools:
        return np.equal(self.kind, LOST)

    @lazy
    def events(self) -> float:
        return float(np.count_nonzero(self.case)) if self.rows.count is None else dot(self.count, self.case)

    @lazy
    def at_risk(self) -> Floats:
        """The mass from each row on, and a last 0."""
        return np.append(from_the_end(self.mass), 0.0)

    def kept(self, censored: Bools) -> Floats:
        """The censoring curve after each row. Tied censorings, taken one by one, multiply to the same."""
        return np.asarray(np.where(censored, self.at_risk[1:] / self.at_risk[:-1], 1.0).cumprod())

    def uncensored_before(self) -> Floats:
        """The censoring curve just before each row, which is known even where the horizon is not reached."""
        return np.append(1, self.kept(self.lost)[:-1])

    @lazy
    def inflation(self) -> Floats:
        """`w` for each unit of mass."""
        if not self.reaches_horizon:
            return np.full(self.size, np.nan)
        return ~self.lost / self.uncensored_before() if self.settled else self.ones

    @lazy
    def w(self) -> Floats:
        if not self.settled:
            return self.mass
        return self.inflation if self.mass is self.ones else self.mass * self.inflation  # which spares a copy

    @lazy
    def class_weights(self) -> Floats:
        """The sums of `w` over the cases and over the controls."""
        if self.w is self.count:
            return np.array([self.events, self.n - self.events])
        return np.array([dot(self.w, self.case), dot(self.w, ~self.case)])

    @lazy
    def patients(self) -> float:
        """`n`, unless some have several rows."""
        return self.n if self.rows.cluster is None else int(np.count_nonzero(self.by_patient.first))

    @property
    def prevalence_is_stated(self) -> bool:
        """It is for a whole case-control cohort, but not for its subgroups."""
        return self.drawn_apart is not None and sum(self.drawn_apart) == self.patients

    @lazy
    def by_patient(self) -> Ranking:
        """The rows, with those of each patient together."""
        return Ranking(np.asarray(self.rows.cluster, np.float64))

    @lazy
    def effective_sizes(self) -> Floats:
        """The cases and the controls that a simple sample of like precision would have (Kish).

        All the rows of one patient count as if they were alike, which errs on the small side.
        """
        sizes = []
        for member in (self.case, ~self.case):
            w = self.w * member
            if self.rows.cluster is None:
                squares = dot(w, w / self.count)
            else:
                squares = float(np.square(np.bincount(self.rows.cluster, w)).sum())
            sizes.append(w.sum() ** 2 / squares if squares else 0.0)
        return np.array(sizes)

    @property
    def typical_weights(self) -> Floats:
        """The `w` that one of those cases, and one of those controls, stands for."""
        return ratio(self.class_weights, self.effective_sizes)

    @property
    def followed(self) -> Floats:
        """Each row's patients who are known to be free of any event at the horizon."""
        return np.append(np.zeros(self.ended), self.count[self.ended :])

    @lazy
    def observed(self) -> float:
        """The proportion, Kaplan-Meier or Aalen-Johansen estimate of the risk."""
        return float(self.class_weights[CASE] / self.class_weights.sum())

    @lazy
    def follow_up_median(self) -> float:
        reached = np.flatnonzero(self.kept(self.rows.status == 0) <= 0.5 + 1e-12)
        return float(self.rows.time[reached[0]]) if self.rows.time is not None and len(reached) else np.nan

    def through_censoring(self, terms: Floats) -> Floats:
        """The part of each row's influence that comes from its place in the censoring curve.

        `terms` are the derivatives of an estimate by the log of each row's `inflation`.
        """
        found = np.zeros(self.size)
        if self.settled:
            _through_censoring(terms, self.lost, self.at_risk, found)
        return found

    def influence(self, own: Floats) -> Floats:
        """An estimate's derivative by each row's mass, given its derivative by each row's `w`."""
        if not self.settled:
            return own
        found = self.through_censoring(own * self.w)
        found += own * self.inflation
        return found

    def mean_influence(self, values: NDArray[Any]) -> Floats:
        """The influence on the `w`-weighted mean of `values`."""
        return self.influence((values - dot(self.w, values) / self.n) / self.n)

    def variance(self, influence: Floats) -> float:
        """The sum over patients of their squared influence."""
        return dot(self.mass * self.weight, influence * influence)

    def covariance(self, influences: Iterable[Floats]) -> Floats:
        """The sandwich covariance of several estimates of a whole cohort, under its design."""
        terms: list[NDArray[Any]] = []
        for influence in influences:
            term = influence * self.weight
            del influence
            for member in (self.case, ~self.case) if self.drawn_apart else ():
                term[member] -= np.average(term[member], weights=self.count[member])
            if self.rows.cluster is None:
                terms.append(np.multiply(term, np.sqrt(self.count), out=term))
            else:
                terms.append(np.bincount(self.rows.cluster, term * self.count))
        return np.array([[dot(one, other) for other in terms] for one in terms])


@kernel
def _through_censoring(terms: Floats, lost: Bools, at_risk: Floats, found: Floats) -> None:
    """A censoring inflates the rows after it by `at_risk[row] / at_risk[row + 1]`."""
    later = 0.0
    for row in range(len(terms) - 1, -1, -1):
        found[row] = later
        later += terms[row]
    earlier = 0.0
    for row in range(len(terms) - 1):
        later, found[row] = found[row], -earlier
        if lost[row]:
            own = later / at_risk[row]
            found[row] += own
            earlier += later / at_risk[row + 1] - own
    found[-1] = -earlier
