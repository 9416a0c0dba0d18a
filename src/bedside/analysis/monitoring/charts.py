"""A model's charts and their alarms: its calibration, and each required floor."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bedside.analysis.estimate import FEW
from bedside.analysis.monitoring.watched import Watched
from bedside.errors import InputError
from bedside.result import Part
from bedside.stats.arrays import Floats, expit, logit
from bedside.stats.cusum import Budget, Change, Charts, watch
from bedside.stats.cusum_baseline import Null, Stream, fitted_null
from bedside.stats.fits import logistic
from bedside.stats.intervals import normal_quantile, wald, wald_on_log, wilson

ODDS, SLOPE = 1.5, 0.7
CALIBRATION = {
    "too_low": Change(math.log(ODDS)),
    "too_high": Change(-math.log(ODDS)),
    "too_extreme": Change(0.0, SLOPE - 1),
}
UNDER_FLOOR = Change(-math.log(ODDS), refined=True)
"""A small error in the risks is let pass, but any shortfall breaks a floor."""
MAX_SIMULATED = 20_000_000
"""Groups times simulated deployments, which must fit in memory several times over."""


@dataclass(frozen=True)
class Family:
    """Charts that share a null, and so one simulation."""

    stream: Stream
    null: Null
    names: list[str]
    charts: Charts
    floor: float | None = None


def families(model: Watched) -> list[Family]:
    """Calibration first. Models, and then calibration and the floors, take equal shares of the chance."""
    study, stream = model.study, model.stream.take(~model.in_baseline)
    if not len(stream.y):
        return []
    chance = study.false_alarm / len(model.log.patients.models) / (2 if study.require else 1)
    found = [_family(model, stream, CALIBRATION, chance)]
    for claim in study.requirements:
        assert model.point is not None
        flagged = model.risk[~model.in_baseline] >= model.point
        among, success = (stream.y, flagged) if claim.measure == "sensitivity" else (flagged, stream.y)
        # A floor is met by any chance of success from it upward. That at the floor alarms most often.
        trials = stream._replace(x=np.full(len(among), logit(claim.bound)), y=success).take(among)
        changes = {claim.measure: UNDER_FLOOR}
        found.append(_family(model, trials, changes, chance / len(study.requirements), claim.bound))
    return found


def _family(
    model: Watched, stream: Stream, changes: dict[str, Change], chance: float, floor: float | None = None
) -> Family:
    study, groups = model.study, len(model.groups)
    budget = Budget.of(chance, study.periods)
    if not budget.alarms or groups * budget.deployments > MAX_SIMULATED:
        raise InputError(
            f"`false_alarm` of {study.false_alarm:g}, spread over {study.periods:,} periods and all models, "
            "floors and groups, is too fine to simulate. Raise it, shorten `duration`, or watch fewer groups."
        )
    rng = np.random.default_rng(study.seed)
    null = Null.exact(groups, budget.deployments)
    if study.baseline_until and floor is None:
        null = fitted_null(_baseline(model), model.grouping, budget.deployments, rng)
    charts = watch(stream, model.log.calendar.settled, null, list(changes.values()), budget.alarms, rng)
    return Family(stream, null, list(changes), charts, floor)


def _baseline(model: Watched) -> Stream:
    baseline = model.stream.take(model.in_baseline)
    events = np.count_nonzero(baseline.y)
    if min(events, len(baseline.y) - events) < FEW:
        raise InputError(
            f"The baseline of {model.name!r} has {events:,} events in {len(baseline.y):,} judged patients, "
            f"but needs {FEW} with the event and {FEW} without. Give a later `baseline_until`."
        )
    return baseline


def chart_rows(model: Watched, family: Family, patients: Floats) -> Part:
    """`patients` are those of each period and group, of whom a floor's chart is on only some."""
    charts = family.charts
    period, group, change = np.nonzero(~np.isnan(charts.statistic))
    by, level = np.array(model.groups, object)[group].T
    statistic, limit = charts.statistic[period, group, change], charts.limit[period, group, change]
    return {
        "by": by,
        "level": level,
        "chart": np.array(family.names, object)[change],
        "floor": family.floor,
        "period": np.array(model.log.calendar.names, object)[period],
        "patients": patients[period, group],
        "among": charts.patients[period, group],
        "observed": charts.observed[period, group],
        "expected": charts.expected[period, group],
        "statistic": statistic,
        "limit": limit,
        "above": statistic > limit,
    }


def alarm_rows(model: Watched, family: Family, patients: Floats) -> Iterator[Part]:
    """A chart alarms once in each rise from 0. The figures cover that rise, up to the alarm."""
    charts, names = family.charts, model.log.calendar.names
    above = charts.statistic > charts.limit
    for group, change in np.argwhere(above.any(axis=0)):
        statistic, starts = charts.statistic[:, group, change], set()
        for period in np.flatnonzero(above[:, group, change]):
            rest = np.flatnonzero(statistic[:period] == 0).max(initial=-1)
            since = rest + 1 + np.argmax(statistic[rest + 1 :] > 0)
            if since in starts:
                continue
            starts.add(since)
            span = slice(since, period + 1)
            rows = family.stream.take(slice(*np.searchsorted(family.stream.period, [since, period + 1])))
            rows = rows.take(rows.groups[model.grouping[group]] == group)
            yield {
                **model.where(group),
                "chart": family.names[change],
                "floor": family.floor,
                "period": names[period],
                "since": names[since],
                "patients": patients[span, group].sum(),
                "among": len(rows.y),
                "observed": charts.observed[span, group].sum(),
                "expected": charts.expected[span, group].sum(),
                "statistic": statistic[period],
                "limit": charts.limit[period, group, change],
                **_size(family, family.names[change], rows, normal_quantile(model.study.confidence)),
            }


def _size(family: Family, chart: str, rows: Stream, z: float) -> dict[str, Any]:
    """How far the outcomes lie from the null, with the baseline's uncertainty in the interval."""
    if family.floor is not None:
        measure, estimate = chart, rows.y.mean()
        interval = wilson(estimate, len(rows.y), z)
    else:
        log_odds, sloped = family.null.log_odds(rows), bool(CALIBRATION[chart].stretch)
        terms = np.stack([np.ones(len(log_odds)), family.null.slope * (rows.x - rows.x.mean())][: 1 + sloped])
        fit = logistic(terms, rows.y, np.ones(len(log_odds)), np.zeros(len(terms)), log_odds)
        risk = expit(log_odds + fit.coefficients @ terms)
        weights = fit.inverse_information[-1] @ terms * risk * (1 - risk)
        error = math.sqrt(fit.inverse_information[-1, -1] + family.null.variance(rows, weights))
        if sloped:
            measure, estimate = "relative_slope", 1 + fit.coefficients[1]
            interval = wald(estimate, error, z, "wald")
        else:
            measure, estimate = "odds_ratio", np.exp(fit.coefficients[0])
            interval = wald_on_log(estimate, error, z)
    return {"measure": measure, "estimate": estimate, "lower": interval.lower, "upper": interval.upper}
