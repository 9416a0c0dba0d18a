"""Outcomes for a period's own patients, in thousands of simulated deployments at once."""

from functools import cache

import numpy as np

from bedside.stats.arrays import Floats, Ints, logit
from bedside.stats.compiled import in_parallel, kernel
from bedside.stats.cusum_baseline import Singles, Stream

MAX_DEPLOYMENTS = 100_000
_POOL = 1 << 17
_BLOCK = 1024
"""Deployments whose running sums fit the fastest cache; also the rows that single precision may sum."""
_WORTH_THREADS = 20_000


@cache
def _noise() -> Singles:
    """The logistic distribution's quantiles, shuffled, and continued in a circle.

    A patient has the event where their noise is under their log odds. Each patient reads a run of these
    from a random place, one for each deployment: within a deployment the patients are then independent,
    and a draw costs one comparison.
    """
    quantiles = logit((np.random.default_rng(0).permutation(_POOL) + 0.5) / _POOL)
    return np.resize(quantiles.astype(np.float32), _POOL + MAX_DEPLOYMENTS)


def simulated_sums(stream: Stream, log_odds: Floats, errors: Singles, rng: np.random.Generator) -> Floats:
    """The number of events and the sum of their `x`, by group and deployment."""
    sums, noise = np.zeros(errors.shape), _noise()
    places = rng.integers(0, _POOL, len(log_odds))
    groups, x, odds = np.ascontiguousarray(stream.groups), stream.x.astype("f4"), log_odds.astype("f4")
    starts = np.append(True, (groups[:, 1:] != groups[:, :-1]).any(axis=0))
    starts[::_BLOCK] = True
    runs = np.append(np.flatnonzero(starts), len(odds))
    in_parallel(
        lambda first: _simulate(runs, groups, x, odds, places, noise, errors, first, sums),
        range(0, errors.shape[-1], _BLOCK),
        worthwhile=len(odds) >= _WORTH_THREADS,
    )
    return sums


@kernel
def _simulate(
    runs: Ints,
    groups: Ints,
    x: Singles,
    log_odds: Singles,
    places: Ints,
    noise: Singles,
    errors: Singles,
    first: int,
    sums: Floats,
) -> None:
    """Add one block of deployments to `sums`. The rows of a run share all their groups."""
    size = min(_BLOCK, errors.shape[-1] - first)
    intercept, slope = np.empty(size, np.float32), np.empty(size, np.float32)
    events, total = np.empty(size, np.float32), np.empty(size, np.float32)
    for run in range(len(runs) - 1):
        for at in range(size):
            intercept[at] = slope[at] = events[at] = total[at] = 0
        for group in groups[:, runs[run]]:
            _add(intercept, errors[0, group, first:], size)
            _add(slope, errors[1, group, first:], size)
        for row in range(runs[run], runs[run + 1]):
            own, odds, predicted = noise[places[row] + first :], log_odds[row], x[row]
            for at in range(size):
                event = np.float32(own[at] < odds + intercept[at] + slope[at] * predicted)
                events[at] += event
                total[at] += event * predicted
        for group in groups[:, runs[run]]:
            _add(sums[0, group, first:], events, size)
            _add(sums[1, group, first:], total, size)


@kernel
def _add(to: Floats | Singles, values: Singles, size: int) -> None:
    for at in range(size):
        to[at] += values[at]
