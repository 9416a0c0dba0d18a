"""The control that a sample could easily have missed, where each control stands for very many.

The few with high risks then carry much of a mean or a fit, and a sample that lacks them has resamples that
lack them too.
"""

import numpy as np

from bedside.measures.model import Model
from bedside.stats.arrays import dot, ratio
from bedside.stats.rows import Rows
from bedside.stats.sample import Sample


def with_unseen_control(model: Model) -> Model | None:
    """The model on its sample and one more control, or None where controls are not that heavy.

    It weighs a typical control less two cases, times the z²/4 patients of Wilson's variance. Its risk is the
    highest that anyone has, up to a half: beyond that, the controls should weigh less than the cases do.
    """
    sample, rows = model.sample, model.sample.rows
    if rows.weight is None:
        return None
    masses = sample.mass * sample.case, sample.mass * ~sample.case
    case, control = (ratio(dot(mass, sample.weight), mass.sum()) for mass in masses)
    extra = (control - 2 * case) * model.question.z**2 / 4
    if not (extra > 0 and sample.reaches_horizon):
        return None
    weight = np.append(sample.weight, extra)
    weight[np.append(~sample.case, True)] /= 1 + extra / masses[1].sum()  # which keeps a stated prevalence
    time = None if rows.time is None else np.append(rows.time, max(rows.time[-1], sample.horizon or 0))
    larger = Rows(np.append(rows.status, np.int8(0)), {}, time, np.append(sample.count, 1), weight)
    risk = np.append(model.risk, min(model.risk.max(), 0.5))
    with_it = Sample(larger, sample.horizon, "weighted")
    return Model(model.name, model.kind, with_it, model.question, risk, risk)
