"""Risk-adjusted likelihood-ratio CUSUMs, with dynamic limits that are simulated for all charts together.

Beside the real deployment run thousands of simulated ones, with the same patients and outcomes drawn from
the null. Each period's limits are set so that a fixed number of them alarm, on any chart. Those are then
replaced by copies of others, so the chance of a first false alarm is the same in every period, for ever.
Nothing in a period depends on a later one.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from bedside.stats.arrays import Bools, Floats, Ints, expit, ratio
from bedside.stats.compiled import kernel
from bedside.stats.cusum_baseline import Null, Singles, Stream
from bedside.stats.cusum_simulation import MAX_DEPLOYMENTS, simulated_sums

SPENT = 0.9
"""The share of the false-alarm chance that is aimed at. The rest covers the simulation's own error."""
_TAIL = 0.05
_LEAST_HEIGHT = 1.0
_TIE = 1e-4
"""Equal statistics, summed in another order or precision, must not cross one another."""


class Change(NamedTuple):
    """What a chart looks for: log odds that move by `shift`, and whose slope grows by the share `stretch`.

    That slope is on the model's own logits. The null's log odds also hold the baseline's chance differences
    between groups, which do not recur, so on those the slope would seem to fall where nothing has changed.
    """

    shift: float
    stretch: float = 0.0
    refined: bool = False
    """The shift is at most one standard error of the group's period, so that more patients show less."""


class Budget(NamedTuple):
    """In each period, `alarms` of the simulated `deployments` may alarm."""

    alarms: int
    deployments: int

    @classmethod
    def of(cls, false_alarm: float, duration: int) -> Self:
        """No `alarms` where the chance is too small to simulate."""
        chance = -math.expm1(math.log1p(-SPENT * false_alarm) / duration)
        alarms = min(max(5, math.ceil(4_000 * chance)), int(MAX_DEPLOYMENTS * chance))
        return cls(alarms, min(math.ceil(alarms / chance), MAX_DEPLOYMENTS))


class Charts(NamedTuple):
    """By period and group, and the last two by change as well; those are NaN without patients."""

    patients: Floats
    observed: Floats
    expected: Floats
    statistic: Floats
    limit: Floats


def watch(
    stream: Stream,
    periods: int,
    null: Null,
    changes: Sequence[Change],
    alarms: int,
    rng: np.random.Generator,
) -> Charts:
    """A chart for each group and change. It alarms where its statistic is above its limit."""
    errors, (_, groups, deployments) = null.errors.copy(), null.errors.shape
    charts = Charts(*np.zeros((3, periods, groups)), *np.full((2, periods, groups, len(changes)), np.nan))
    real = np.zeros((groups, len(changes), 1))
    simulated = np.zeros((groups, len(changes), deployments), np.float32)
    edges = np.searchsorted(stream.period, np.arange(periods + 1))
    for period in np.flatnonzero(np.diff(edges)):
        rows = stream.take(slice(edges[period], edges[period + 1]))
        log_odds = null.log_odds(rows)
        risk = expit(log_odds)
        patients, events, total, expected = (
            rows.by_group(values, groups) for values in (1.0, rows.y, rows.y * rows.x, risk)
        )
        seen = np.flatnonzero(patients)
        terms = _likelihood_terms(rows, risk, null.slope, changes, groups)
        _advance(real, seen, terms, np.stack([events, total])[..., None])
        _advance(simulated, seen, terms, simulated_sums(rows, log_odds, errors, rng))
        limits, alarmed = _limits(simulated[seen], alarms)
        others = np.flatnonzero(~alarmed)
        copies = others[rng.integers(0, len(others), deployments - len(others))]
        for state in (simulated, errors):
            state[..., np.flatnonzero(alarmed)] = state[..., copies]
        charts.patients[period], charts.observed[period], charts.expected[period] = patients, events, expected
        charts.statistic[period, seen], charts.limit[period, seen] = real[seen, :, 0], limits
    return charts


def _likelihood_terms(
    rows: Stream, risk: Floats, slope: float, changes: Sequence[Change], groups: int
) -> Floats:
    """By group and change, the log likelihood ratio's constant, and its factors on the events' number and
    on the sum of their `x`."""
    variance = risk * (1 - risk)
    information = rows.by_group(variance, groups)
    # About this centre, a change in the slope leaves the expected events as they are, to first order.
    centre = ratio(rows.by_group(variance * rows.x, groups), information)
    terms = np.empty((3, groups, len(changes)))
    for at, (shift, share, refined) in enumerate(changes):
        stretch = share * slope
        most = ratio(1, np.sqrt(information)) if refined else np.full(groups, np.inf)
        intercept = np.clip(shift, -most, most) - stretch * centre
        move = intercept[rows.groups] + stretch * rows.x if stretch or refined else shift
        terms[0, :, at] = -rows.by_group(np.log1p(risk * np.expm1(move)), groups)
        terms[1, :, at], terms[2, :, at] = intercept, stretch
    return terms


@kernel
def _advance(statistics: Floats | Singles, seen: Ints, terms: Floats, sums: Floats) -> None:
    """One step of Page's recursion, for the groups that are `seen`."""
    for group in seen:
        events, total = sums[0, group], sums[1, group]
        for change in range(terms.shape[-1]):
            constant, per_event, per_total = terms[:, group, change]
            statistic = statistics[group, change]
            for at in range(len(statistic)):
                statistic[at] = max(
                    statistic[at] + constant + per_event * events[at] + per_total * total[at], 0
                )


def _limits(statistics: Singles, alarms: int) -> tuple[Floats, Bools]:
    """Each chart's limit, and which deployments alarm.

    Each chart is measured against its own upper tail, so that a small or uncertain group cannot raise the
    others' limits.
    """
    tail = np.sort(statistics, axis=-1)[..., -math.ceil(_TAIL * statistics.shape[-1]) :]
    # The real deployment is no part of the tail that it is measured against, so a high simulated one
    # must not be either.
    origin, scale = _yardstick(tail[..., :-1])
    heights = ((statistics - origin[..., None]) / scale[..., None]).max(axis=(0, 1))
    height = max(float(np.partition(heights, -alarms)[-alarms]), _LEAST_HEIGHT)
    alarmed = heights > height + _TIE
    # The deployment that sets the limit counts as one that crossed it; those tied with it do not.
    alarmed[np.flatnonzero(heights == height)[:1]] = True
    origin, scale = _yardstick(tail[..., 1:])
    return origin + scale.astype(np.float64) * (height + _TIE), alarmed


def _yardstick(tail: Singles) -> tuple[Singles, Singles]:
    """Each chart's origin and scale, from the top of its simulated statistics.

    A likelihood ratio's tail falls off at a scale of 1, and more slowly under an uncertain null. The
    subgroups start higher, so that together they get no more of the chance than everyone does.
    """
    origin = tail[..., 0].copy()
    scale = np.maximum(tail.mean(axis=-1) - origin, 1)
    origin[1:] += scale[1:] * math.log(max(len(tail) - 1, 1))
    return origin, scale
