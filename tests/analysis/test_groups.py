import numpy as np
import pandas as pd
from pytest import approx

import bedside
from tests.helpers import estimate, findings, row, simulate


def screened(sensitivities, rng):
    """A group for each true sensitivity, with 50 cases and 50 controls."""
    found = rng.binomial(50, sensitivities)
    return pd.DataFrame(
        [
            {"group": f"g{group}", "y": y, "r": risk, "n": n}
            for group, hits in enumerate(found)
            for y, risk, n in ((1, 0.6, hits), (1, 0.1, 50 - hits), (0, 0.6, 10), (0, 0.1, 40))
        ]
    )


FLOOR = {"outcome": "y", "risk": "r", "count": "n", "by": "group", "operating_point": 0.5, "thresholds": 0.5}
FLOOR |= {"require": "sensitivity >= 0.95", "measures": "sensitivity", "bootstrap": 0}


def test_twelve_sound_subgroups_seldom_fail_a_study():
    rng = np.random.default_rng(1)

    tables = [
        bedside.validate(screened([0.95] * 12, rng), **FLOOR).requirements.query("by.notna()")
        for _ in range(150)
    ]

    assert np.mean([(table.estimate < 0.95).any() for table in tables]) > 0.95
    assert np.mean([table.decisive.any() for table in tables]) <= 0.05


def test_the_densest_breasts_are_found_and_decide_the_status():
    result = bedside.examples.run("mammography", bootstrap=0)

    failed = result.requirements.query("status == 'not_met' and decisive")
    assert failed[["by", "level"]].to_numpy().tolist() == [["density", "D"]]
    assert result.status == 3
    tests = findings(result, "heterogeneity")
    assert tests.by[tests.finding == "differs"].tolist() == ["density"]
    assert set(findings(result, "subgroup").query("finding == 'lower'").level) == {"D"}


def test_a_subgroup_with_few_events_is_too_small_to_tell_and_stays_out_of_the_test():
    data = simulate(600).assign(ward=lambda d: np.where(d.index < 15, "small", d.sex))

    result = bedside.validate(data, outcome="y", risk="new", by="ward", bootstrap=0)
    without = bedside.validate(data[15:], outcome="y", risk="new", by="ward", bootstrap=0)

    assert findings(result, "subgroup").query("finding == 'too_few'").level.tolist() == ["small"]
    tests = [row(one, "heterogeneity", model="new", by="ward").p_value for one in (result, without)]
    assert tests[0] == tests[1]


def test_a_prevalence_does_not_force_each_subgroups_risk():
    patients = {"y": [1, 0, 1, 0], "r": [0.3] * 4, "g": ["a", "a", "b", "b"], "n": [75, 50, 25, 50]}

    result = bedside.validate(patients, outcome="y", risk="r", by="g", count="n", prevalence=0.1)

    found = row(result, "observed_risk", by="g", level="a")
    assert found.estimate == approx(0.075 / (0.075 + 0.45))
    assert found.lower < found.estimate < found.upper
    assert np.isnan(row(result, "observed_risk").lower)


def test_a_site_without_events_is_left_out_of_the_pooling_and_named():
    data = simulate(900).assign(
        site=lambda d: np.where((d.y == 0) & (d.index < 40), "Quiet", "S" + (d.id % 3).astype(str))
    )

    result = bedside.validate(data, outcome="y", risk="new", site="site", bootstrap=0)

    pooled, new_site = (row(result, f"{kind}_auc", model="new", by="site") for kind in ("pooled", "new_site"))
    assert "Quiet" in pooled.note
    assert new_site.lower < pooled.lower < pooled.estimate < pooled.upper < new_site.upper


def test_a_split_date_makes_two_cohorts_that_are_never_pooled():
    data = simulate(200).assign(seen=pd.date_range("2025-01-01", periods=200))

    result = bedside.validate(
        data, outcome="y", risk="new", date="seen", split_date="2025-02-01", bootstrap=0
    )

    assert [estimate(result, "n", cohort=cohort) for cohort in ("earlier", "later")] == [31, 169]
    assert result.estimates.cohort.notna().all()


def test_characteristics_give_gaps_and_standardized_differences_from_the_development_set():
    patients = {
        "y": [0, 1] * 4,
        "r": [0.2] * 8,
        "set": ["test"] * 4 + ["train"] * 4,
        "age": [60, 70, 80, None, 50, 60, 60, 70],
        "smokes": ["yes", "yes", "yes", "no", "yes", "no", "no", "no"],
    }

    result = bedside.validate(
        patients,
        outcome="y",
        risk="r",
        cohort="set",
        development="train",
        describe=["age", "smokes"],
        bootstrap=0,
    )

    table = result.characteristics.query("cohort == 'test'")
    age, smokes = table.query("variable == 'age'").iloc[0], table.query("level == 'yes'").iloc[0]
    assert (age.patients, age.missing, age["mean"], age.sd, age.q1) == (3, 1, 70, 10, 65)
    assert age.standardized_difference == approx(10 / np.sqrt((100 + 200 / 3) / 2))
    assert smokes.standardized_difference == approx(0.5 / np.sqrt(3 / 16))


def test_a_handful_of_events_cannot_fail_a_requirement_on_the_auc():
    tiny = pd.DataFrame({"y": [1] * 3 + [0] * 27, "new": [0.205, 0.215, 0.225, *np.arange(10, 37) / 100]})
    data = pd.concat([simulate(2000), tiny.assign(sex="X")])

    result = bedside.validate(data, outcome="y", risk="new", by="sex", require="auc >= 0.7", bootstrap=0)

    judged = result.requirements.query("level == 'X'").iloc[0]
    assert judged.upper < 0.7
    assert (judged.status, judged.note, result.status) == ("inconclusive", "Too few events to tell.", 0)


def test_a_case_control_patient_may_have_rows_in_several_subgroups():
    result = bedside.validate(simulate(600), outcome="y", risk="new", patient="id", prevalence=0.1, by="sex")

    found = row(result, "observed_risk", by="sex", level="F")
    assert found.lower < found.estimate < found.upper < 0.15


def test_a_sensitivity_of_1_in_a_small_group_is_tested_about_as_fisher_would():
    cases = {"flag": [1] * 19 + [1] * 34 + [0] * 8, "ward": ["A"] * 19 + ["B"] * 42}
    controls = {"flag": [0] * 40, "ward": ["A", "B"] * 20}
    patients = pd.concat([pd.DataFrame(cases).assign(y=1), pd.DataFrame(controls).assign(y=0)])

    result = bedside.validate(
        patients, outcome="y", test="flag", by="ward", operating_point=0.2, measures="sensitivity"
    )

    # Fisher's exact test of 19 in 19 against 34 in 42 gives 0.049.
    assert row(result, "heterogeneity", model="flag", by="ward").p_value == approx(0.049, abs=0.01)


def test_groups_that_all_have_a_sensitivity_of_1_do_not_differ():
    patients = simulate(8800).assign(ward=np.repeat(list("ABCDEFGHI"), [8000] + [100] * 8), flag=1)

    result = bedside.validate(
        patients, outcome="y", test="flag", by="ward", operating_point=0.2, measures="sensitivity"
    )

    assert row(result, "heterogeneity", model="flag", by="ward").p_value == approx(1)
