import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, logit, ndtr

import bedside
from tests.helpers import OUTCOMES, SURVIVAL, estimate, findings, row, simulate


def test_two_models_are_compared_each_at_its_own_point():
    data = simulate(600)

    result = bedside.validate(
        data,
        outcome="y",
        risk=["old", "new"],
        thresholds=[0.2, 0.3],
        operating_point={"old": 0.15, "new": 0.3},
    )

    cases = data[data.y == 1]
    old, new = cases.old >= 0.15, cases.new >= 0.3
    found = row(result, "sensitivity", model="new", comparator="old", threshold=0.3)
    assert found.estimate == approx(new.mean() - old.mean())
    assert found.upper < 0
    assert found.p_value < 1e-6
    assert "comparator's is 0.15" in found.note
    moved = result.reclassification.query("threshold == 0.3 and comparator_flags and not model_flags")
    assert (moved.comparator_threshold.item(), moved.events.item()) == (0.15, (old & ~new).sum())
    assert findings(result, "comparison").high.max() == 0.2


@pytest.mark.parametrize("kind", OUTCOMES)
def test_a_chosen_threshold_is_apparent_and_does_worse_out_of_bag(kind):
    keys = {"risk": "new", "operating_point": "youden", "thresholds": 0.1, **OUTCOMES[kind]}

    result = bedside.validate(simulate(400), **keys)

    point = estimate(result, "operating_point", model="new")
    apparent, honest = (
        row(result, name, model="new", threshold=point) for name in ("youden", "out_of_bag_youden")
    )
    assert point == estimate(result, "cutoff_youden", model="new")
    assert (apparent.basis, honest.basis) == ("apparent", "out_of_bag")
    assert honest.lower < honest.estimate < apparent.estimate - 0.01
    assert np.isnan(row(result, "youden", model="new", threshold=0.1).basis)


def test_the_confident_cutoff_holds_its_sensitivity_where_the_plain_one_fails_half_the_time():
    rng, short = np.random.default_rng(1), []
    y = np.repeat([1, 0], 200)
    for _ in range(150):
        patients = {
            "y": y,
            "r": rng.random(400) ** (2 - y),
        }  # a case's risk is uniform: sensitivity is 1 - cut-off
        keys = {
            "min_sensitivity": 0.95,
            "measures": ["cutoff_constrained", "cutoff_confident"],
            "bootstrap": 0,
        }
        short.append(bedside.validate(patients, outcome="y", risk="r", **keys).estimates.estimate > 0.05)

    plain, confident = np.mean(short, axis=0)
    assert plain > 0.45
    assert confident <= 0.05


def test_a_requirement_at_a_chosen_threshold_is_judged_out_of_bag():
    keys = {"outcome": "y", "risk": "new", "operating_point": "youden", "require": "sensitivity >= 0.3"}

    resampled, plain = (bedside.validate(simulate(400), bootstrap=n, **keys) for n in (200, 0))

    assert (resampled.status, resampled.requirements.basis.item()) == (0, "out_of_bag")
    assert plain.status == 4


def test_a_figure_that_has_no_out_of_bag_form_meets_no_requirement_where_the_threshold_was_chosen():
    data, keys = simulate(1500), SURVIVAL | {"risk": "new", "require": "hazard_ratio >= 1.5", "bootstrap": 50}

    chosen = bedside.validate(data, operating_point="youden", **keys).requirements
    stated = bedside.validate(data, operating_point=chosen.threshold.item(), **keys).requirements
    halves = {"cohort": "sex", "development": "F"}
    elsewhere = bedside.validate(data, operating_point="youden", **halves, **keys).requirements

    assert chosen.lower.item() == stated.lower.item() > 1.5
    assert (chosen.status.item(), stated.status.item()) == ("inconclusive", "met")
    assert "no out-of-bag figure" in chosen.note.item()
    assert elsewhere.set_index("cohort").status.to_dict() == {"F": "inconclusive", "M": "met"}


def test_capacity_in_false_alarms_a_month_bounds_the_cutoff():
    data = simulate(1000)

    result = bedside.validate(data, outcome="y", risk="new", volume=12_000, max_false_alarms=50, bootstrap=0)

    # A month brings these 1,000 patients, so the 51st highest control may not be flagged.
    barred = data.new[data.y == 0].nlargest(51).min()
    assert (
        estimate(result, "cutoff_constrained", model="new")
        == data.new[(data.y == 1) & (data.new > barred)].min()
    )


def test_the_development_set_chooses_the_threshold_for_the_other_cohorts():
    data = simulate(800)

    result = bedside.validate(
        data, outcome="y", risk="new", cohort="sex", development="M", operating_point="youden", bootstrap=50
    )

    here, there = (row(result, "operating_point", model="new", cohort=cohort) for cohort in "MF")
    assert (
        here.estimate
        == there.estimate
        == bedside.metrics.cutoff_youden(*data[data.sex == "M"][["y", "new"]].T.values)
    )
    assert here.basis == "apparent"
    assert np.isnan(there.basis)


def test_a_markers_cutoff_is_on_its_own_scale_and_flags_the_same_patients_as_a_risk():
    data = simulate(500)

    result = bedside.validate(data, outcome="y", marker="level", operating_point="youden", bootstrap=0)

    cutoff, point = (estimate(result, name, model="level") for name in ("cutoff_youden", "operating_point"))
    assert estimate(result, "flagged", model="level", threshold=point) == approx(
        (data.level >= cutoff).mean()
    )


def test_current_practice_is_an_outside_figure_without_an_interval():
    data = simulate(500)

    result = bedside.validate(
        data, outcome="y", risk="new", thresholds=0.2, current_sensitivity=0.8, current_specificity=0.6
    )

    found = row(result, "net_benefit", model="current_practice")
    assert found.estimate == approx(0.8 * data.y.mean() - 0.4 * (1 - data.y.mean()) / 4)
    assert np.isnan(found.lower)


def test_a_requirement_is_not_judged_where_a_rule_finds_no_point():
    keys = {"operating_point": "youden", "thresholds": 0.3, "require": "sensitivity >= 0.3", "bootstrap": 0}

    result = bedside.validate(
        simulate(500).assign(falling=lambda d: -d.level), outcome="y", marker="falling", **keys
    )

    assert (result.status, result.requirements.note.item()) == (4, "It has no operating point.")


def test_out_of_bag_intervals_hold_the_specificity_of_the_cutoff_that_was_chosen():
    rng, y, held = np.random.default_rng(2), np.repeat([1, 0], [100, 400]), []
    keys = {"operating_point": "youden", "thresholds": 0.2, "measures": "specificity", "bootstrap": 100}

    for _ in range(60):
        result = bedside.validate(
            {"y": y, "risk": expit(rng.normal(size=500) + y)}, outcome="y", risk="risk", **keys
        )
        found = row(result, "out_of_bag_specificity", model="risk")
        held.append(found.lower <= ndtr(logit(found.threshold)) <= found.upper)

    assert np.mean(held) >= 0.88


def test_a_chosen_cutoff_without_a_false_alarm_may_truly_have_none():
    rng, y = np.random.default_rng(0), np.repeat([1, 0], [30, 300])
    risk = np.append(np.linspace(0.9, 0.99, 6), expit(rng.normal(size=324) + y[6:] / 2 - 2))

    result = bedside.validate({"y": y, "r": risk}, outcome="y", risk="r", operating_point="min_errors")

    honest = row(result, "out_of_bag_specificity", model="r")
    apparent = row(result, "specificity", model="r", threshold=honest.threshold)
    assert apparent.estimate == honest.upper == 1
    assert honest.lower < apparent.lower


@pytest.mark.parametrize(
    ("rule", "why"), [("max_odds_ratio", "not settle"), ("confident", "confidence limit")]
)
def test_a_cutoff_that_moves_as_the_sample_grows_has_no_interval(rule, why):
    result = bedside.validate(simulate(400), outcome="y", risk="new", thresholds=0.2, min_sensitivity=0.8)

    found = row(result, f"cutoff_{rule}", model="new")

    assert (np.isnan(found.lower), found.basis) == (True, "apparent")
    assert why in found.note


def test_a_rule_that_does_not_settle_has_no_out_of_bag_interval_and_meets_no_requirement():
    keys = {"operating_point": "max_odds_ratio", "require": "sensitivity >= 0", "bootstrap": 100}

    result = bedside.validate(simulate(400), outcome="y", risk="new", **keys)

    found = row(result, "out_of_bag_sensitivity", model="new")
    assert np.isnan([found.estimate, found.lower, found.upper]).tolist() == [False, True, True]
    assert (result.status, result.requirements.note.item()) == (4, found.note)
    assert "leaps" in found.note


def test_a_cutoff_without_an_interval_meets_no_requirement():
    result = bedside.validate(simulate(400), outcome="y", risk="new", require="cutoff_max_odds_ratio >= 0")

    assert result.requirements.status.item() == "inconclusive"


def test_an_out_of_bag_figure_without_an_interval_says_why():
    keys = {"operating_point": "constrained", "min_sensitivity": 0.99, "thresholds": 0.2}

    table = bedside.validate(simulate(300), outcome="y", risk="new", **keys).estimates

    unlimited = table[(table.basis == "out_of_bag") & table.estimate.notna() & table.lower.isna()]
    assert len(unlimited)
    assert unlimited.note.str.startswith("No interval").all()
