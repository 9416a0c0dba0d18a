"""Clinical value: would acting on the flags do more good than harm?"""

from functools import partial, reduce

import numpy as np

from bedside.measures.counts import Counts, at_thresholds, counts_of
from bedside.measures.declaration import POSITIVE, PREDICTIONS, SHARE, measure
from bedside.measures.model import Model, View
from bedside.stats.arrays import Floats, ratio
from bedside.stats.intervals import resampled_mean

THRESHOLD_IS_1 = "the threshold is 1"

value = partial(
    at_thresholds, family="clinical value", better="higher", unit="per_patient", undefined=THRESHOLD_IS_1
)
of_strategies = partial(value, kinds=(*PREDICTIONS, "strategy", "outside"))
of_resamples = partial(
    measure,
    family="clinical value",
    per="threshold",
    resampling="summary",
    undefined="net benefit is undefined in over 5% of the resamples",
)


def _treat_all(counts: Counts) -> Floats:
    return counts.observed - counts.odds * (1 - counts.observed)


def _settled(difference: Floats, counts: Counts) -> Floats:
    """Exactly 0 where a model is a default strategy and only rounding tells them apart."""
    difference[np.abs(difference) < 1e-13 * (1 + counts.odds)] = 0
    return difference


@of_strategies("Net benefit")
def net_benefit(counts: Counts) -> Floats:
    """True positives per patient, less false positives weighted by the odds of the threshold, less the
    harm of testing (Vickers and Elkin 2006)."""
    if counts.model.kind == "strategy" and counts.model.rates == (0, 1):  # treating none, at any odds
        return np.zeros(counts.tp.shape)
    return (counts.tp - counts.odds * counts.fp) / counts.n - counts.model.harm


def _gains(counts: Counts) -> tuple[Floats, Floats]:
    """Over treating none, and over treating all."""
    benefit = net_benefit(counts)
    return benefit, benefit - _treat_all(counts)


def _each_gain(view: View) -> Floats:
    counts = counts_of(view)
    return _settled(np.stack(_gains(counts)), counts)


@value("Gain in net benefit", parts=_each_gain)
def net_benefit_gain(counts: Counts) -> Floats:
    """Net benefit minus that of the better of treating all and treating none."""
    return _settled(np.minimum(*_gains(counts)), counts)


@of_strategies(
    "Standardized net benefit", unit="number", undefined=f"nobody has the event, or {THRESHOLD_IS_1}"
)
def standardized_net_benefit(counts: Counts) -> Floats:
    """Net benefit over the observed risk: the share of what a perfect model would give."""
    return ratio(net_benefit(counts), counts.observed)


@of_strategies("Net interventions avoided", undefined="the threshold is 0 or 1")
def net_interventions_avoided(counts: Counts) -> Floats:
    """Net benefit minus that of treating all, in interventions avoided per patient."""
    return ratio(_settled(_gains(counts)[1], counts), counts.odds)


def has_costs(model: Model) -> bool:
    return model.question.costs is not None


@of_strategies("Expected cost", better="lower", unit="number", bounds=POSITIVE, applies=has_costs)
def expected_cost(counts: Counts) -> Floats:
    """The cost of missed events and false alarms, per patient. The harm of testing is left out."""
    missed, false_alarm = counts.model.question.costs or (np.nan, np.nan)
    return (missed * counts.fn + false_alarm * counts.fp) / counts.n


@measure(
    "Threshold implied by the costs",
    family="clinical value",
    kinds=("sample",),
    unit="share",
    applies=has_costs,
    resampling=None,
)
def cost_threshold(view: View) -> Floats:
    """The risk above which flagging costs less than not flagging: a false alarm's share of the two costs."""
    missed, false_alarm = view.model.question.costs or (np.nan, np.nan)
    return view.fixed(false_alarm / (missed + false_alarm))


@of_resamples("Probability of being useful", better="higher", unit="share", bounds=SHARE)
def probability_useful(view: View) -> Floats:
    """The share of resamples in which the gain in net benefit is above 0."""
    gain = net_benefit_gain(counts_of(view))[:, 1:]
    return np.stack([resampled_mean(np.heaviside(gain, 0)), np.isnan(gain).sum(axis=-1)])


@of_resamples("Expected value of perfect information", kinds=("sample",), unit="per_patient", bounds=POSITIVE)
def evpi(view: View) -> Floats:
    """The net benefit that is expected to be lost by choosing a strategy on this sample alone: the
    resamples' mean of the best net benefit, minus the best of their means (Sadatsafavi et al. 2023)."""
    rivals = [rival for rival in view.model.rivals if rival.rates or len(rival.risk)]
    benefits = [net_benefit(counts_of(view.of(rival)))[:, 1:] for rival in rivals]
    best = reduce(np.maximum, benefits)
    regrets = [resampled_mean(best - benefit) for benefit in benefits]
    return np.stack([np.min(regrets, axis=0), np.isnan(best).sum(axis=-1)])
