"""The precision of a time-to-event validation, from one large simulated cohort.

Each patient has a constant hazard that gives their risk by the horizon, which is time 1, and follow-up ends
at a constant rate of its own. A variance is that of the validation's own estimate, scaled to one patient.
"""

import numpy as np

from bedside.stats.areas import Ranked
from bedside.stats.arrays import Bools, Floats, logit
from bedside.stats.cox import Cox
from bedside.stats.ranking import Ranking
from bedside.stats.rows import Rows
from bedside.stats.sample import Sample
from bedside.stats.sample_size import Risks

_EVENTS = 40_000
_FEWEST, _MOST = 200_000, 2_000_000


def _followed(event_time: Floats, end: Floats, columns: dict[str, Floats]) -> Sample:
    rows = Rows((event_time <= end).view(np.int8), columns, np.minimum(event_time, end))
    return Sample(rows.in_time_order(), 1.0)


class Simulation:
    def __init__(self, risks: Risks, censoring: float, seed: int) -> None:
        random = np.random.default_rng(seed)
        rarer = min(risks.mean, 1 - risks.mean) * (1 - censoring)
        self.size = int(np.clip(round(_EVENTS / rarer, -4), _FEWEST, _MOST))
        self._logits = risks.draw(self.size, random)
        self._event_time = random.exponential(size=self.size) / np.logaddexp(0, self._logits)
        with np.errstate(divide="ignore"):
            end = np.minimum(random.exponential(size=self.size) / abs(np.log1p(-censoring)), 1)
        self._sample = _followed(self._event_time, end, {"logit": self._logits})
        self.seen = self._sample.events / self.size
        """The share of patients whose event is seen by the horizon."""

    def variance(self, measure: str, threshold: float | None) -> float:
        """For `oe_ratio` it is on the log scale."""
        sample, logits = self._sample, self._sample.rows.columns["logit"]
        if measure == "calibration_slope":
            assert sample.rows.time is not None
            cloglogs = np.log(np.logaddexp(0, logits))
            return sample.n * Cox(sample.rows.time, sample.case, cloglogs, sample.count, sample.mass).variance
        on_log_risk = sample.mean_influence(sample.case) / sample.observed
        if measure == "oe_ratio":
            influence = on_log_risk
        elif measure == "auc":
            ranked = Ranked(sample, Ranking(logits))
            influence = ranked.auc_influence(ranked.areas()[0])
        else:
            assert threshold is not None
            flagged = logits >= logit(threshold)
            (tp, on_tp), (fp, on_fp) = _cell(sample, flagged, True), _cell(sample, flagged, False)
            odds = threshold / (1 - threshold)
            influence = (on_tp - odds * on_fp - (tp - odds * fp) * on_log_risk) / sample.observed
        return sample.n * sample.variance(influence)

    def inflation(self, rate: str, threshold: float) -> float:
        """How many times larger censoring makes the variance of the sensitivity, or of the specificity."""
        complete = _followed(self._event_time, np.ones(self.size), {"logit": self._logits})
        with_loss, without = (
            _rate_variance(s, rate == "sensitivity", threshold) for s in (self._sample, complete)
        )
        return with_loss / without


def _cell(sample: Sample, side: Bools, cases: bool) -> tuple[float, Floats]:
    """The share of all patients who are cases, or controls, on one side of a threshold; and its influence."""
    influence = np.zeros(sample.size)
    if not side.any():
        return 0.0, influence
    own = Sample(sample.rows.take(np.flatnonzero(side)), 1.0)
    kind, share = own.case == cases, own.n / sample.n
    within = own.observed if cases else 1 - own.observed
    influence[side] = share * own.mean_influence(kind) + within / sample.n
    return share * within, influence - share * within / sample.n


def _rate_variance(sample: Sample, cases: bool, threshold: float) -> float:
    flagged = sample.rows.columns["logit"] >= logit(threshold)
    (above, on_above), (below, on_below) = _cell(sample, flagged, cases), _cell(sample, ~flagged, cases)
    return sample.variance((below * on_above - above * on_below) / (above + below) ** 2)
