"""A marker's risks, from one fit to a whole cohort that is linear in the marker."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bedside.stats.arrays import Floats, dot, expit, from_cloglog, logit
from bedside.stats.cox import Cox
from bedside.stats.fits import logistic
from bedside.stats.rows import Rows
from bedside.stats.sample import Sample


class ToRisk(NamedTuple):
    from_link: Callable[[Floats], Floats]
    level: float
    slope: float
    centre: float = 0.0

    def __call__(self, values: Floats) -> Floats:
        return self.from_link(self.level + self.slope * (values - self.centre))


def marker_fit(rows: Rows, name: str, horizon: float | None, *, competing: bool) -> ToRisk | None:
    """Cox on all follow-up for survival, otherwise logistic; None where the fit is undefined."""
    sample = Sample(replace(rows, columns={name: rows.columns[name]}, cluster=None).merged(), horizon)
    marker, time = sample.rows.columns[name], sample.rows.time
    if time is not None and horizon is not None and not competing:
        cox = Cox(time, sample.rows.status == 1, marker, sample.count, sample.mass)
        if np.isnan(cox.coefficient):
            return None
        return ToRisk(from_cloglog, cox.log_baseline(horizon), cox.coefficient)
    centre = dot(marker, sample.mass) / sample.n
    terms = np.stack([np.ones(sample.size), marker - centre])
    level, slope = logistic(terms, sample.case, sample.w, np.array([logit(sample.observed), 0])).coefficients
    return None if np.isnan(slope) else ToRisk(expit, level, slope, centre)
