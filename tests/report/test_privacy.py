"""No output names a group smaller than `min_cell`."""

import numpy as np
import pytest

import bedside
from bedside.report.reading import Reading
from bedside.report.summary import summary_html
from tests.helpers import simulate
from tests.report.studies import SECRET, patients, run
from tests.report.test_files import content, files

NAME = SECRET.split()[1].lower()


def outputs(result, *formats):
    made = {name: content(file) for name, file in files(result, format=formats).items()}
    return made | {"summary": " ".join(result.summary().split()), "notebook": summary_html(result)}


def naming(made):
    return [name for name, text in made.items() if NAME in (name + text).lower()]


def test_a_small_site_is_counted_but_never_named():
    result = run(site="ward", describe=["ward"], require="sensitivity >= 0.5", bootstrap=0)
    assert SECRET in set(result.estimates.level)
    made = outputs(result, "html", "xlsx")
    assert naming(made) == []
    for text in made.values():
        assert "1 group of fewer than 11 patients is not shown." in text
    assert SECRET in content(files(result, min_cell=4, format=("xlsx",))["results.xlsx"])


@pytest.mark.parametrize("keys", [{}, {"development": SECRET}, {"measures": ["auc"]}])
def test_a_small_cohort_is_counted_but_never_named(keys):
    frame = patients(400)
    frame["source"] = np.where(frame.ward == SECRET, SECRET, np.where(frame.index % 2, "Oxford", "Perth"))
    result = run(frame, cohort="source", describe=["age", "sex", "ward"], by="sex", bootstrap=0, **keys)
    made = outputs(result, "html", "xlsx")
    assert naming(made) == []
    assert "1 cohort of fewer than 11 patients is not shown." in made["summary"]
    assert made["summary"].startswith("good, Oxford cohort")
    # That a category is rare in the hidden cohort is no reason to hide it in the others.
    assert "female" in made["technical.html"]


def test_with_only_small_cohorts_there_is_no_verdict_and_no_label():
    frame = patients(16).assign(source=[SECRET, SECRET + " East"] * 8)
    made = outputs(run(frame, cohort="source", describe=["age"], require="auc >= 0.5"), "html", "xlsx")
    assert naming(made) == []
    assert "no verdict, since every cohort is too small to show" in made["clinician.html"]


def test_a_hidden_group_that_fails_a_requirement_is_owned_up_to():
    rows = {"y": [1, 0, 1], "good": [0.9, 0.1, 0.1], "ward": ["East", "East", SECRET], "n": [500, 500, 10]}
    result = run(rows, count="n", by="ward", require="sensitivity >= 0.9", bootstrap=0)
    assert result.status == 3
    made = outputs(result, "html")
    assert naming(made) == []
    assert all("in a group too small to show" in text for text in made.values())


def test_a_risk_group_of_one_patient_does_not_give_away_their_risk():
    frame = patients(300).assign(good=lambda rows: rows.good.clip(upper=0.8))
    frame.loc[0, "good"] = 0.937
    made = outputs(run(frame, bands=[0.3, 0.9], bootstrap=0), "html")["technical.html"]
    assert "93.7%" not in made
    assert "Too few patients to show." in made


def test_one_patient_with_many_rows_is_no_group():
    data = simulate(300).assign(ward="Open")
    data.loc[:14, ["id", "ward"]] = -1, "Secluded"

    result = bedside.validate(data, outcome="y", risk="new", patient="id", by="ward", bootstrap=20)

    for text in outputs(result, "html").values():
        assert "Secluded" not in text
    assert "Open" in outputs(result, "html")["technical.html"]


def test_a_rare_category_cannot_be_counted_by_subtraction():
    wards = [SECRET] * 4 + ["East"] * 123 + ["West"] * 273
    result = run(patients(400).assign(ward=wards), describe=["ward", "sex"], bootstrap=0)

    shown = Reading(result).tables.characteristics.set_index("level")
    assert shown.loc["East", ["patients", "share"]].isna().all()
    assert shown.patients.drop("East").to_dict().keys() == {"West", "female", "male"}
    assert shown.patients.sum() == 273 + 400
    assert "the next smallest has no count" in outputs(result, "html")["technical.html"]


def test_rare_categories_that_reach_min_cell_together_cost_no_other_its_count():
    wards = [SECRET] * 4 + ["Annexe"] * 7 + ["East"] * 116 + ["West"] * 273
    result = run(patients(400).assign(ward=wards), describe=["ward"], bootstrap=0)

    assert Reading(result).tables.characteristics.patients.tolist() == [116, 273]
