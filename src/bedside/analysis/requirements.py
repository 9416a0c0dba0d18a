"""The `requirements` table: each claim, judged by its interval, overall and in each subgroup."""

from dataclasses import replace
from typing import Any

import numpy as np

from bedside.analysis.estimate import Group, Key
from bedside.analysis.operating import OUT_OF_BAG
from bedside.analysis.plan import Plan, for_model
from bedside.errors import InputError
from bedside.measures import declared
from bedside.measures.declaration import CHOSEN
from bedside.result import Part
from bedside.stats.intervals import beyond_p, holm
from bedside.study import Requirement


def requirements_of(plan: Plan, groups: list[Group]) -> list[Part]:
    """A subgroup is decisive only where it is not met after Holm's adjustment over all subgroups."""
    rows: list[dict[str, Any]] = []
    for claim in plan.study.requirements:
        for group in groups:
            models = [name for name in plan.judged if name in plan.horizons[group.where["horizon"]]]
            of_sample = declared(claim.measure).kinds == ("sample",)
            rows += [_judged(plan, claim, group, name) for name in (models[:1] if of_sample else models)]
        if not any(key.measure == claim.measure for group in groups for key in group.estimates):
            raise InputError(
                f"`require` has {claim.text!r}, but this study has no `{claim.measure}`: it does not "
                "apply to its outcome or its models, or it needs costs, constraints or resamples. "
                "Add those, or remove the requirement."
            )
    within = [row for row in rows if row.get("by")]
    p_values = np.array([_shortfall_p(row, plan.study.confidence) for row in within])
    for row, adjusted in zip(within, holm(p_values), strict=True):
        row["p_adjusted"] = adjusted
        row["decisive"] = row["status"] == "not_met" and adjusted < 1 - plan.study.confidence
    return [*rows]


def _figures(plan: Plan, group: Group, key: Key, name: str) -> dict[str, Any] | None:
    # A threshold that these patients chose flatters itself, so its out-of-bag figure is the one judged.
    for measure in (OUT_OF_BAG + key.measure, key.measure):
        if found := group.at_point(key._replace(measure=measure), name):
            return found
    if plan.kinds[name] == "test" and declared(key.measure).family == "classification":
        # A test flags the same patients at any threshold.
        return replace(group, points={name: group.thresholds[0]}).at_point(key, name)
    return None


def _judged(plan: Plan, claim: Requirement, group: Group, name: str) -> dict[str, Any]:
    measure = declared(claim.measure)
    model = None if measure.kinds == ("sample",) else name
    key = Key(claim.measure, model, plan.comparator if measure.compared == "only" else None)
    row = group.where | key._asdict() | {"requirement": claim.text, "claim": claim, "decisive": True}
    found = _figures(plan, group, key, name)
    if found is None:
        reason = (
            "It has no operating point." if key in group.estimates else "It does not apply to this model."
        )
        return row | {"status": "inconclusive", "note": reason}
    if group.too_few and found["interval"] not in ("wilson", ""):
        # Of the intervals, only Wilson's can be trusted on a handful of events.
        return row | found | {"status": "inconclusive", "note": "Too few events to tell.", "claim": None}
    lower, upper = found["lower"], found["upper"]
    if measure.resampling in (None, "summary") and measure.family != CHOSEN:  # a count or the like
        lower = upper = found["estimate"]
    met = lower >= claim.bound if claim.at_least else upper <= claim.bound
    not_met = upper < claim.bound if claim.at_least else lower > claim.bound
    if np.isnan(lower) and not found.get("note"):
        found["note"] = "Its interval needs resamples, and `bootstrap` is 0."
    if met and measure.per == "threshold" and (reason := _flattered(plan, group, name, found)):
        met, found["note"] = False, f"The threshold was chosen on these patients; {reason}."
    return row | found | {"status": "met" if met else "not_met" if not_met else "inconclusive"}


def _flattered(plan: Plan, group: Group, name: str, found: dict[str, Any]) -> str:
    """Why a figure at a chosen threshold cannot show that a requirement is met, if it cannot."""
    if found["basis"] != "apparent" or not isinstance(for_model(plan.study.operating_point, name), str):
        return ""
    if not plan.study.bootstrap:
        return "judging it needs resamples"
    point = group.estimates.get(Key("operating_point", name))  # a subgroup has none
    here = point is not None and point.basis == "apparent"
    return "this measure has no out-of-bag figure, so judge it in other patients" if here else ""


def _shortfall_p(row: dict[str, Any], confidence: float) -> float:
    claim: Requirement | None = row["claim"]
    if claim is None:
        return np.nan
    limit = row.get("upper" if claim.at_least else "lower", np.nan)
    return beyond_p(row.get("estimate", np.nan), limit, claim.bound, confidence)
