import numpy as np
import pytest

import bedside
from tests.helpers import SURVIVAL, findings, simulate

RANGE = {"outcome": "y", "thresholds": "0.2:0.5:0.05", "bootstrap": 300}


@pytest.mark.parametrize(
    ("n", "risk", "keys", "verdict"),
    [
        (3000, lambda d: d.new, {}, "useful"),
        (3000, lambda d: d.new, {"thresholds": "0.01:0.5:0.01"}, "partly_useful"),
        (3000, lambda d: d.new * (d.new > 0.35), {"thresholds": "0.1:0.5:0.02"}, "mixed"),
        (3000, lambda d: 0 * d.new + d.y.mean(), {}, "no_better"),
        (3000, lambda d: 1 - d.new, {}, "harmful"),
        (3000, lambda d: d.new, {"harm": {"r": 0.3}}, "harmful"),
        (20, lambda d: d.new, {}, "too_few"),
        (3000, lambda d: d.new, {"thresholds": None}, "no_range"),
        (3000, lambda d: d.new, {"bootstrap": 0}, "untested"),
    ],
)
def test_the_verdict_follows_the_gains_intervals(n, risk, keys, verdict):
    result = bedside.decision_curve(simulate(n).assign(r=risk), risk="r", **RANGE | keys)

    assert findings(result, "verdict").finding.item() == verdict


def test_one_marginal_gain_among_many_thresholds_may_be_chance():
    # At 0.2 alone the model differs from the defaults: 26% against 14%, in two groups of 340.
    patients = {"y": [1, 0, 1, 0], "r": [0.2, 0.2, 0.195, 0.195], "n": [88, 252, 48, 292]}
    keys = {"outcome": "y", "risk": "r", "count": "n", "bootstrap": 4000}

    alone, among = (bedside.decision_curve(patients, thresholds=t, **keys) for t in (0.2, "0.1:0.3:0.01"))

    assert findings(alone, "verdict").finding.item() == "useful"
    assert findings(among, "verdict").finding.item() == "borderline"
    assert "a gain only at 20%, which may be chance" in among.summary()


def test_likely_slips_are_named():
    data = simulate(1500).assign(survives=lambda d: 1 - d.new, tiny=lambda d: d.new / 100)

    result = bedside.validate(data, risk=["new", "survives", "tiny"], bootstrap=0, **SURVIVAL)

    slips = findings(result, "slip")
    assert dict(zip(slips.model, slips.finding, strict=True)) == {"survives": "reversed", "tiny": "scale"}


def test_a_horizon_that_few_reach_is_pointed_out():
    data = simulate(400)

    early, late = (
        bedside.validate(data, risk="new", bootstrap=0, **SURVIVAL | {"horizon": h}) for h in (5, 11)
    )

    assert findings(early, "follow_up").empty
    assert findings(late, "follow_up").estimate.item() == (data.time > 11).sum()


def test_a_stray_patient_does_not_smear_a_spike_of_the_histogram():
    patients = {"y": [1, 1, 1, 1], "r": [0.1, 0.31, 0.5, 0.95], "n": [20, 1, 60, 2]}

    bars = bedside.validate(patients, outcome="y", risk="r", count="n", bootstrap=0).curves

    bars = bars[bars.curve == "risks_events"]
    assert bars[["x", "x_end", "patients"]].to_numpy().tolist() == [[0.1, 0.12, 20], [0.5, 0.52, 63]]


def test_a_few_high_risks_do_not_put_everyone_else_in_one_bar():
    patients = {"y": [1, 1, 1], "r": [0.003, 0.011, 0.9], "n": [600, 395, 5]}

    bars = bedside.validate(patients, outcome="y", risk="r", count="n", bootstrap=0).curves

    bars = bars[bars.curve == "risks_events"]
    assert bars[["x", "x_end"]].to_numpy().tolist() == [[0.002, 0.004], [0.01, 0.012], [0.9, 0.902]]


def test_no_point_of_a_curve_and_no_bar_is_one_patients():
    data = simulate(60)

    curves = bedside.validate(data, outcome="y", risk="new", bootstrap=0).curves

    roc = curves[curves.curve == "roc"]
    assert np.diff(roc.y * data.y.sum() + roc.x * (1 - data.y).sum()).round().min() >= 5
    bars = curves[curves.curve.str.startswith("risks")]
    assert (bars.patients.min(), bars.patients.sum()) == (5, 60)
    assert not set(curves.x) & set(data.new)
