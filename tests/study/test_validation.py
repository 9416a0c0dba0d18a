import numpy as np
import pandas as pd
import pytest

import bedside
from bedside.study import Study
from tests.helpers import simulate

BASE = {"outcome": "y", "risk": ["old", "new"]}


@pytest.mark.parametrize(
    "spelling",
    [
        "0.05:0.07:0.01",
        "5%:7%:1%",
        "0.07, 0.05, 0.06",
        ["0.05", "0.06:0.07:0.01"],
        np.arange(5, 8) * 0.01,
        np.array([0.05, 0.06, 0.07], np.float32),
        pd.Series([0.05, 0.06, 0.07], dtype="float32"),
    ],
    ids=str,
)
def test_thresholds_are_the_decimals_that_were_meant(spelling):
    assert Study.of(BASE | {"thresholds": spelling}).thresholds == (0.05, 0.06, 0.07)


def test_a_range_includes_its_end_even_where_the_step_misses_it():
    assert Study.of(BASE | {"thresholds": "0.1:0.35:0.1"}).thresholds == (0.1, 0.2, 0.3, 0.35)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"treshold": 0.1}, "no key `treshold`. Did you mean 'thresholds'"),
        ({"outcome": None}, "`outcome` is needed"),
        ({"risk": []}, "names no model"),
        ({"risk": ["new", "New"]}, "named as a model 2 times"),
        ({"risk": "treat_all"}, "cannot be called 'treat_all'"),
        ({"risk": [f"m{i}" for i in range(51)]}, "limit of 50 models"),
        ({"thresholds": [10, 20]}, r"has 10, .* write 0\.1"),
        ({"thresholds": "0,1"}, "with a point"),
        ({"thresholds": "0.4:0.1:0.1"}, "low:high:step"),
        ({"thresholds": "0.01:0.01:0.4"}, "low:high:step"),
        ({"thresholds": "1,5%"}, "with a point"),
        ({"cuts": {"level": "1,000"}}, "no mark between thousands"),
        ({"weight": ""}, "`weight` is empty"),
        ({"weight": "y"}, "both the `outcome` and the `weight`"),
        ({"patient": pd.Series(["MRN1", "MRN2"])}, "^`patient` holds a column's values[^1]*$"),
        ({"patient": [f"MRN{i}" for i in range(40)]}, "^`patient` takes one value[^1]*$"),
        ({"date": "seen", "date_format": "%d/%M/%Y"}, "%m for the month"),
        ({"date": "seen", "date_format": "%d/%m"}, "%Y for the year"),
        ({"date": "seen", "split_date": "01/06/2024"}, "written like 2025-03-31"),
        ({"thresholds": "0:1:1e-12"}, "limit of 2,001"),
        ({"thresholds": float("nan")}, "not a number"),
        ({"bootstrap": 10**9}, "100000"),
        ({"bootstrap": 100_000, "thresholds": "0:1:0.001"}, "limit of 20,000,000"),
        ({"confidence": 95}, r"write 0\.95"),
        ({"time": "time"}, "`time` needs `horizon`"),
        ({"time": "time", "horizon": {"old": 5}}, "no entry for 'new'"),
        ({"time": "time", "horizon": 5, "prevalence": 0.1}, "sampling weights"),
        ({"cost_missed": 5}, "needs `cost_false_alarm`"),
        ({"comparator": "odl"}, "not a model. Did you mean 'old'"),
        ({"harm": {"nw": 0.1}}, "`harm` names 'nw'"),
        ({"operating_point": "yuden"}, "Did you mean 'youden'"),
        ({"operating_point": "constrained"}, "needs a constraint"),
        ({"measures": "roc_auc"}, "not a measure"),
        ({"measures": "harrell_c"}, "None of the `measures` applies"),
        ({"require": "auc > 0.7"}, "MEASURE >= NUMBER"),
        ({"require": "sensitivity >= 90", "operating_point": 0.1}, "between 0 and 1"),
        ({"require": "sensitivity >= 0.9"}, "`operating_point` of 'new'"),
        ({"require": "harrell_c >= 0.7", "bootstrap": 0}, "has no `harrell_c`"),
    ],
)
def test_a_wrong_study_is_refused_with_the_cause(keys, message):
    with pytest.raises(bedside.InputError, match=message):
        bedside.validate(simulate(40), **BASE | keys)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_study_file_is_read_as_editors_save_it(tmp_path, encoding):
    path = tmp_path / "study.toml"
    path.write_bytes(
        'data = "d.csv"\r\noutcome = "décès"\r\nrisk = "r"\r\nharm = {r = 0.1, s = 0.2}'.encode(encoding)
    )

    study = Study.from_file(path, {"harm": {"r": 0.3}})

    assert (study.data, study.outcome, study.harm) == (tmp_path / "d.csv", "décès", {"r": 0.3, "s": 0.2})
