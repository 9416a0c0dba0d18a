"""Confidence intervals and p-values. `z` is the normal quantile of the confidence level."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bedside.stats.arrays import Floats, Ints, cloglog, expit, from_cloglog, logit, ratio
from bedside.stats.compiled import kernel

MOST_UNDEFINED = 0.05
"""The share of resamples in which a measure may be undefined, and still get an interval."""


class Interval(NamedTuple):
    lower: ArrayLike
    upper: ArrayLike
    method: str | NDArray[np.object_]
    p_value: ArrayLike = np.nan


def normal_quantile(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)


def two_sided_p(z: ArrayLike) -> Floats:
    return np.asarray(np.vectorize(math.erfc, otypes=[float])(np.abs(z) / math.sqrt(2)))


def beyond_p(estimate: float, limit: float, bound: float, confidence: float) -> float:
    """The two-sided p-value of a `bound` that lies on the same side of the estimate as its `limit`, with the
    standard error read off that limit; 1 for a bound on the other side."""
    z = normal_quantile(confidence) * ratio(bound - estimate, limit - estimate)
    return float(two_sided_p(np.maximum(z, 0)))


def chi_squared_p(statistic: float, degrees: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(degrees, statistic))


def wald(estimate: ArrayLike, error: ArrayLike, z: float, method: str, *, test: bool = False) -> Interval:
    reach = np.multiply(z, error)
    p_value = two_sided_p(ratio(estimate, error)) if test else np.nan
    return Interval(np.subtract(estimate, reach), np.add(estimate, reach), method, p_value)


def wald_on_log(estimate: ArrayLike, error: ArrayLike, z: float, *, test: bool = False) -> Interval:
    """`error` is that of the log."""
    found = wald(np.log(estimate), np.where(np.greater(estimate, 0), error, np.nan), z, "wald_log", test=test)
    return found._replace(lower=np.exp(found.lower), upper=np.exp(found.upper))


def wald_on_cloglog(risk: Floats, error: Floats, z: float) -> Interval:
    found = wald(cloglog(risk), ratio(error, -(1 - risk) * np.log1p(-risk)), z, "wald_cloglog")
    return found._replace(lower=from_cloglog(found.lower), upper=from_cloglog(found.upper))


def wilson(share: ArrayLike, n: ArrayLike, z: float) -> Interval:
    share, pull = np.asarray(share), ratio(z * z, n)
    reach = np.sqrt(pull * np.maximum(share * (1 - share), 0) + pull * pull / 4)
    lower, upper = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return Interval(np.where(share == 0, 0, lower), np.where(share == 1, 1, upper), "wilson")


def percentiles(draws: Floats, levels: Sequence[float]) -> tuple[Floats, Ints]:
    """Each row's quantiles, first by level; and how many of its draws were undefined and left out."""
    found, undefined = np.empty((len(levels), len(draws))), np.empty(len(draws), np.intp)
    _quantiles(np.ascontiguousarray(np.sort(draws)), np.array(levels), found, undefined)
    return found, undefined


@kernel
def _quantiles(ascending: Floats, levels: Floats, found: Floats, undefined: Ints) -> None:
    rows, size = ascending.shape
    for row in range(rows):
        last = size - 1
        while last >= 0 and np.isnan(ascending[row, last]):  # NaN is sorted last
            last -= 1
        undefined[row] = size - 1 - last
        for place in range(len(levels)):
            # The k-th of m draws has k / (m + 1) of their distribution below it, on average.
            position = max(min((last + 2) * levels[place] - 1, last), 0)
            below = int(position)
            low, high = ascending[row, below], ascending[row, min(below + 1, last)]
            enough = undefined[row] <= MOST_UNDEFINED * size
            found[place, row] = low + (position - below) * (high - low) if enough else np.nan


def resampled_mean(draws: Floats) -> Floats:
    """The mean over the last axis of the draws that are defined; NaN where too many are not."""
    undefined = np.isnan(draws).sum(axis=-1)
    mean = ratio(np.nansum(draws, axis=-1), draws.shape[-1] - undefined)
    return np.where(undefined > MOST_UNDEFINED * draws.shape[-1], np.nan, mean)


def wald_of_resamples(estimate: Floats, doubted: Floats, draws: Floats, z: float, *, share: bool) -> Interval:
    """Around the estimate, with the resamples' standard deviation, to which the distance to a `doubted` value
    is added as another error. A `share` is taken to the logit, and is only doubted downward."""
    reach = z * np.sqrt(resampled_mean((draws - resampled_mean(draws)[..., None]) ** 2))
    if not share:
        reach = np.hypot(reach, estimate - doubted)
        return Interval(estimate - reach, estimate + reach, "wald_bootstrap")
    centre, reach = logit(estimate), ratio(reach, estimate * (1 - estimate))
    limits = expit([centre - np.hypot(reach, centre - logit(doubted)), centre + reach])
    lower, upper = np.where(estimate > 1 - 1e-12, [doubted, np.maximum(estimate, 1)], limits)
    return Interval(lower, upper, "wald_bootstrap")


def stretched(estimate: Floats, lower: Floats, upper: Floats, doubted: Floats) -> tuple[Floats, Floats]:
    """The distance to a `doubted` value is added to the reach on its side, as another error. It makes no
    interval of a point."""
    gap = (doubted - estimate) * (upper - lower > 1e-12)
    down, up = (np.hypot(np.maximum(reach, 0), gap) for reach in (estimate - lower, upper - estimate))
    return np.where(gap < -1e-12, estimate - down, lower), np.where(gap > 1e-12, estimate + up, upper)


def shifted(estimate: float, lower: float, upper: float, shift: Floats) -> tuple[Floats, Floats]:
    """Both limits move by `shift`. But beside a nearly empty cell, the one that moves inward is the nearer to
    the estimate: it then moves less, by the square of the ratio of their distances."""
    down, up = estimate - lower, upper - estimate
    lean = np.fmin(np.square([ratio(down, up), ratio(up, down)]), 1)
    return lower + shift * np.where(shift > 0, lean[0], 1), upper + shift * np.where(shift < 0, lean[1], 1)


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment over the p-values that are not NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
