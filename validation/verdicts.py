"""How often is a conclusion wrong, and how far does informative censoring move the estimates?

python validation/verdicts.py [STUDIES]
"""

import sys
from functools import partial

import numpy as np
from populations import DESIGNS, TIMED, binary, drawn, each_study, expit, follow_up

import bedside

PRAISED = ("useful", "partly_useful", "mixed")


def worthless_is_praised(design, events, spread, seed):
    """The risks scatter around the true mean, and are unrelated to the outcome."""
    rng, (patients, keys) = np.random.default_rng(seed), drawn(design, events, seed)
    patients["noise"] = expit(-1.25 + spread * rng.normal(size=len(patients["old"])))
    result = bedside.decision_curve(patients, risk="noise", thresholds="0.05:0.50:0.01", seed=seed, **keys)
    return result.findings.finding.isin(PRAISED).any()


def sound_subgroups_fail(design, seed):
    """Twelve groups of 50 events, in each of which the sensitivity is exactly the required 0.95."""
    rng = np.random.default_rng(seed)
    patients, keys = DESIGNS[design](rng, 600)
    case = patients["y"] if "y" in patients else patients["status"] == 1
    patients["flag"] = rng.random(len(case)) < np.where(case, 0.95, 0.3)
    patients["group"] = patients.get("id", np.arange(len(case))) % 12
    keys = keys | {"test": "flag", "thresholds": 0.2, "operating_point": 0.2, "by": "group", "seed": seed}
    result = bedside.validate(patients, require="sensitivity >= 0.95", measures=["auc"], **keys)
    groups = result.requirements[result.requirements.by.notna()]
    return (groups.estimate < 0.95).any(), groups.decisive.any()


def alike_subgroups_differ(seed):
    patients, keys = binary(np.random.default_rng(seed), 600)
    patients["group"] = np.arange(len(patients["y"])) % 12
    keys |= {"thresholds": 0.15, "operating_point": 0.15, "bootstrap": 0}
    measures = ["auc", "oe_ratio", "calibration_slope", "sensitivity"]
    return "differs" in set(
        bedside.validate(patients, risk="new", by="group", measures=measures, **keys).findings.finding
    )


def censoring_bias():
    measures = ["observed_risk", "auc", "uno_c", "brier", "calibration_slope", "net_benefit"]
    print("\n| censoring hazard, per doubling of the odds |", *(f"{name} |" for name in measures))
    print("| --- |", "--: | " * len(measures))
    for name, factor in {"no censoring": None, "x1": 1, "x1.25": 1.25, "x1.5": 1.5, "x0.67": 1 / 1.5}.items():
        rng = np.random.default_rng(1)

        def leaving(risk, rng=rng, factor=factor):
            if factor is None:
                return np.inf
            return rng.exponential(12 / factor ** np.log2(risk / (1 - risk) / np.exp(-1.5)))

        keys = {"risk": "new", "thresholds": 0.2, "measures": measures, "bootstrap": 0}
        table = bedside.validate(follow_up(rng, 2_000_000, 0, leaving), **keys, **TIMED).estimates
        values = table[~table.model.isin(["treat_all", "treat_none"])].set_index("measure").estimate
        print(f"| {name} |", *(f"{values[measure]:.3f} |" for measure in measures))


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| worthless model called useful | 50 events | 200 | 1,000 |\n| --- | --: | --: | --: |")
    for design, spread in (("binary", 0.2), ("binary", 1), ("censored", 0.5), ("case_control", 0.5)):
        runs = (
            each_study(partial(worthless_is_praised, design, n, spread), studies) for n in (50, 200, 1000)
        )
        print(f"| {design}, logits with SD {spread} |", *(f"{np.mean(run):.1%} |" for run in runs))
    print("\n| twelve sound subgroups | fail by estimates | fail the study |\n| --- | --: | --: |")
    for design in ("binary", "censored", "weighted"):
        naive, decisive = np.mean(each_study(partial(sound_subgroups_fail, design), studies), axis=0)
        print(f"| {design} | {naive:.1%} | {decisive:.1%} |")
    differ = np.mean(each_study(alike_subgroups_differ, studies))
    print(f"\nTwelve alike subgroups are said to differ in {differ:.1%}.")
    censoring_bias()
