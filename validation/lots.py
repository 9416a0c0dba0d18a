"""Do the intervals hold where the bootstrap draws lots of patients?

    python validation/lots.py [STUDIES]

The truth is the mean of the studies' estimates, since one larger sample would be too rough.
"""

import sys
from functools import partial

import numpy as np
from intervals import DISTANCES, estimates, spread
from populations import each_study

from bedside.result import OF_LOTS

EVENTS = 18_000
"""Enough for over 40,000 rows."""


def figures(design, seed):
    return estimates(design, EVENTS, seed)[["estimate", "lower", "upper"]].to_numpy()


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 500
    for design in ("censored", "weighted"):
        rows = estimates(design, EVENTS, 0)
        judged = (rows.interval.str.endswith(OF_LOTS, na=False) & ~rows.measure.isin(DISTANCES)).to_numpy()
        found, lower, upper = np.transpose(each_study(partial(figures, design), studies))[:, judged]
        truth = found.mean(axis=1, keepdims=True)
        print(
            design, f"{judged.sum()} cells:", spread(100 * ((lower <= truth) & (truth <= upper)).mean(axis=1))
        )
