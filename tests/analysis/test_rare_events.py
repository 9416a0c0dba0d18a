"""Intervals where events are rare: cells are thin, and a sampled control stands for very many."""

import numpy as np
import pytest
from pytest import approx

import bedside
from tests.helpers import row

Z2 = 1.959964**2
RISKS = {"y": [1] * 50 + [0] * 50, "risk": [0.2] * 10 + [0.01] * 90}
HEAVY_CONTROLS = {
    "stated prevalence": (RISKS, {"prevalence": 0.01}),
    "weights": (RISKS | {"w": [1] * 50 + [99] * 50}, {"weight": "w"}),
    "weights and times": (
        RISKS | {"w": [1] * 50 + [99] * 50, "t": [1] * 50 + [9] * 50},
        {"weight": "w", "time": "t", "horizon": 5},
    ),
}


@pytest.mark.parametrize(("patients", "keys"), HEAVY_CONTROLS.values(), ids=HEAVY_CONTROLS)
def test_the_mean_risk_allows_for_a_heavy_control_at_the_highest_risk(patients, keys):
    found = row(bedside.validate(patients, outcome="y", risk="risk", **keys), "mean_risk", model="risk")

    # The 50 controls weigh 4,950. One of (99 - 2) z²/4 more takes its share of them from 0.01 to 0.2.
    extra = 97 * Z2 / 4
    assert found.estimate == approx(0.01 + 0.19 * 10 / 5000)
    assert found.upper - found.estimate == approx(0.99 * 0.19 * extra / (4950 + extra), rel=0.01)
    assert found.lower > 0.01


def test_no_false_alarm_among_a_few_heavy_controls_does_not_show_a_benefit():
    result = bedside.validate(RISKS, outcome="y", risk="risk", prevalence=0.01, thresholds=0.05)

    # Wilson's upper limit for 0 of 50 controls, at odds of 1 to 19.
    found = row(result, "net_benefit", model="risk")
    assert found.estimate == approx(0.002)
    assert found.lower == approx(0.002 - 0.99 * Z2 / (50 + Z2) / 19)


def test_a_likelihood_ratio_allows_for_a_missed_event_that_the_sample_lacks():
    patients = {"y": [1, 0, 0], "risk": [0.3, 0.3, 0.01], "n": [40, 9000, 1000]}

    result = bedside.validate(patients, outcome="y", risk="risk", count="n", thresholds=0.1)

    found, of_controls = row(result, "lr_positive", model="risk"), (Z2 * 0.1 / 9000) ** 0.5
    assert found.upper == approx(np.exp(of_controls) / 0.9)
    assert found.lower == approx(np.exp(-np.hypot(of_controls, np.log(40 / (40 + Z2)))) / 0.9)


def test_where_treating_all_and_none_tie_the_gain_reaches_as_high_as_over_the_nearer():
    patients = {"y": [1, 0, 1, 0], "risk": [0.3, 0.3, 0.05, 0.05], "n": [700, 3000, 300, 6000]}

    result = bedside.validate(patients, outcome="y", risk="risk", count="n", thresholds=0.1, bootstrap=4000)

    # The gain over treating all is +1/9 for each true negative, and -1 for each false one.
    gain = (6000 / 9 - 300) / 10_000
    error = (((6000 / 81 + 300) / 10_000 - gain**2) / 10_000) ** 0.5
    found = row(result, "net_benefit_gain", model="risk")
    assert found.estimate == approx(gain)
    assert found.upper - gain == approx(1.96 * error, rel=0.06)


def test_a_difference_in_npv_allows_for_an_event_that_both_models_would_miss():
    # `old` leaves 100 patients and no event; `new` leaves those and 9,900 more, with 20 events.
    patients = {
        "y": [0, 0, 1, 0, 1],
        "old": [0.001, 0.1, 0.1, 0.1, 0.1],
        "new": [0.001, 0.001, 0.001, 0.1, 0.1],
        "n": [100, 9880, 20, 5000, 180],
    }

    result = bedside.validate(patients, outcome="y", risk=["old", "new"], count="n", thresholds=0.01)

    missed = 180 * Z2 / (200 + Z2)  # Wilson's limit for 0 of 200, among the 180 whom both flag
    found = row(result, "npv", model="new", comparator="old")
    assert found.estimate == approx(-0.002)
    assert found.upper == approx(9980 / (10_000 + missed) - 100 / (100 + missed))


def test_one_models_empty_cell_does_not_drain_the_others():
    patients = {"y": [1, 1, 0, 0], "old": [0.3] * 4, "new": [0.3, 0.01, 0.3, 0.01], "n": [60, 40, 12, 988]}

    result = bedside.validate(patients, outcome="y", risk=["old", "new"], count="n", thresholds=0.1)

    # `old` flags everyone, so the difference is `new`'s ratio less 1, and its 12 false alarms set its doubt.
    found = row(result, "lr_positive", model="new", comparator="old")
    assert found.upper == approx(row(result, "lr_positive", model="new").upper, rel=0.2)
    assert np.isnan(row(result, "lr_positive", model="old").lower)


def test_a_certain_case_neither_hides_the_unseen_control_nor_makes_it_certain():
    patients = {"y": [1] * 50 + [0] * 50, "risk": [1.0] + [0.2] * 9 + [0.01] * 90}

    found = row(
        bedside.validate(patients, outcome="y", risk="risk", prevalence=0.01), "log_loss", model="risk"
    )

    extra = 97 * Z2 / 4
    assert found.upper - found.estimate == approx(0.99 * np.log(0.99 / 0.5) * extra / (4950 + extra), rel=0.1)


def test_a_hazard_ratio_allows_for_a_heavy_control_among_the_flagged():
    patients, keys = HEAVY_CONTROLS["weights and times"]
    patients = patients | {"t": [*np.random.default_rng(1).uniform(0, 5, 50), *[9] * 50]}

    result = bedside.validate(patients, outcome="y", risk="risk", thresholds=0.1, **keys)

    crossing = 4950 * Z2 / (50 + Z2)
    expected = np.log1p(10 / crossing) / np.log1p(40 / (4950 - crossing))
    assert row(result, "hazard_ratio", model="risk").lower == approx(expected)
