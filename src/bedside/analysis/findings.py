"""What a cohort's estimates show, as rows of the `findings` table. Reports put these into words."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bedside.analysis.cohort import Cohort
from bedside.analysis.estimate import FEW, Estimate, Group, Key
from bedside.measures.choosing import Cutoffs
from bedside.result import Part
from bedside.stats.arrays import Floats, Ints
from bedside.stats.intervals import beyond_p
from bedside.study import Study

ENOUGH_EVENTS = 100
"""With fewer events or non-events, an open verdict is put down to the study's size."""
LOOKS = 5
"""A worthless model can seem to gain only at thresholds near the observed risk, and neighbouring thresholds
share most of their patients. So a range, however fine, counts as at most this many chances."""
Words = NDArray[np.str_]


def findings_of(cohort: Cohort, group: Group, curves: dict[str, list[Part]]) -> Iterator[Part]:
    study = cohort.plan.study
    sample = cohort.models[cohort.names[0]].sample
    if sample.settled and (followed := sample.followed.sum()) < max(2 * FEW, sample.n / 10):
        yield {"topic": "follow_up", "finding": "few_followed", "measure": "followed", "estimate": followed}
    for name in cohort.names:
        found = (
            *_slips(group, name),
            *_verdict(group, name, study),
            *_comparison(group, name, cohort.plan.comparator, study),
            *_constraints(cohort, name),
            *_calibration(group, name),
            *_reliability(curves[name], study),
            *_missed(group, name, study),
        )
        yield from ({"model": name, **finding} for finding in found)


def _slips(group: Group, name: str) -> Iterator[Part]:
    auc = group.at_point(Key("auc", name), name)
    # Without an interval, as at an AUC of exactly 0, the estimate must be far below a half.
    if auc and (
        auc["estimate"] < 0.35 and not group.too_few if np.isnan(auc["upper"]) else auc["upper"] < 0.5
    ):
        yield {"topic": "slip", "finding": "reversed", "measure": "auc", **auc}
    if oe := group.at_point(Key("oe_ratio", name), name):
        expected = group.estimates.get(Key("mean_risk", name))
        none_seen = expected is not None and expected.value[0] * group.non_events >= FEW
        if oe["estimate"] >= 10 or 0 < oe["estimate"] <= 0.1 or (oe["estimate"] == 0 and none_seen):
            yield {"topic": "slip", "finding": "scale", "measure": "oe_ratio", **oe}


def _signs(group: Group, gain: Estimate, study: Study) -> Words:
    """How a difference in net benefit stands at each threshold."""
    value, lower, upper = gain.value, gain.lower, gain.upper
    if not study.bootstrap:
        return np.select([value > 0, value < 0, value == 0], ["higher", "lower", "same"], "undefined")
    lower, upper = np.where(gain.constant, value, [lower, upper])
    sure = not group.too_few
    standing = [
        np.isnan(value),
        gain.constant & (np.abs(value) < 1e-12),
        sure & (lower > 0),
        sure & (upper < 0),
    ]
    return np.select(standing, ["undefined", "same", "better", "worse"], "unsure")


def _runs(words: Words) -> Iterator[tuple[str, list[int]]]:
    for word, run in groupby(range(len(words)), words.__getitem__):
        yield str(word), list(run)


def _stretches(
    group: Group, name: str, gain: Estimate, words: Words, places: Ints
) -> Iterator[dict[str, Any]]:
    """Runs of thresholds with one standing, each shown at its operating point or its middle."""
    for word, run in _runs(words[places]):
        thresholds = group.thresholds[places[run]]
        point = group.points.get(name, np.nan)
        shown = point if point in thresholds else thresholds[(len(run) - 1) // 2]
        span = {"finding": word, "low": thresholds[0], "high": thresholds[-1], "threshold": shown}
        yield span | gain.at(group.place(shown))


def _stated(group: Group, study: Study) -> Ints:
    return np.searchsorted(group.thresholds, study.curve_thresholds)


def _verdict(group: Group, name: str, study: Study) -> Iterator[Part]:
    gain, benefit = (
        group.estimates.get(Key(measure, name)) for measure in ("net_benefit_gain", "net_benefit")
    )
    if gain is None or benefit is None:
        return
    words, places = _signs(group, gain, study), _stated(group, study)
    span = {"low": study.curve_thresholds[0], "high": study.curve_thresholds[-1]}
    yield {"topic": "verdict", "finding": _overall(group, gain, words, places, study), **span}
    treat_all = group.estimates[Key("net_benefit", "treat_all")].value
    for stretch in _stretches(group, name, gain, words, places):
        default = "treat_all" if treat_all[group.place(stretch["threshold"])] > 0 else "treat_none"
        yield {"topic": "net_benefit", "comparator": default, "measure": "net_benefit_gain", **stretch}


def _beyond_chance(gain: Estimate, better: Ints, tried: int, confidence: float) -> bool:
    """Does the clearest gain hold once the search over thresholds is allowed for?"""
    p_values = (beyond_p(gain.value[place], gain.lower[place], 0, confidence) for place in better)
    return any(gain.constant[better]) or any(p * min(tried, LOOKS) < 1 - confidence for p in p_values)


def _overall(group: Group, gain: Estimate, words: Words, places: Ints, study: Study) -> str:
    places = places[group.thresholds[places] < 1]  # at 1, no model has a net benefit
    words = words[places]
    if not study.thresholds:
        return "no_range"
    if (words == "undefined").all():
        return "undefined"
    if not study.bootstrap:
        return "untested"
    better, worse = np.mean(words == "better"), np.mean(words == "worse")
    if better == 1:
        return "useful"
    if _beyond_chance(gain, places[words == "better"], len(places), study.confidence):
        return "mixed" if worse else "partly_useful"
    if worse >= 0.2:  # less than that can be chance, in a model that is as good as the default
        return "harmful"
    if better:
        return "borderline"
    small = min(group.events, group.non_events) < ENOUGH_EVENTS
    return "too_few" if group.too_few or (small and "unsure" in words) else "no_better"


def _comparison(group: Group, name: str, comparator: str, study: Study) -> Iterator[Part]:
    difference = group.estimates.get(Key("net_benefit", name, comparator))
    if difference is None:
        return
    places, point = _stated(group, study), group.points.get(name)
    if point is not None and group.points.get(comparator, point) != point:
        # That row holds each model at its own point, so at two exchange rates.
        places = places[group.thresholds[places] != point]
    for stretch in _stretches(group, name, difference, _signs(group, difference, study), places):
        yield {"topic": "comparison", "comparator": comparator, "measure": "net_benefit", **stretch}


def _constraints(cohort: Cohort, name: str) -> Iterator[Part]:
    model = cohort.models[name]
    unreachable = model.rule == "confident" and name not in cohort.points
    inherited = name in cohort.cutoffs and name not in cohort.apparent
    if model.question.constraints and model.kind != "test" and not inherited:
        unreachable |= bool(np.isnan(model[Cutoffs].of("constrained")))
    if unreachable:
        # A comparator that cannot meet them is no reason to fail the study.
        yield {
            "topic": "threshold",
            "finding": "unreachable" if name in cohort.plan.judged else "comparator_short",
        }
    elif name in cohort.cutoffs:
        standing = "chosen_in_development" if inherited else "chosen_here"
        point = cohort.points.get(name)
        yield {
            "topic": "threshold",
            "finding": "not_chosen" if point is None else standing,
            "threshold": point,
        }


def _calibration(group: Group, name: str) -> Iterator[Part]:
    for measure, above, below in (
        ("oe_ratio", "too_low", "too_high"),
        ("calibration_slope", "too_timid", "too_extreme"),
    ):
        found = group.at_point(Key(measure, name), name)
        if found and not np.isnan(found["estimate"]):
            finding = above if found["lower"] > 1 else below if found["upper"] < 1 else "unsure"
            yield {"topic": "calibration", "finding": finding, "measure": measure, **found}


def _reliability(curves: list[Part], study: Study) -> Iterator[Part]:
    """The stretches of predicted risk over which the curve's band lies within, or outside, the margin."""
    for curve in (curve for curve in curves if curve["curve"] == "calibration"):
        risks: Floats = curve["x"]
        margin = study.calibration_margin or np.maximum(0.05, np.minimum(risks, 1 - risks) / 4)
        lower, upper = curve["lower"] - risks, curve["upper"] - risks
        standing = [(lower >= -margin) & (upper <= margin), lower > margin, upper < -margin]
        for word, run in _runs(np.select(standing, ["reliable", "too_low", "too_high"], "unsure")):
            yield {"topic": "reliability", "finding": word, "low": risks[run[0]], "high": risks[run[-1]]}


def _missed(group: Group, name: str, study: Study) -> Iterator[Part]:
    """Do most events fall among those called low risk: at the operating point, or from some threshold up?"""
    found = group.estimates.get(Key("sensitivity", name))
    thresholds = [group.points[name]] if name in group.points else study.thresholds or ()
    for threshold in thresholds if found and not group.too_few else ():
        if found and (share := 1 - found.value[group.place(threshold)]) > 0.5:
            yield {
                "topic": "events",
                "finding": "mostly_unflagged",
                "threshold": threshold,
                "estimate": share,
            }
            return
