"""Where a rule chooses the threshold, do the out-of-bag intervals hold its true performance?

    python validation/choices.py [STUDIES]

The truth is each measure at the threshold that the study chose, in a sample of 500,000 events.
"""

import sys
from functools import partial

import numpy as np
from populations import drawn, each_study

import bedside

EVENTS = (50, 200, 1000)
MEASURES = ["sensitivity", "specificity", "ppv", "npv", "flagged", "net_benefit"]
RULES = {"youden": {}, "constrained": {"min_sensitivity": 0.8}}
GRID = np.arange(1, 950) / 1000


def chosen_and_limits(design, events, rule, seed):
    patients, keys = drawn(design, events, seed)
    keys |= RULES[rule] | {"operating_point": rule, "thresholds": 0.2, "measures": MEASURES, "seed": seed}
    table = bedside.validate(patients, risk="new", **keys).estimates.set_index("measure")
    judged = table.loc[[f"out_of_bag_{name}" for name in MEASURES]]
    return judged[["threshold", "lower", "upper"]].to_numpy()


def true_curves(design):
    patients, keys = drawn(design, 500_000, 0)
    keys |= {"thresholds": GRID.tolist(), "measures": MEASURES, "bootstrap": 0}
    table = bedside.validate(patients, risk="new", **keys).estimates.query("model == 'new'")
    return [table.estimate[table.measure == name].to_numpy() for name in MEASURES]


def coverages(design, events, rule, curves, studies):
    chosen, lower, upper = np.transpose(each_study(partial(chosen_and_limits, design, events, rule), studies))
    truth = np.array([np.interp(at, GRID, curve) for at, curve in zip(chosen, curves, strict=True)])
    return 100 * ((lower <= truth) & (truth <= upper)).sum(axis=1) / (~np.isnan(lower)).sum(axis=1)


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| design | rule | events |", *(f"{name} |" for name in MEASURES))
    print("| --- | --- | --: |", "--: | " * len(MEASURES))
    for design in ("binary", "censored"):
        curves = true_curves(design)
        for rule in RULES:
            for events in EVENTS:
                found = coverages(design, events, rule, curves, studies)
                print(f"| {design} | {rule} | {events:,} |", *(f"{share:.1f} |" for share in found))
