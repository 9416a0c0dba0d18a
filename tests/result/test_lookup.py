import math

import pytest
from pytest import approx

import bedside

# At 0.2 `new` flags both events and one other patient, and `old` one of each.
PATIENTS = {
    "y": [1, 1, 0, 0, 0, 0],
    "old": [0.5, 0.1, 0.3, 0.15, 0.05, 0.05],
    "new": [0.9, 0.25, 0.28, 0.1, 0.1, 0.1],
    "ward": [1, 2, 1, 1, 1, 2],
}


@pytest.fixture(scope="module")
def result():
    keys = {"by": "ward", "thresholds": [0.2, 0.3], "bands": [0.2], "bootstrap": 0}
    return bedside.validate(PATIENTS, outcome="y", risk=["old", "new"], **keys)


@pytest.mark.parametrize(
    ("measure", "where", "expected"),
    [
        ("n", {}, 6),
        ("n", {"level": 1}, 4),
        ("n", {"by": "ward", "level": "2"}, 2),
        ("n", {"model": "new", "band": 2}, 3),
        ("auc", {"model": "new"}, 7 / 8),
        ("auc", {"model": "new", "comparator": "old"}, 7 / 8 - 6 / 8),
        ("net_benefit", {"model": "new", "threshold": 0.2}, (2 - 1 / 4) / 6),
        ("sensitivity", {"model": "new", "threshold": 0.1 + 0.2}, 1 / 2),
        ("nri_events", {"threshold": 0.2}, 1 / 2),
    ],
)
def test_get_gives_the_row_that_the_keys_name(result, measure, where, expected):
    assert result.get(measure, **where).estimate == approx(expected)


def test_get_gives_the_interval_or_nan(result):
    # Wilson's interval of 1 in 2.
    assert result.get("sensitivity", model="old", threshold=0.2) == approx((0.5, 0.0945, 0.9055), abs=1e-4)
    assert math.isnan(result.get("n").lower)


@pytest.mark.parametrize(
    ("measure", "where", "message"),
    [
        ("acu", {}, "no measure 'acu'. Did you mean 'auc'"),
        ("auc", {}, "2 rows of 'auc' fit. Give `model`: 'old', 'new'"),
        ("ppv", {"model": "new"}, r"Give `threshold`: 0\.2, 0\.3"),
        ("ppv", {"model": "new", "threshold": 20}, r"`threshold` 20\. Choose from 0\.2, 0\.3"),
        ("auc", {"model": "nw"}, "`model` 'nw'. Choose from 'old', 'new'"),
        ("auc", {"model": "new", "by": "ward"}, "`level`"),
        ("auc", {"model": "old", "comparator": "new"}, "`comparator` 'new'"),
        ("n", {"model": "new"}, "`model` 'new'. Leave it out"),
    ],
)
def test_get_says_why_no_row_or_several_fit(result, measure, where, message):
    with pytest.raises(bedside.InputError, match=message):
        result.get(measure, **where)
