"""Across the levels of one variable: do they differ, and what should a new site expect?"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from bedside.analysis.estimate import Group, Key
from bedside.result import Part
from bedside.stats.arrays import Floats, expit, logit
from bedside.stats.intervals import beyond_p, chi_squared_p, holm, normal_quantile, two_sided_p
from bedside.stats.pooling import departures, random_effects


class Scale(NamedTuple):
    """Where a measure's estimates are about normal, and how far an interval reaches there."""

    onto: Callable[[Floats, Floats, Floats], tuple[Floats, Floats]]
    """From estimates and their limits."""
    back: Callable[[Floats], Floats] = np.asarray


def _auc_on_logit(auc: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    reach = np.select([upper == 1, lower == 0], [auc - lower, upper - auc], (upper - lower) / 2)
    return logit(auc), reach / (auc * (1 - auc))


def _arcsine(share: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    value, low, high = np.arcsin(np.sqrt([share, lower, upper]))
    return value, (high - low) / 2


def _arcsine_middle(_: Floats, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    low, reach = _arcsine(lower, lower, upper)
    return low + reach, reach


POOLED = {
    "auc": Scale(_auc_on_logit, expit),
    "oe_ratio": Scale(lambda value, lower, upper: (np.log(value), np.log(upper / lower) / 2), np.exp),
    "calibration_slope": Scale(lambda value, lower, upper: (value, (upper - lower) / 2)),
}
TESTED = {name: [scale] for name, scale in POOLED.items()} | {
    "sensitivity": [Scale(_arcsine), Scale(_arcsine_middle)]
}
"""A difference must show on each scale. Near 100%, a small group's share seems further out than it is, and
the middle of its interval further in."""


def _on_scale(levels: list[Group], key: Key, scale: Scale, z: float) -> tuple[list[Group], Floats, Floats]:
    """The levels in which the measure has an interval, with its values and variances on its scale."""
    rows = [level.at_point(key, str(key.model)) or {} for level in levels]
    value, lower, upper = (
        np.array([row.get(part, np.nan) for row in rows]) for part in ("estimate", "lower", "upper")
    )
    values, reach = scale.onto(value, lower, upper)
    errors = reach / z
    usable = np.isfinite(values) & np.isfinite(errors) & (errors > 0)
    return (
        [level for level, used in zip(levels, usable, strict=True) if used],
        values[usable],
        errors[usable] ** 2,
    )


def pooled(sites: list[Group], name: str, confidence: float) -> Iterator[Part]:
    """Rows of `estimates`: the random-effects mean, the spread between sites, and the range at a new one."""
    for measure, scale in POOLED.items():
        if Key(measure, name) not in sites[0].estimates:
            continue
        used, values, variances = _on_scale(sites, Key(measure, name), scale, normal_quantile(confidence))
        left_out = [site.where["level"] for site in sites if not any(site is kept for kept in used)]
        note = (
            f"Left out, as undefined or without an interval there: {', '.join(left_out)}." if left_out else ""
        )
        if len(used) < 2:
            note = f"Undefined because it needs two sites. {note}".strip()
            yield from (
                {"measure": f"{row}_{measure}", "note": note} for row in ("pooled", "tau", "new_site")
            )
            continue
        mean, tau, reach, new_reach = random_effects(values, variances, confidence)
        for row, half, method in (("pooled", reach, "hartung_knapp"), ("new_site", new_reach, "prediction")):
            estimate, lower, upper = scale.back(mean + np.array([0, -half, half]))
            limits = {"lower": lower, "upper": upper, "interval": method, "note": note}
            if not half > 0:
                limits = {"note": f"No interval: it needs three sites that are not all alike. {note}".strip()}
            yield {"measure": f"{row}_{measure}", "estimate": estimate, **limits}
        yield {"measure": f"tau_{measure}", "estimate": tau, "note": note}


def heterogeneity(levels: list[Group], name: str, confidence: float) -> tuple[list[Part], list[Part]]:
    """One test for the variable, as a row of `estimates`, and the `findings` that go with it.

    It is Cochran's Q of the AUC, the O:E ratio, the calibration slope and the sensitivity at the operating
    point, with the smallest p-value multiplied by their number. Levels with too few events stay out.
    """
    enough, z = [level for level in levels if not level.too_few], normal_quantile(confidence)
    tests = []
    for measure, scales in TESTED.items():
        scaled = [_on_scale(enough, Key(measure, name), scale, z) for scale in scales]
        if len(used := scaled[0][0]) > 1:
            qs, aparts = zip(*(departures(values, variances) for _, values, variances in scaled), strict=True)
            q, apart = min(qs), np.choose(np.abs(aparts).argmin(axis=0), aparts)
            tests.append((chi_squared_p(q, len(used) - 1), q, measure, used, apart))
    if not tests:
        if not any(Key(measure, name) in levels[0].estimates for measure in TESTED):
            return [], []
        note = "Undefined because fewer than two groups have enough events and an interval."
        return [{"measure": "heterogeneity", "note": note}], []
    smallest, q, measure, *_ = min(tests, key=lambda test: test[0])
    p_value = min(smallest * len(tests), 1.0)
    note = f"Cochran's Q of `{measure}`, the most uneven of {len(tests)} measures; p allows for that."
    differ = p_value < 1 - confidence
    findings: list[Part] = [
        {
            "topic": "heterogeneity",
            "finding": "differs" if differ else "unsure",
            "measure": measure,
            "p_value": p_value,
        }
    ]
    for p_of_measure, _, measure, used, apart in tests:
        for level, z_value, adjusted in zip(used, apart, holm(two_sided_p(apart)), strict=True):
            if max(p_of_measure * len(tests), adjusted) < 1 - confidence:
                finding = {
                    "topic": "subgroup",
                    "finding": "higher" if z_value > 0 else "lower",
                    "measure": measure,
                }
                found = level.at_point(Key(measure, name), name) or {}
                findings.append(level.where | finding | found | {"p_value": adjusted})
    return [{"measure": "heterogeneity", "estimate": q, "p_value": p_value, "note": note}], findings


def within(levels: list[Group], models: list[str], confidence: float) -> Iterator[Part]:
    """Findings: the levels with too few events, and those where a model does harm at its point."""
    for level in levels:
        if level.too_few:
            yield level.where | {
                "topic": "subgroup",
                "finding": "too_few",
                "measure": "events",
                "estimate": level.events,
            }
    enough = [level for level in levels if not level.too_few]
    for name in models:
        key = Key("net_benefit_gain", name)
        gains = [
            (level, gain) for level in enough if name in level.points and (gain := level.at_point(key, name))
        ]
        p_values = [beyond_p(gain["estimate"], gain["upper"], 0, confidence) for _, gain in gains]
        for (level, gain), adjusted in zip(gains, holm(np.array(p_values)), strict=True):
            if adjusted < 1 - confidence:
                finding = {"topic": "subgroup", "finding": "harm", "p_value": adjusted}
                yield level.where | key._asdict() | gain | finding
