"""The rows at an operating point that the data chose, or that two models do not share."""

import numpy as np

from bedside.analysis.estimate import Estimate, Group, Key
from bedside.measures import declared
from bedside.measures.choosing import RULES, out_of_and_in_bag
from bedside.measures.counts import FORMULAS
from bedside.measures.model import View
from bedside.measures.pair import Pair
from bedside.stats.intervals import Interval, resampled_mean, shifted

OUT_OF_BAG = "out_of_bag_"


def mark_chosen(group: Group, chosen: list[str], pairs: list[Pair]) -> None:
    """Mark as apparent what rests on the points that these patients `chosen`, and say where points differ."""
    own = {pair.model.name: pair.own_points for pair in pairs if pair.own_points}
    for key, estimate in group.estimates.items() if chosen or own else ():
        if "threshold" not in estimate.places or key.model not in group.points:
            continue
        at_point = group.thresholds == group.points[key.model]
        if key.model in chosen or key.comparator in chosen:
            estimate.basis = np.where(at_point, "apparent", np.asarray(estimate.basis, object))
        if key.comparator and key.model in own:
            point = group.points[key.comparator]
            estimate.remark(at_point, f"Each at its own operating point: the comparator's is {point:g}.")


def add_out_of_bag(group: Group, view: View, suffix: str) -> None:
    """Judge the rule that chose a model's point on the patients whom each resample leaves out.

    That is a mean over the cut-offs that resamples choose, but the interval must hold what this sample's
    cut-off truly does. So it is the apparent one, moved by the optimism, and reaches to that mean if need
    be. To first order, a resample flatters its choice by as much as the left-out patients slight it, so the
    optimism is taken as half the gap between the two.
    """
    name = str(view.model.name)
    point = group.points[name]
    left_out, drawn = out_of_and_in_bag(view, point)
    for measure, formula in FORMULAS.items():
        apparent = group.at_point(Key(measure, name), name)
        if apparent is None:
            continue
        estimate = Estimate(resampled_mean(formula(left_out)), "out_of_bag")
        optimism = resampled_mean(formula(drawn) - formula(left_out)) / 2
        lower, upper = shifted(apparent["estimate"], apparent["lower"], apparent["upper"], -optimism)
        lower, upper = np.minimum(lower, estimate.value), np.maximum(upper, estimate.value)
        lacking = "the apparent figure has none, or resamples too often lack it"
        if not RULES[str(view.model.rule)].settles:
            lower, lacking = lower * np.nan, "this rule's cut-off leaps from resample to resample"
        estimate.limit(Interval(lower, upper, f"shifted{suffix}"), declared(measure).bounds, lacking)
        estimate.remark(
            np.isnan(estimate.value), "Undefined because it is undefined in over 5% of the resamples."
        )
        estimate.places = {"threshold": np.array([point])}
        group.estimates[Key(OUT_OF_BAG + measure, name)] = estimate
