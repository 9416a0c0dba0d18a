"""Which interval each design gets, and what happens where none holds."""

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm

import bedside
from bedside.analysis.estimate import Estimate
from bedside.stats.intervals import Interval
from tests.helpers import findings, row, rows, simulate


@pytest.mark.parametrize(
    ("keys", "methods"),
    [
        ({}, ["delong", "wilson", "wilson", "wald", "bootstrap"]),
        ({"prevalence": 0.05}, ["delong", "wilson", "bootstrap", "linearised_bootstrap", "bootstrap"]),
        ({"weight": "weight"}, ["bootstrap"] * 3 + ["linearised_bootstrap", "bootstrap"]),
        ({"patient": "id"}, ["bootstrap"] * 3 + ["linearised_bootstrap", "bootstrap"]),
    ],
)
def test_closed_forms_are_used_only_where_the_design_allows(keys, methods):
    result = bedside.validate(
        simulate(400), outcome="y", risk=["old", "new"], thresholds=0.3, bootstrap=200, **keys
    )

    measures = ["auc", "sensitivity", "ppv", "calibration_slope", "net_benefit"]
    assert [row(result, measure, model="new").interval for measure in measures] == methods
    tests = [
        row(result, "hosmer_lemeshow", model="new"),
        row(result, "sensitivity", model="new", comparator="old"),
    ]
    assert [np.isnan(test.p_value) for test in tests] == [bool(keys)] * 2
    assert all("simple sample" in test.note for test in tests if keys)


def test_the_bootstrap_of_net_benefit_agrees_with_its_standard_error():
    data = simulate(5000)
    worth = (data.new >= 0.2) * np.where(data.y, 1, -0.25)

    found = row(
        bedside.decision_curve(data, outcome="y", risk="new", thresholds=0.2, bootstrap=4000),
        "net_benefit",
        model="new",
    )

    assert [found.lower, found.upper] == approx(
        worth.mean() + np.array([-1.96, 1.96]) * worth.sem(), abs=0.15 * worth.sem()
    )


def test_copies_of_each_patients_row_do_not_narrow_an_interval():
    data = simulate(300).assign(id=range(300))
    keys = {"outcome": "y", "risk": "new", "patient": "id", "measures": ["auc", "calibration_slope"]}

    once, often = bedside.validate(data, **keys), bedside.validate(data.loc[data.index.repeat(9)], **keys)

    widths = [(result.estimates.upper - result.estimates.lower).tolist() for result in (once, often)]
    assert widths[1] == approx(widths[0], rel=0.15)


def test_a_perfect_auc_has_no_interval_of_width_0():
    result = bedside.validate({"y": [0, 0, 0, 1, 1], "r": [0.1, 0.2, 0.3, 0.6, 0.7]}, outcome="y", risk="r")

    auc = row(result, "auc", model="r")
    assert auc.estimate == 1
    assert np.isnan([auc.lower, auc.upper]).all()
    assert auc.note.startswith("No interval")


def test_a_measure_that_is_undefined_in_many_resamples_has_no_interval():
    result = bedside.validate(
        simulate(40).assign(y=[1, 1] + [0] * 38), outcome="y", risk="new", thresholds=0.2
    )

    found = row(result, "average_precision", model="new")  # (38/40)**40, or 13%, of resamples have no event

    assert np.isnan(found.lower)
    assert 90 < int(found.note.split()[2]) < 170


def test_no_event_among_a_few_unflagged_patients_does_not_show_a_benefit():
    patients = {"y": [1, 0, 0], "r": [0.3, 0.3, 0.01], "n": [100, 900, 20]}

    result = bedside.validate(patients, outcome="y", risk="r", count="n", thresholds=0.05)

    gain = row(result, "net_benefit_gain", model="r")
    assert gain.estimate == approx(20 / 19 / 1020)
    assert gain.lower < 0
    assert findings(result, "verdict").finding.item() == "no_better"


def test_a_weighted_sensitivity_of_1_still_has_an_interval():
    data = simulate(200).assign(new=lambda d: np.where(d.y, 0.9, d.new))

    found = row(
        bedside.validate(data, outcome="y", risk="new", weight="weight", thresholds=0.5),
        "sensitivity",
        model="new",
    )

    size = data.weight[data.y == 1].sum() ** 2 / (data.weight[data.y == 1] ** 2).sum()
    assert (found.lower, found.upper) == approx((size / (size + 1.959964**2), 1))


def test_a_calibration_errors_interval_reaches_0_for_true_risks_and_not_for_wrong_ones():
    data = simulate(3000).assign(old=lambda d: d.new / 2)

    result = bedside.validate(data, outcome="y", risk=["old", "new"], measures=["ici", "ece"])

    for measure in ("ici", "ece"):
        assert row(result, measure, model="new").lower == 0
        assert (
            0.1
            < row(result, measure, model="old").lower
            < data.old.mean()
            < row(result, measure, model="old").upper
        )


def test_evpi_and_the_probability_of_being_useful_match_their_normal_limits():
    # The 1,000 flagged have a risk of 0.21, so at 0.2 the model's gain over treating none is nearly normal.
    patients = {"y": [1, 0, 1, 0], "r": [0.5, 0.5, 0.01, 0.01], "n": [210, 790, 90, 8910]}
    mean, error = (210 - 790 / 4) / 10_000, np.sqrt(210 + 790 / 16) / 10_000

    result = bedside.decision_curve(
        patients, outcome="y", risk="r", count="n", thresholds=0.2, bootstrap=20_000
    )

    z = mean / error
    assert row(result, "probability_useful", model="r").estimate == approx(norm.cdf(z), abs=0.015)
    assert row(result, "evpi").estimate == approx(error * (norm.pdf(z) - z * norm.sf(z)), rel=0.07)


def test_a_marker_is_ranked_as_it_is_and_flagged_by_its_fit():
    data = simulate(500).assign(falling=lambda d: -d.level)

    result = bedside.validate(
        data, outcome="y", marker=["level", "falling"], thresholds=[0.2, 0.4], bootstrap=0
    )

    assert row(result, "auc", model="falling").estimate == approx(
        1 - row(result, "auc", model="level").estimate
    )
    assert rows(result, "tp", model="falling", comparator="level").estimate.tolist() == [0, 0]
    assert set(rows(result, "tp", model="level").basis) == {"apparent"}
    assert rows(result, "brier", model="level").empty


def test_a_sample_without_events_allows_for_those_that_it_could_have_had():
    patients = {"y": [0] * 300, "old": [0.05] * 300, "new": [0.3] * 100 + [0.05] * 200}

    result = bedside.validate(patients, outcome="y", risk=["old", "new"], thresholds=0.1)

    # Wilson's upper limit for 0 of the 100 flagged is 3.7%: that many true positives at odds of 1 to 9.
    events = 100 * 1.96**2 / (100 + 1.96**2)
    for comparator in ({}, {"comparator": "old"}):
        found = row(result, "net_benefit", model="new", **comparator)
        assert found.upper == approx((events - (100 - events) / 9) / 300, abs=1e-5)


def test_average_precision_allows_for_a_control_that_stands_for_many():
    # At a prevalence of 1% each of 50 controls weighs as much as 99 cases. None outranks the top 20 cases.
    patients = {"y": [1] * 50 + [0] * 50, "risk": [0.9] * 20 + [0.1] * 80}

    found = row(
        bedside.validate(patients, outcome="y", risk="risk", prevalence=0.01),
        "average_precision",
        model="risk",
    )

    spoilt = 0.4 * 20 / (20 + 99 * 1.96**2 / 4) + 0.6 * 0.01
    assert found.estimate == approx(0.4 + 0.6 * 0.01)
    assert 0.8 * spoilt < found.lower < spoilt


def test_no_limit_of_net_benefit_passes_a_stated_prevalence():
    patients = {"y": [1] * 8 + [0] * 200, "risk": [0.5] * 18 + [0.01] * 190}

    result = bedside.validate(patients, outcome="y", risk="risk", prevalence=0.05, thresholds=0.1)

    assert row(result, "net_benefit", model="risk").upper <= 0.05


def test_a_perfect_average_precision_still_allows_for_one_false_alarm():
    patients = {"y": [1] * 6 + [0] * 40, "risk": [0.9] * 6 + [0.1] * 40}

    found = row(bedside.validate(patients, outcome="y", risk="risk"), "average_precision", model="risk")

    assert (found.lower, found.upper) == approx((6 / (6 + 1.96**2 / 4), 1), abs=1e-4)


def test_an_interval_that_its_bounds_cut_to_a_point_is_no_interval():
    found = Estimate(1.0)

    found.limit(Interval(1.0, 1.2, "shifted"), (0, 1))

    assert np.isnan([found.lower, found.upper]).all()
    assert found.note[0].startswith("No interval")
