"""A study on an engine gives the in-memory tables, or says what it cannot give."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.io.plugins import register_io_source
from pytest import approx

import bedside
from tests.helpers import BINARY, COMPETING, OUTCOMES, SURVIVAL, estimate, row, rows
from tests.tallies import FROM_A_TALLY, assert_same, warehouse

PATIENTS = warehouse(40_000)
QUICK = {"thresholds": [0.1, 0.2, 0.35], "bootstrap": 0}
PAIR = {"risk": ["old", "new"], **QUICK}


def in_duckdb(patients):
    return duckdb.connect().from_df(patients)


def in_polars(patients):
    return pl.from_pandas(patients).lazy()


def same(patients, engine=in_polars, **study):
    tallied = bedside.validate(engine(patients), **study)
    assert_same(tallied, bedside.validate(patients, **study))
    return tallied


@pytest.mark.parametrize("engine", [in_duckdb, in_polars])
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_each_kind_of_outcome_matches_memory_overall_and_by_site(engine, outcome):
    tallied = same(PATIENTS, engine, **OUTCOMES[outcome], **PAIR, site="sex")
    assert FROM_A_TALLY in row(tallied, "auc", model="new", comparator="old").note
    assert pd.isna(row(tallied, "oe_ratio", model="new").note)
    assert "tallies" in row(tallied, "pooled_auc", model="new", by="sex").note


@pytest.mark.parametrize(
    "keys",
    [
        {"date": "seen", "period": "quarter", "cuts": {"level": [45, 60]}},
        {"date": "seen", "split_date": "2025-01-01", "describe": ["level", "ward"]},
        {"cohort": "sex", "development": "M", "prevalence": {"F": 0.05, "M": 0.1}},
        {"weight": "weight", "bands": [0, 0.12, 0.31, 1]},
        {"count": "level", "test": "positive", "comparator": "positive", "harm": {"positive": 0.01}},
        {"operating_point": {"old": 0.17, "new": 0.22}, "cost_missed": 9, "cost_false_alarm": 1},
        {"time": "time", "horizon": {"old": 3, "new": 5}, "outcome": "died"},
    ],
    ids=lambda keys: "-".join(keys),
)
def test_other_designs_match_memory(keys):
    same(PATIENTS, **BINARY | PAIR | keys)


def test_risks_all_under_one_per_cent_are_as_accurate():
    patients = PATIENTS.assign(old=PATIENTS.old / 100, new=PATIENTS.new / 100)
    patients["y"] = np.random.default_rng(0).random(len(patients)) < patients.new
    same(patients, **BINARY, risk=["old", "new"], thresholds=[0.001, 0.003], bootstrap=0)


@pytest.mark.parametrize("engine", [in_duckdb, in_polars])
def test_risks_on_a_threshold_flag_as_in_memory_on_every_scale(engine):
    on = np.arange(len(PATIENTS)) % 200 == 0
    risk = PATIENTS.new.mask(on, 0.35).mask(np.roll(on, 1), 0.137).mask(np.roll(on, 2), 0.1)
    scales = {"percent": (100 * risk).round(10), "survival": (1 - risk).round(12)}
    patients = PATIENTS.assign(**scales, narrow=risk.astype("float32"), logit=np.log(risk / (1 - risk)))
    names = [*scales, "logit"]
    study = {"risk": [*names, "narrow"], "risk_scale": dict(zip(names, names, strict=True)), "bootstrap": 0}
    same(patients, engine, **BINARY, **study, thresholds=[0.1, 0.137, 0.35], measures=["tp", "fp", "auc"])


def test_certain_risks_a_default_score_and_a_narrow_clump_keep_their_ranks():
    rng, kind = np.random.default_rng(1), PATIENTS.id % 10
    clump = 0.3 + 1e-9 * (rng.normal(size=len(kind)) + PATIENTS.y)
    risk = PATIENTS.new.mask(kind == 0, 0.0).mask(kind == 1, 1.0).mask(kind == 2, 0.25).mask(kind == 3, clump)
    same(PATIENTS.assign(new=risk), **BINARY, **PAIR)


def test_rounded_risks_are_exact_with_their_cutoffs_and_no_note():
    tallied = same(PATIENTS.assign(new=PATIENTS.new.round(2)), **BINARY, risk="new", **QUICK)
    assert estimate(tallied, "cutoff_youden", model="new") > 0
    assert not tallied.estimates.note.str.contains("tally").any()


def test_continuous_risks_leave_every_cutoff_empty():
    table = bedside.validate(in_polars(PATIENTS), **BINARY, risk="new", **QUICK).estimates
    cutoffs = table[table.measure.str.startswith("cutoff_")]
    assert len(cutoffs) == 4
    assert cutoffs.estimate.isna().all()


def test_resampled_intervals_and_paired_tests_agree_with_memory():
    study = SURVIVAL | PAIR | {"bootstrap": 400, "measures": ["net_benefit", "harrell_c", "auc", "evpi"]}
    patients = PATIENTS.assign(new=PATIENTS.old * np.exp(0.03 * np.sin(PATIENTS.id) - 0.03))
    tallied, exact = bedside.validate(in_polars(patients), **study), bedside.validate(patients, **study)
    for measure in ("net_benefit", "harrell_c"):
        ours, theirs = (rows(result, measure, model="new", comparator=...) for result in (tallied, exact))
        assert list(ours.upper - ours.lower) == approx(list(theirs.upper - theirs.lower), rel=0.25)
    ours, theirs = (row(result, "auc", model="new", comparator="old") for result in (tallied, exact))
    assert ours.p_value == approx(theirs.p_value, abs=0.01)
    assert list(rows(tallied, "evpi").estimate) == approx(list(rows(exact, "evpi").estimate), abs=1e-4)


def test_resamples_of_a_tally_with_many_times_leave_the_estimates_exact(monkeypatch):
    monkeypatch.setattr("bedside.analysis.tallied.cohort.MOST_RESAMPLED", 1_000)
    study = COMPETING | QUICK | {"risk": "new", "bootstrap": 400}
    tallied, exact = bedside.validate(in_polars(PATIENTS), **study), bedside.validate(PATIENTS, **study)
    assert_same(tallied, exact)
    for measure in ("net_benefit_gain", "uno_c", "average_precision", "ppv"):
        ours, theirs = (rows(result, measure, model="new") for result in (tallied, exact))
        assert list(ours.upper - ours.estimate) == approx(list(theirs.upper - theirs.estimate), rel=0.3)


@pytest.mark.parametrize("keys", [SURVIVAL, BINARY | {"prevalence": 0.05}], ids=["survival", "case-control"])
def test_resamples_of_a_coarser_tally_keep_each_of_many_bands(monkeypatch, keys):
    monkeypatch.setattr("bedside.analysis.tallied.cohort.MOST_RESAMPLED", 1_000)
    study = keys | QUICK | {"risk": "new", "bands": 100, "bootstrap": 200, "measures": ["mean_risk", "evpi"]}
    tallied, exact = bedside.validate(in_polars(PATIENTS), **study), bedside.validate(PATIENTS, **study)
    assert_same(tallied, exact)
    ours, theirs = (result.estimates.dropna(subset="band") for result in (tallied, exact))
    assert len(ours) == 100
    assert ((ours.lower <= ours.estimate) & (ours.estimate <= ours.upper)).all()
    assert (ours.upper - ours.lower).iloc[-1] == approx((theirs.upper - theirs.lower).iloc[-1], rel=0.3)


@pytest.mark.parametrize("risk", [["new"], ["old", "new"], ["old", "new", "third"]], ids=len)
def test_the_value_of_information_agrees_with_memory_for_any_number_of_models(risk):
    patients = PATIENTS[:3_000].assign(third=lambda rows: (rows.old + rows.new) / 2)
    study = SURVIVAL | {"risk": risk, "thresholds": 0.03, "bootstrap": 2_000, "measures": "evpi"}
    tallied, exact = bedside.validate(in_polars(patients), **study), bedside.validate(patients, **study)
    assert rows(exact, "evpi").estimate.max() > 5e-5
    assert list(rows(tallied, "evpi").estimate) == approx(list(rows(exact, "evpi").estimate), rel=0.25)


def test_a_study_of_two_models_reads_the_data_eight_times():
    passes = []

    def read(columns, predicate, most, batch):
        passes.append(columns)
        yield pl.from_pandas(PATIENTS[columns or list(schema)])

    schema = dict.fromkeys(["old", "new"], pl.Float64) | {"y": pl.from_pandas(PATIENTS.y).dtype}
    bedside.validate(register_io_source(read, schema=schema), **BINARY | PAIR | {"bootstrap": 20})
    assert len(passes) == 8


def test_many_groups_are_tallied_in_batches_and_many_times_in_wider_cells(monkeypatch):
    monkeypatch.setattr("bedside.data.engine.splits.WANTED_CELLS", 20_000)
    same(PATIENTS, **BINARY, **PAIR, site="ward", measures=["auc", "net_benefit", "calibration_slope"])
    monkeypatch.setattr("bedside.data.engine.splits.WANTED_CELLS", 1_000)
    same(PATIENTS, **SURVIVAL, risk="new", **QUICK, measures=["average_precision", "e90", "net_benefit"])


def test_a_measure_that_the_cells_cannot_give_is_left_empty_or_refused(monkeypatch):
    monkeypatch.setattr("bedside.data.engine.splits.FINE", 256)
    tallied = bedside.validate(in_polars(PATIENTS), **BINARY, **PAIR)
    for comparator in ({}, {"comparator": "old"}):
        found = row(tallied, "average_precision", model="new", **comparator)
        assert np.isnan(found.estimate)
        assert "cells are too wide" in found.note
    with pytest.raises(bedside.InputError, match=r"`require` names `average_precision`.*too wide"):
        bedside.validate(in_polars(PATIENTS), **BINARY, **PAIR, require="average_precision >= 0.3")


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"patient": "id"}, "`patient`"),
        ({"marker": "level"}, "`marker`"),
        ({"equation": "model.toml"}, "`equation`"),
        ({"operating_point": "youden"}, "`youden`"),
        ({"min_sensitivity": 0.9}, "`min_sensitivity`"),
        ({"measures": "cutoff_youden"}, "`cutoff_youden`"),
    ],
)
def test_what_a_tally_cannot_give_is_refused_by_name(keys, named):
    with pytest.raises(bedside.InputError, match=f"{named}.*tally"):
        bedside.validate(in_polars(PATIENTS), **BINARY, risk="new", **keys)


def test_too_many_times_are_refused_with_the_limit_and_the_mend(monkeypatch):
    monkeypatch.setattr("bedside.data.engine.query.MOST_CELLS", 1_000)
    with pytest.raises(bedside.InputError, match=r"limit of 1,000 cells.*'time' \(round them up"):
        bedside.validate(in_polars(PATIENTS), **COMPETING, **PAIR)


def test_a_decision_curve_is_reproducible_whatever_the_order_of_the_rows():
    study = BINARY | PAIR | {"bootstrap": 30}
    backwards = PATIENTS[::-1].copy()  # DuckDB 1.5.0 cannot read a reversed view
    one, other = (bedside.decision_curve(in_duckdb(rows), **study) for rows in (PATIENTS, backwards))
    pd.testing.assert_frame_equal(one.estimates, other.estimates, rtol=1e-9)
    assert one.data_sha256 == other.data_sha256
    assert bedside.decision_curve(in_duckdb(PATIENTS[1:]), **study).data_sha256 != one.data_sha256
