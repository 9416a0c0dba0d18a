"""Estimates from a fine tally, with intervals from a coarser one that is cheaper to resample."""

import numpy as np

from bedside.analysis.estimate import Estimate, Key
from bedside.analysis.evaluation import Evaluation
from bedside.analysis.job import Job
from bedside.measures import Measure
from bedside.measures.model import Model, View
from bedside.measures.pair import Pair
from bedside.stats.arrays import Floats
from bedside.stats.intervals import two_sided_p
from bedside.study import Study

Estimates = dict[Key, Estimate]


def evaluated(evaluation: Evaluation) -> Estimates:
    evaluation.resample([], lambda share: None)
    return evaluation.estimates()


def of_model(fine: Model, coarse: Model, measures: list[Measure], study: Study) -> Estimates:
    """Only the resamples come from `coarse`."""
    closed = Evaluation([fine], [], measures, study.model_copy(update={"bootstrap": 0})).estimates()
    evaluation = Evaluation([coarse], [], measures, study)
    found = evaluated(evaluation)
    for job in evaluation.jobs:
        if not job.resample:
            found[job.key] = closed[job.key]
        elif job.key in closed:
            _recentre(job, closed[job.key].value)
    return found


def of_pair(
    pair: Pair, fine: dict[str, Model], own: Estimates, measures: list[Measure], study: Study
) -> Estimates:
    """The differences between the `fine` models' `own` estimates. Only their intervals come from `pair`."""
    evaluation = Evaluation([pair.model, pair.comparator], [pair], measures, study)
    evaluation.jobs = [job for job in evaluation.jobs if job.pair]
    found = evaluated(evaluation)

    def value(measure: Measure, name: str) -> Floats:
        if measure.compared == "only":
            return measure.compute(View(fine[name])).ravel()
        return own[Key(measure.name, name)].value

    for job in evaluation.jobs:
        values = {model: value(job.measure, str(model.name)) for model in job.models}
        _recentre(job, Estimate(job.combine(values)).value)
    return found


def _recentre(job: Job, value: Floats) -> None:
    estimate = job.estimate
    shift, estimate.value = value - estimate.value, value
    shift[np.abs(shift) < 1e-13] = 0
    if job.measure.per == "model" and shift.any() and not np.isnan(estimate.p_value).all():  # Wald's test
        error = (estimate.upper - estimate.lower) / (2 * job.model.question.z)
        estimate.p_value = two_sided_p(value / error)
    estimate.lower, estimate.upper = np.clip([estimate.lower + shift, estimate.upper + shift], *job.bounds)
