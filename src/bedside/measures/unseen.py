"""The control that a sample could easily have missed, where each control stands for very many.

The few with high risks then carry much of a mean or a fit, and a sample that lacks them has resamples that
lack them too.
"""

import numpy as np

from bedside.measures.model import Model
from bedside.stats.arrays import dot, ratio
from bedside.stats.rows import MANY, Rows
from bedside.stats.sample import Sample


def with_unseen_control(model: Model) -> Model | None:
    """The model on its sample and one more control, at the highest risk that anyone has.

    That control weighs what a typical one has over two cases, times the z²/4 patients of Wilson's variance.
    None where that is nothing, or cannot matter.
    """
    sample, rows = model.sample, model.sample.rows
    if rows.weight is None or sample.n - sample.events >= MANY or not len(model.risk):
        return None
    masses = sample.mass * sample.case, sample.mass * ~sample.case
    case, control = (ratio(dot(mass, sample.weight), mass.sum()) for mass in masses)
    extra = (control - 2 * case) * model.question.z**2 / 4
    if not (extra > 0 and sample.reaches_horizon):
        return None
    weight = np.append(sample.weight, extra)
    weight[np.append(~sample.case, True)] /= 1 + extra / masses[1].sum()  # so that the prevalence stays
    time = None if rows.time is None else np.append(rows.time, max(rows.time[-1], sample.horizon or 0))
    larger = Rows(np.append(rows.status, np.int8(0)), {}, time, np.append(sample.count, 1), weight)
    top = np.argmax(model.risk)
    score, risk = (np.append(values, values[top]) for values in (model.score, model.risk))
    return Model(
        model.name, model.kind, Sample(larger, sample.horizon, "weighted"), model.question, score, risk
    )
