"""How much sooner the flagged have the event."""

import numpy as np

from bedside.measures.counts import Cells, Counts
from bedside.measures.declaration import POSITIVE, is_timed, measure
from bedside.measures.model import Model, Resample, Tally, View
from bedside.stats.arrays import Floats, ratio
from bedside.stats.cox import log_hazard_ratios, resampled_hazard_ratios
from bedside.stats.intervals import wald_on_log
from bedside.stats.resampling import Resampler


class Hazards(Tally):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        logs, self.variance = log_hazard_ratios(
            self.sample, model[Cells].bins - 1, len(model.question.thresholds)
        )
        self.value = np.exp(logs)

    def resampled(self, resampler: Resampler) -> Resample:
        by_bin = resampler.by_step_and_bin(self.model[Cells].bins - 1, len(self.value) + 1)
        return lambda block: resampled_hazard_ratios(block, by_bin, self.value)


def _if_proportional(counts: Counts) -> Floats:
    """The ratio of the two sides' cumulative hazards."""
    return ratio(np.log1p(ratio(counts.tp, counts.fp)), np.log1p(ratio(counts.fn, counts.tn)))


@measure(
    "Hazard ratio",
    family="classification",
    per="threshold",
    applies=is_timed,
    better="higher",
    bounds=POSITIVE,
    resampling="linearised_bootstrap",
    from_cells=_if_proportional,
    closed=lambda m: wald_on_log(m[Hazards].value, np.sqrt(m[Hazards].variance), m.question.z, test=True),
    undefined="one side has no event while the other is at risk",
)
def hazard_ratio(view: View) -> Floats:
    """Cox regression of the flagged against the rest, up to the horizon. Competing events censor."""
    return view[Hazards]
