"""Where a rule chooses the threshold, do the intervals of the cut-off and of its performance hold?

    python validation/choices.py [STUDIES] [CELLS.csv]

The truth comes from a sample of 500,000 events: the rule's cut-off there, and each measure at the
threshold that the study chose.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
from intervals import EVENTS, WANTED, show, show_misses
from populations import DESIGNS, drawn, each_study

import bedside
from bedside.measures.choosing import RULES as EVERY_RULE
from bedside.measures.counts import FORMULAS

RULES = [name for name, rule in EVERY_RULE.items() if rule.settles]
MEASURES = [name for name in WANTED if name in FORMULAS]
KEYS = {"risk": "new", "min_sensitivity": 0.8, "cost_missed": 4, "cost_false_alarm": 1}
GRID = np.arange(1, 1000) / 1000


def estimates(patients, outcome, rules, **keys):
    measures = [*(f"cutoff_{rule}" for rule in rules), *MEASURES]
    return bedside.validate(patients, measures=measures, **KEYS, **outcome, **keys).estimates


def chosen_and_limits(design, events, seed):
    """By rule, and by the cut-off and then each measure."""
    study, found = drawn(design, events, seed), []
    for rule in RULES:
        table = estimates(*study, [rule], operating_point=rule, thresholds=0.2, bootstrap=499, seed=seed)
        rows = dict(
            zip(table.measure, zip(table.threshold, table.lower, table.upper, strict=True), strict=True)
        )
        names = [f"cutoff_{rule}", *(f"out_of_bag_{name}" for name in MEASURES)]
        found.append([rows.get(name, [np.nan] * 3) for name in names])
    return found


def coverage(design, studies):
    """A row for each rule, measure and size."""
    large = estimates(*drawn(design, 500_000, 0), RULES, thresholds=GRID.tolist(), bootstrap=0)
    large = large[large.model == "new"].set_index("measure").estimate
    for events in EVENTS:
        found = np.transpose(each_study(partial(chosen_and_limits, design, events), studies), (1, 3, 2, 0))
        for rule, (chosen, lower, upper) in zip(RULES, found, strict=True):
            at_choice = [np.interp(chosen[-1], GRID, large[name]) for name in MEASURES]
            truth = np.array([np.full(studies, large[f"cutoff_{rule}"]), *at_choice])
            given = (~np.isnan(lower)).sum(axis=1)
            held = ((lower <= truth) & (truth <= upper)).sum(axis=1)
            cells = {"design": design, "events": events, "rule": rule, "measure": ["cutoff", *MEASURES]}
            shares = {"given": 100 * given / studies, "coverage": 100 * held / np.maximum(given, 1)}
            yield pd.DataFrame(cells | shares)[given > 0]
        print(design, events, file=sys.stderr)


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 1000
    cells = pd.concat([some for design in DESIGNS for some in coverage(design, studies)], ignore_index=True)
    if sys.argv[2:]:
        cells.to_csv(sys.argv[2], index=False)
    for by in ("design", "rule", "measure"):
        show(cells, by)
    show_misses(cells)
