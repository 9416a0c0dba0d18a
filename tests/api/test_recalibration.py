import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy.special import expit, logit

import bedside
from bedside import Equation, InputError, examples
from bedside.cli import main

TIMED = {"time": "years", "horizon": 2, "time_unit": "years"}
OUTCOMES = {
    "binary": {"outcome": "died"},
    "survival": {"outcome": "relapse", **TIMED},
    "competing": {"outcome": "status", "competing": 2, **TIMED},
}
DESIGNS = {"simple": {}, "count": {"count": "k"}, "weight": {"weight": "w"}, "patient": {"patient": "id"}}
BINARY = {"outcome": "died", "risk": "old", "bootstrap": 0}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def patients():
    """`old` is too high and too extreme."""
    rng, n = np.random.default_rng(1), 500
    x = rng.normal(size=n)
    times = np.stack([rng.uniform(0.5, 6, n), rng.exponential(5 * np.exp(-0.7 * x)), rng.exponential(9, n)])
    return pd.DataFrame(
        {
            "old": expit(0.3 + 1.6 * x).round(3),
            "died": (rng.random(n) < expit(-1 + 0.8 * x)).astype(int),
            "years": times.min(axis=0).round(1),
            "status": times.argmin(axis=0),
            "relapse": (times.argmin(axis=0) == 1).astype(int),
            "k": rng.integers(1, 4, n),
            "w": rng.uniform(0.5, 3, n),
            "id": rng.integers(0, 200, n),
            "place": rng.choice(["home", "east", "west"], n),
        }
    )


def calibration(data, equation="new.toml", **keys):
    measures = ["calibration_intercept", "calibration_slope"]
    rows = bedside.validate(data, equation=equation, bootstrap=0, measures=measures, **keys).estimates
    return rows.estimate.tolist()


@pytest.mark.parametrize("method", ["intercept", "slope"])
@pytest.mark.parametrize(
    "keys",
    [
        *(pytest.param(OUTCOMES[o] | DESIGNS[d], id=f"{o}-{d}") for o in OUTCOMES for d in DESIGNS),
        pytest.param({"outcome": "died", "prevalence": 0.05}, id="case-control"),
    ],
)
def test_the_written_file_validates_with_intercept_0_and_slope_1(patients, keys, method):
    patients.loc[:3, "old"] = [0, 1, 0, 1]
    bedside.recalibrate(patients, risk="old", method=method, bootstrap=0, **keys).save("new.toml")

    intercept, slope = calibration(patients, **keys)
    assert intercept == approx(0, abs=1e-7)
    assert (slope == approx(1, abs=1e-7)) == (method == "slope")


def test_risks_that_the_update_rounds_to_1_do_not_spoil_it(patients):
    patients["old"] = -np.expm1(-np.exp(0.2 * logit(patients.old) - 3))
    first = patients.query("relapse == 1").years.idxmin()
    patients.loc[first, "old"] = 0.9

    update = bedside.recalibrate(patients, risk="old", method="slope", bootstrap=0, **OUTCOMES["survival"])
    update.save("new.toml")

    assert update.equation.predict(patients)[first] == 1
    assert calibration(patients, **OUTCOMES["survival"]) == approx([0, 1], abs=1e-7)


def test_two_risk_groups_are_moved_onto_their_observed_risks():
    table = {"old": [20, 20, 60, 60], "died": [1, 0, 1, 0], "k": [10, 90, 50, 50]}

    update = bedside.recalibrate(table, **BINARY, risk_scale={"OLD": "percent"}, count="k", method="slope")

    assert update.equation.predict(table) == approx([0.1, 0.1, 0.5, 0.5])
    assert update.slope == approx(math.log(9) / math.log(6))


def test_each_risk_is_updated_without_its_own_fold():
    # Each of two folds has one patient with an event: A with one row of it, or B with three.
    rows = {"id": list("ABBBCD"), "died": [1, 1, 1, 1, 0, 0], "old": [0.5] * 6}

    estimates = bedside.recalibrate(rows, **BINARY, patient="id", folds=2).comparison.estimates

    # A's fold of 2 rows gets the other's risk of 3/4, and B's fold of 4 rows gets 1/2.
    mean = estimates.query("measure == 'mean_risk' and band.isna() and comparator.isna()")
    assert mean.estimate.tolist() == approx([0.5, (2 * 3 / 4 + 4 * 1 / 2) / 6])
    assert mean.basis.fillna("").tolist() == ["", "cross_validated"]


@pytest.mark.parametrize("keys", [OUTCOMES["survival"], {"outcome": "died", "patient": "id"}])
def test_neither_row_order_nor_counts_change_the_comparison(patients, keys):
    keys = keys | {"risk": "old", "method": "slope", "bootstrap": 20, "thresholds": 0.3}
    spread_out = patients.loc[patients.index.repeat(patients.k)].sample(frac=1, random_state=1)

    assert_frame_equal(
        bedside.recalibrate(spread_out, **keys).comparison.estimates,
        bedside.recalibrate(patients, count="k", **keys).comparison.estimates,
    )


def test_named_measures_narrow_the_comparison_but_not_its_summary(patients):
    whole, narrow = (bedside.recalibrate(patients, **BINARY, measures=names) for names in ([], "auc"))

    assert "auc" in set(narrow.comparison.estimates.measure)
    assert "average_precision" not in set(narrow.comparison.estimates.measure)
    assert narrow.summary() == whole.summary()


def test_billions_of_patients_need_no_rows_of_their_own():
    table = {"old": [0.5, 0.5], "died": [1, 0], "k": [10**10, 3 * 10**10]}

    assert bedside.recalibrate(table, **BINARY, count="k").intercept == approx(-math.log(3))


def test_an_equation_is_fitted_to_the_cohort_that_it_was_not_developed_in(capsys):
    study = examples.copy("rotterdam", "demo")

    assert (
        main(["recalibrate", str(study), "--method", "slope", "--out", "new.toml", "--bootstrap", "50"]) == 0
    )

    shown = capsys.readouterr().out
    assert "686 patients of the cohort GBSG" in shown
    assert "1.017 (0.931 to 1.112)" in shown
    assert "cross-validated in 10 folds" in shown
    assert Equation.load("new.toml").checks == 2
    trial = examples.data("rotterdam").query("cohort == 'GBSG'")
    assert calibration(trial, outcome="relapse", time="years", horizon=5) == approx([0, 1], abs=1e-7)


def test_a_named_model_and_cohort_are_fitted_alone(patients):
    prevalence = {"home": 0.1, "east": 0.2, "west": 0.3}
    keys = {
        "risk": ["w2", "old"],
        "model": "old",
        "cohort": "place",
        "fit_to": "East",
        "prevalence": prevalence,
    }

    bedside.recalibrate(patients.assign(w2=0.1), **BINARY | keys, method="baseline").save("new.toml")

    assert calibration(patients.query("place == 'east'"), outcome="died", prevalence=0.2)[0] == approx(
        0, abs=1e-7
    )


def test_an_updated_column_holds_only_at_its_horizon(patients):
    bedside.recalibrate(patients, risk="old", bootstrap=0, **OUTCOMES["survival"]).save("new.toml")

    with pytest.raises(InputError, match="only at 2 years"):
        calibration(patients, **OUTCOMES["survival"] | {"horizon": 3})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"risk": ["old", "reversed"]}, "Name the one to update as `model`"),
        ({"model": "olf"}, "Did you mean 'old'"),
        ({"risk": None, "marker": "old"}, "no risks to recalibrate"),
        ({"cohort": "place", "development": "home"}, "never pooled"),
        ({"fit_to": "east"}, "no `cohort`"),
        ({"risk": "reversed", "method": "slope"}, "would reverse the model"),
        ({"risk": "flat", "method": "slope"}, "the risks are constant"),
        ({"outcome": "none"}, "too few have the event"),
        ({"outcome": "none", **TIMED, "method": "slope"}, "too few have the event"),
        ({"outcome": "one"}, "Without one fold"),
        ({"name": "Old"}, "another `name`"),
        ({"method": "refit"}, "'intercept', 'baseline' or 'slope'"),
    ],
)
def test_what_cannot_be_updated_is_refused_with_the_cause(patients, keys, message):
    data = patients.assign(reversed=1 - patients.old, flat=0.2, none=0, one=patients.index == 0)

    with pytest.raises(InputError, match=message):
        bedside.recalibrate(data, **BINARY | keys)


def test_a_second_update_replaces_the_first(patients):
    bedside.recalibrate(patients, **BINARY).save("new.toml")
    bedside.recalibrate(patients, **BINARY, method="slope").save("new.toml")

    assert calibration(patients, outcome="died") == approx([0, 1], abs=1e-7)


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("study.toml", "is not an earlier"),
        ("edited.toml", "is not an earlier"),
        ("other.toml", "is not an earlier"),
        ("first.toml", "an equation that the study reads"),
        ("data.csv", "End the name in .toml"),
        ("data.csv/new.toml", "Cannot write"),
    ],
)
def test_no_other_file_is_ever_replaced(patients, capsys, out, message):
    patients.to_csv("data.csv")
    Path("study.toml").write_text(
        'data = "data.csv"\noutcome = "died"\nequation = "first.toml"\nbootstrap = 0'
    )
    for name in ("first", "other"):
        bedside.recalibrate(patients, **BINARY, name=name).save(f"{name}.toml")
    edited = bedside.recalibrate("study.toml").save("edited.toml")
    edited.write_text(edited.read_text() + "# approved\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}

    assert main(["recalibrate", "study.toml", "--out", out]) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
