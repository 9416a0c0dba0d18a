"""Who was studied, and what happened to them."""

from functools import partial

import numpy as np

from bedside.measures.declaration import POSITIVE, SHARE, is_timed, measure
from bedside.measures.model import Means, Model, Resample, Tally, View
from bedside.stats.arrays import Floats, dot
from bedside.stats.intervals import Interval, wald_on_cloglog, wilson
from bedside.stats.resampling import Resampler
from bedside.stats.sample import CASE, Sample

of_sample = partial(measure, family="sample", kinds=("sample",), compared="never")
counted = partial(of_sample, unit="patients", resampling=None)


class Observed(Tally):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.value = np.array(self.sample.observed)

    def resampled(self, resampler: Resampler) -> Resample:
        if self.sample.prevalence_is_stated:
            return lambda block: np.full(block.counts.shape[1], self.value)
        return lambda block: block.class_weights[CASE] / block.class_weights.sum(axis=0)


class Risks(Means):
    @staticmethod
    def per_row(model: Model) -> Floats:
        return model.risk


def observed_error(sample: Sample) -> float:
    return float(np.sqrt(sample.variance(sample.mean_influence(sample.case))))


def risk_interval(model: Model, risk: Floats, error: Floats, known: Floats) -> Interval:
    """`known` are the patients whose outcome is known. A curve that is at 0 or 1 has no standard error, so
    Wilson's interval on those stands in."""
    plain = wilson(risk, known, model.question.z)
    if not model.sample.timed:
        return plain
    timed, extreme = wald_on_cloglog(risk, error, model.question.z), (risk == 0) | (risk == 1)
    lower, upper = np.where(extreme, np.array(plain[:2]), np.array(timed[:2]))
    return Interval(lower, upper, np.where(extreme, np.array(plain.method, object), timed.method))


@counted("Patients")
def n(view: View) -> Floats:
    """The patients in the sample; with several rows per patient, the rows. Weights are ignored."""
    return view.fixed(view.model.sample.n)


@counted("Distinct patients", applies=lambda model: model.sample.rows.cluster is not None)
def patients(view: View) -> Floats:
    """The patients to whom the rows belong, where some have several."""
    return view.fixed(view.model.sample.patients)


@counted("Events")
def events(view: View) -> Floats:
    """The patients seen to have the event, by the horizon if there is one."""
    return view.fixed(view.model.sample.events)


@counted("Followed to the horizon", applies=is_timed)
def followed(view: View) -> Floats:
    """The patients who are still followed, free of any event, at the horizon."""
    return view.fixed(view.model.sample.followed.sum())


def _observed_interval(model: Model) -> Interval:
    sample = model.sample
    error = observed_error(sample) if sample.timed else np.nan
    known = sample.n - dot(sample.count, sample.lost)
    return risk_interval(model, *np.array([[sample.observed], [error], [known]]))


@of_sample("Observed risk", unit="share", bounds=SHARE, closed=_observed_interval)
def observed_risk(view: View) -> Floats:
    """The proportion with the event, or its Kaplan-Meier or Aalen-Johansen estimate at the horizon."""
    return view[Observed]


@of_sample(
    "Median follow-up",
    unit="time",
    bounds=POSITIVE,
    applies=is_timed,
    resampling=None,
    undefined="the censoring curve never falls to a half",
)
def follow_up_median(view: View) -> Floats:
    """The first time at which the Kaplan-Meier curve of the censorings is at or below a half."""
    return view.fixed(view.model.sample.follow_up_median)


@measure("Mean predicted risk", family="sample", kinds=("risk", "marker"), unit="share", bounds=SHARE)
def mean_risk(view: View) -> Floats:
    """The mean of the predicted risks."""
    return np.asarray(view[Risks][Means.ALL])
