"""Follow-up as resamples see it."""

import numpy as np

from bedside.stats.arrays import Codes, Ints
from bedside.stats.sample import Sample

TIME_STEPS = 32


class Steps:
    """The rows in runs that share an outcome and, closely enough, a time.

    Follow-up is coarsened to `TIME_STEPS` quantiles of the times at which patients leave, and each
    censoring moves to the nearest. That keeps a resample's censoring curves cheap for any number of
    distinct times, and is exact where there are no more times than steps.
    """

    def __init__(self, sample: Sample) -> None:
        step = np.full(sample.size, TIME_STEPS, np.int8)
        if sample.rows.time is not None and sample.ended:
            time = sample.rows.time[: sample.ended]
            left = np.cumsum(sample.mass[: sample.ended])
            last = np.flatnonzero(np.append(time[1:] != time[:-1], True))
            knots = last
            if len(last) > TIME_STEPS:
                shares = np.arange(1, TIME_STEPS + 1) / TIME_STEPS
                knots = np.unique(last[np.searchsorted(left[last], shares * left[-1] * (1 - 1e-9))])
            gone = np.repeat(left[last], np.diff(last, prepend=-1))
            nearest = np.searchsorted((left[knots[1:]] + left[knots[:-1]]) / 2, gone)
            following = np.searchsorted(knots, np.arange(sample.ended))
            step[: sample.ended] = np.where(sample.lost[: sample.ended], nearest, following)
        key = step * 3 + sample.kind
        sizes = np.bincount(key)
        used = np.flatnonzero(sizes)
        self.kind: Ints = used % 3
        self.of_row: Codes = (np.cumsum(sizes > 0) - 1).astype(np.int8)[key]
