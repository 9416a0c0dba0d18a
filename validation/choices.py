"""Where a rule chooses the threshold, do the intervals of the cut-off and of its performance hold?

    python validation/choices.py [STUDIES]

The truth comes from a sample of 500,000 events: the rule's cut-off there, and each measure at the
threshold that the study chose.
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


def estimates(design, events, rule, seed, **keys):
    patients, outcome = drawn(design, events, seed)
    keys |= outcome | RULES[rule] | {"measures": [f"cutoff_{rule}", *MEASURES], "seed": seed}
    table = bedside.validate(patients, risk="new", **keys).estimates
    return table[table.model == "new"].set_index("measure")


def chosen_and_limits(design, events, rule, seed):
    table = estimates(design, events, rule, seed, operating_point=rule, thresholds=0.2, bootstrap=499)
    judged = table.loc[[f"cutoff_{rule}", *(f"out_of_bag_{name}" for name in MEASURES)]]
    return judged[["threshold", "lower", "upper"]].to_numpy()


def coverages(design, rule, studies):
    large = estimates(design, 500_000, rule, 0, thresholds=GRID.tolist(), bootstrap=0).estimate
    for events in EVENTS:
        found = each_study(partial(chosen_and_limits, design, events, rule), studies)
        chosen, lower, upper = np.transpose(found)
        at_choice = [np.interp(chosen[-1], GRID, large[name]) for name in MEASURES]
        truth = np.array([np.full(studies, large[f"cutoff_{rule}"]), *at_choice])
        yield events, 100 * ((lower <= truth) & (truth <= upper)).sum(axis=1) / (~np.isnan(lower)).sum(axis=1)


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| design | rule | events | cut-off |", *(f"{name} |" for name in MEASURES))
    print("| --- | --- | --: | --: |", "--: | " * len(MEASURES))
    for design, rule in (("binary", "youden"), ("binary", "constrained"), ("censored", "youden")):
        for events, found in coverages(design, rule, studies):
            print(f"| {design} | {rule} | {events:,} |", *(f"{share:.1f} |" for share in found), flush=True)
