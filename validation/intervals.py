"""How often do the 95% intervals hold the truth?

    python validation/intervals.py [STUDIES] [CELLS.csv]

The truth is each measure in a sample of 500,000 events under the same design, or of 100,000 rare ones.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from populations import DESIGNS, RARE_DESIGNS, drawn, each_study

import bedside
from bedside.measures import MEASURES

EVENTS = (50, 200, 1000)
# Cells grow with the study, and so have no true value. The improvements and the false alarms are other
# measures under a second name. choices.py has the cut-offs.
WANTED = [
    measure.name
    for measure in MEASURES
    if measure.resampling not in (None, "choice", "summary")
    and measure.unit != "patients"
    and measure.compared != "only"
    and not measure.name.startswith("false_alarms")
]
KEYS = {
    "risk": ["old", "new"],
    "thresholds": [0.15, 0.3],
    "bands": [0.15, 0.25, 0.4],
    "cost_missed": 4,
    "cost_false_alarm": 1,
    "measures": WANTED,
}
ROW = ["model", "comparator", "band", "threshold", "measure"]
DISTANCES = ["ici", "e50", "e90", "emax", "ece"]


def estimates(design, events, seed, **keys):
    patients, outcome = drawn(design, events, seed)
    return bedside.validate(patients, seed=seed, **KEYS | outcome, **keys).estimates


def limits(design, events, seed):
    return estimates(design, events, seed)[["lower", "upper"]].to_numpy()


def coverage(design, studies):
    """A row for each measure of each model or pair, at each threshold and size."""
    truth = estimates(design, 100_000 if design in RARE_DESIGNS else 500_000, 0, bootstrap=0)
    for events in EVENTS:
        lower, upper = np.moveaxis(each_study(partial(limits, design, events), studies), -1, 0)
        given = (~np.isnan(lower)).sum(axis=0)
        held = ((lower <= truth.estimate.to_numpy()) & (truth.estimate.to_numpy() <= upper)).sum(axis=0)
        cells = truth[ROW].assign(design=design, events=events, given=100 * given / studies)
        yield cells.assign(coverage=100 * held / np.maximum(given, 1))[given > 0]
        print(design, events, file=sys.stderr)


def spread(coverages):
    return f"{coverages.mean():.1f} ({coverages.min():.1f} to {coverages.max():.1f})"


def show(cells, by):
    cells = cells[cells.given >= 50]
    print(f"\n| {by} |", *(f"{events:,} events |" for events in EVENTS))
    print("| --- |", "--- | " * len(EVENTS))
    for name, some in cells.groupby(by, sort=False):
        print(f"| {name} |", *(f"{spread(some.coverage[some.events == events])} |" for events in EVENTS))


def show_misses(cells):
    print(f"\n{(cells.given < 50).sum()} cells are left out: under half of their studies get an interval.")
    cells = cells[cells.given >= 50]
    low = cells.coverage < np.where(cells.events == 50, 91, 93)
    high = (cells.events > 50) & (cells.coverage > 97)
    print(f"Of {len(cells):,} cells, {high.sum()} are over the goal, and these {low.sum()} under it:")
    print(cells[low].round({"coverage": 1}).to_string(index=False))


def report(cells):
    cells = cells.assign(kind=np.where(cells.comparator.isna(), "one model", "paired differences"))
    rare, distance = cells.design.isin(RARE_DESIGNS), cells.measure.isin(DISTANCES)
    show(cells[~distance], "design")
    show(cells[~rare & ~distance], "kind")
    show(cells[~rare], "measure")
    for some in (~rare, rare):
        show_misses(cells[some & ~distance].drop(columns="kind"))


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 1500
    each = (some for design in DESIGNS | RARE_DESIGNS for some in coverage(design, studies))
    cells = pd.concat(each, ignore_index=True)
    if sys.argv[2:]:
        cells.to_csv(sys.argv[2], index=False)
    report(cells)
