"""Very many patients are resampled in lots, which must give the intervals that single patients give."""

import numba
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import bedside
from bedside.stats import drawing
from tests.helpers import BINARY, COMPETING, KEYS, SURVIVAL, row, simulate

STUDY = {"risk": ["old", "new"], "thresholds": [0.2, 0.4], "bands": 3}
DESIGNS = {
    "binary": BINARY | {"operating_point": "youden"},
    "weighted survival": SURVIVAL | {"weight": "weight"},
    "clustered competing": COMPETING | {"patient": "id"},
    "case-control, with subgroups": BINARY | {"prevalence": 0.1, "by": "large"},
    "clustered case-control": BINARY | {"prevalence": 0.1, "patient": "id"},
}


@pytest.fixture(scope="module")
def data():
    return simulate(120_000, 3).assign(id=lambda d: d.index * 3 // 4, large=lambda d: d.id % 10 > 0)


@pytest.mark.parametrize("keys", DESIGNS.values(), ids=DESIGNS)
def test_lots_give_intervals_as_wide_as_single_patients_do(data, keys, monkeypatch):
    in_lots = bedside.validate(data, **STUDY, **keys).estimates
    monkeypatch.setattr(drawing, "MANY", np.inf)
    singly = bedside.validate(data, **STUDY, **keys).estimates

    both = in_lots.merge(singly, on=KEYS, validate="1:1")
    both = both[both.interval_x.str.endswith("_of_lots", na=False) & ~both.measure.str.startswith("cutoff")]
    widths = (both.upper_x - both.lower_x) / (both.upper_y - both.lower_y)
    assert len(widths) > 100
    assert (both.interval_x == both.interval_y + "_of_lots").all()
    assert widths.mean() == approx(1, abs=0.04)  # each width has a Monte Carlo error of 3% or more
    assert widths.between(0.8, 1.25).all(), both[~widths.between(0.8, 1.25)]


def test_lots_do_not_move_a_stated_prevalence(data):
    result = bedside.validate(data, **STUDY, **BINARY, prevalence=0.001, measures=["sensitivity", "tp"])

    found, share = (row(result, name, model="new", threshold=0.2) for name in ("tp", "sensitivity"))
    assert (found.upper - found.lower) / 120 == approx(share.upper - share.lower, rel=0.1)


def test_among_very_many_patients_counts_order_and_threads_change_nothing(monkeypatch):
    data = simulate(140_000, 4).assign(n=lambda d: 1 + d.id % 3)
    keys = STUDY | COMPETING | {"bootstrap": 50}

    counted = bedside.validate(data, count="n", **keys)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 5)
    monkeypatch.setattr("bedside.analysis.evaluation.LARGE", 100_000)
    repeated = bedside.validate(data.loc[data.index.repeat(data.n)].sample(frac=1, random_state=1), **keys)

    assert "bootstrap_of_lots" in set(counted.estimates.interval)
    pd.testing.assert_frame_equal(counted.estimates, repeated.estimates, check_exact=True)


def test_in_lots_the_few_rare_events_at_the_top_still_sway_the_average_precision(monkeypatch):
    rng = np.random.default_rng(7)
    risk = 1 / (1 + np.exp(5.2 - 1.1 * rng.normal(size=100_000)))
    data = {"y": rng.random(100_000) < risk, "risk": risk}
    keys = {"outcome": "y", "risk": "risk", "measures": "average_precision"}

    in_lots = row(bedside.validate(data, **keys), "average_precision", model="risk")
    monkeypatch.setattr(drawing, "MANY", np.inf)
    singly = row(bedside.validate(data, **keys), "average_precision", model="risk")

    assert in_lots.upper - in_lots.lower == approx(singly.upper - singly.lower, rel=0.06)


def test_in_lots_a_high_auc_and_a_small_difference_have_delongs_width():
    rng = np.random.default_rng(5)
    y = rng.random(60_000) < 0.2
    one = rng.normal(size=60_000) + 3.5 * y
    data = {"y": y, "one": one, "other": one + rng.normal(0, 0.02, 60_000), "w": np.ones(60_000)}
    keys = {"outcome": "y", "marker": ["one", "other"], "measures": "auc"}

    closed, in_lots = (bedside.validate(data, **keys, **more).estimates for more in ({}, {"weight": "w"}))

    assert set(in_lots.interval) == {"bootstrap_of_lots"}
    assert list(in_lots.upper - in_lots.lower) == approx(list(closed.upper - closed.lower), rel=0.1)


@pytest.mark.parametrize("keys", [BINARY, SURVIVAL, COMPETING], ids=["binary", "survival", "competing"])
def test_models_that_keep_their_arrays_one_at_a_time_change_no_digit(keys, monkeypatch):
    data = simulate(600, 6).assign(rounded=lambda d: d.new.round(1), falling=lambda d: -d.old)
    models = {"risk": ["old", "new", "rounded"], "marker": "falling", "operating_point": "youden"}

    at_once = bedside.validate(data, **STUDY | models, **keys, bootstrap=40)
    for module in ("cohort", "evaluation"):
        monkeypatch.setattr(f"bedside.analysis.{module}.LARGE", 100)
    in_turn = bedside.validate(data, **STUDY | models, **keys, bootstrap=40)

    assert (data.rounded == 0).any()
    for table in ("estimates", "curves", "reclassification"):
        pd.testing.assert_frame_equal(getattr(at_once, table), getattr(in_turn, table), check_exact=True)
