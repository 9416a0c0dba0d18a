"""What a monitor's outcomes are expected to be: the risks as they stand, or as a baseline found them."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bedside.stats.arrays import Bools, Floats, Ints, expit, sums_by
from bedside.stats.fits import maximise

Singles = NDArray[np.float32]

OVERALL_PRIOR = (10.0, 1.0)
GROUP_PRIOR = (0.5, 0.25)
"""Standard deviations of the normal priors on an error in the intercept and in the slope. They keep a
group with few baseline patients near the others, and leave its uncertainty wide."""


class Stream(NamedTuple):
    """Patients in order of period, and then of group."""

    period: Ints
    groups: Ints
    """For each grouping, a row of each patient's group. The first is all 0, for everyone; the others
    number their groups onward."""
    x: Floats
    """The logit of the predicted risk."""
    y: Bools

    def take(self, rows: Bools | Ints | slice) -> Self:
        return type(self)(self.period[rows], self.groups[:, rows], self.x[rows], self.y[rows])

    def by_group(self, values: Floats | Bools | float, size: int) -> Floats:
        """Each group's sum."""
        return sums_by(self.groups.ravel(), np.broadcast_to(values, self.groups.shape).ravel(), size)


@dataclass(frozen=True)
class Null:
    """A patient's log odds are `x`, plus an intercept and a slope for each of their groups."""

    coefficients: Floats
    """Intercepts and slopes, by group."""
    errors: Singles
    """Draws of how far the truth lies from those, on the last axis: one for each simulated deployment."""
    slope: float = 1.0
    """Of the log odds on `x`, on average over the groups."""

    @classmethod
    def exact(cls, groups: int, draws: int) -> Self:
        return cls(np.zeros((2, groups)), np.zeros((2, groups, draws), np.float32))

    def log_odds(self, stream: Stream) -> Floats:
        return _log_odds(self.coefficients, stream)

    def variance(self, stream: Stream, weights: Floats) -> float:
        """Of a weighted sum of these patients' log odds."""
        sums = np.stack([stream.by_group(w, self.errors.shape[1]) for w in (weights, weights * stream.x)])
        return float(np.einsum("i,ij->j", sums[sums != 0], self.errors[sums != 0]).var())


def _log_odds(coefficients: Floats, stream: Stream) -> Floats:
    intercept, slope = (of_group[stream.groups].sum(axis=0) for of_group in coefficients)
    return np.asarray(stream.x + intercept + slope * stream.x)


def _variances(rows: Stream, covariance: Floats) -> Floats:
    """Of each patient's log odds, given the covariance of the intercepts and slopes."""
    blocks, variances = covariance.reshape(2, -1, 2, len(covariance) // 2), np.zeros(len(rows.x))
    for one, other in product(rows.groups, repeat=2):
        level, mixed, slope = (blocks[i, one, j, other] for i, j in ((0, 0), (0, 1), (1, 1)))
        variances += level + rows.x * (2 * mixed + rows.x * slope)
    return variances


def fitted_null(baseline: Stream, grouping: Ints, draws: int, rng: np.random.Generator) -> Null:
    """One logistic recalibration over all groupings, with draws from its normal approximation.

    `grouping` is that of each group. A group that the baseline lacks is held to its grouping's average,
    and takes no part in the fit or the draws, so that its later arrival changes nothing before it.
    """
    patients = baseline.by_group(1.0, len(grouping))
    known = patients > 0
    size, centre = int(known.sum()), baseline.x.mean()
    rows = baseline._replace(groups=(np.cumsum(known) - 1)[baseline.groups], x=baseline.x - centre)
    precision = np.column_stack([OVERALL_PRIOR, *[GROUP_PRIOR] * (size - 1)]).ravel() ** -2.0

    def shared(values: Floats) -> Floats:
        """Sums over the patients whom each two groups have in common."""
        sums = (
            sums_by(one * size + other, values, size * size) for one, other in product(rows.groups, repeat=2)
        )
        return sum(sums, np.zeros(size * size)).reshape(size, size)

    def risks(at: Floats) -> Floats:
        return expit(_log_odds(at.reshape(2, size), rows) + centre)

    def by_term(values: Floats) -> Floats:
        return np.concatenate([rows.by_group(values, size), rows.by_group(values * rows.x, size)])

    def derivatives(at: Floats) -> tuple[Floats, Floats]:
        risk = risks(at)
        level, mixed, slope = (shared(risk * (1 - risk) * rows.x**power) for power in range(3))
        information = np.block([[level, mixed], [mixed, slope]]) + np.diag(precision)
        return by_term(rows.y - risk) - precision * at, information

    mode, covariance = maximise(derivatives, np.zeros(2 * size), np.eye(2 * size), np.ones(2 * size))
    # With few events the posterior is skewed, and draws about its mode would hold too many. This is
    # Laplace's second-order step to its mean.
    risk = risks(mode)
    skew = risk * (1 - risk) * (1 - 2 * risk) * _variances(rows, covariance)
    mean = mode - covariance @ by_term(skew) / 2
    errors = np.linalg.cholesky(covariance) @ rng.standard_normal((2 * size, draws))
    found = np.zeros((2, len(grouping), 1 + draws))
    found[:, known] = np.column_stack([mean, errors]).reshape(2, size, -1)
    found[0] -= centre * found[1]
    for group in np.flatnonzero(~known):
        peers = known & (grouping == grouping[group])
        found[:, group] = np.average(found[:, peers], axis=1, weights=patients[peers])
    slope = 1 + found[1, :, 0] @ patients / len(baseline.x)
    return Null(found[..., 0].copy(), found[..., 1:].astype(np.float32), float(slope))
