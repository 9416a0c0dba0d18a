"""An engine accepts, and refuses, what is accepted and refused in memory."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import bedside
from tests.helpers import estimate
from tests.tallies import assert_same

CLEAN = {"y": [1, 0, 0, 1, 0, 0] * 4, "p": [0.9, 0.2, 0.35, 0.35, 0.1, 0.6] * 4}
STUDY = {"outcome": "y", "risk": "p", "thresholds": 0.35, "bootstrap": 0}


@pytest.fixture(params=["duckdb", "polars"])
def lazy(request):
    if request.param == "duckdb":
        return lambda table: duckdb.connect().from_arrow(table)
    return lambda table: pl.from_arrow(table).lazy()


def spoilt(name, value, rows=1):
    return {name: [value] * rows + CLEAN[name][rows:]}


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        ({"y": ["Yes", "no ", "NO", "yes", "NA", None] * 4}, {"missing": "drop"}),
        ({"y": ["died", "alive", "alive"] * 8}, {"event": "Died"}),
        ({"y": [True, False, None] * 8}, {"missing": "drop"}),
        ({"y": [1.0, 0.0, np.nan] * 8, "p": [0.4, None, 0.2, np.nan] * 6}, {"missing": "drop"}),
        ({"p": [Decimal("0.35"), Decimal("0.10")] * 12}, {}),
        ({"p": [35, 10, 90] * 8}, {"risk_scale": "percent"}),
        ({"p": [0.3] * 24}, {}),
        ({"g": ["north", "North", "North", None, "it's", "a,b"] * 4}, {"by": "g"}),
        ({"g": pa.array(["b", "a"] * 12).dictionary_encode()}, {"site": "g"}),
        ({"g": pa.array([0.1, 0.7, None] * 8, pa.float32())}, {"by": "g"}),
        ({"g": pa.array([0.1, 0.7, None] * 8, pa.float32())}, {"cuts": {"g": [0.7, 5]}}),
        ({"g": pa.array([None] * 24, pa.string())}, {"by": "g"}),
        ({"g": [dt.datetime(2024, 1, 1), dt.datetime(2024, 1, 2, 3, 4)] * 12}, {"by": "g"}),
        ({"p": pa.array([Decimal("0.35"), Decimal("0.1")] * 12, pa.decimal128(38, 18))}, {}),
        ({"p": [0.0, 1.0] * 11 + [1.0, 0.4]}, {}),
        ({"t": ["pos", "NEG", "", "neg"] * 6}, {"test": "t", "missing": "drop"}),
        ({"d": ["25/01/2024", "03/04/2024", None] * 8}, {"date": "d", "period": "month"}),
        ({"d": [dt.date(2024, 12, 30), dt.date(2024, 12, 29)] * 12}, {"date": "d", "period": "week"}),
        ({"n": [3, 0, None, 2] * 6, "w": [1, 2, 0] * 8}, {"count": "n", "weight": "w", "missing": "drop"}),
        ({"t": pa.array([0.7, 0.7, 0.1, 2] * 6, pa.float32())}, {"time": "t", "horizon": 0.7}),
    ],
)
def test_untidy_columns_give_the_in_memory_tables(lazy, columns, keys):
    table, study = pa.table(CLEAN | columns), STUDY | keys
    assert_same(bedside.validate(lazy(table), **study), bedside.validate(table, **study))


@pytest.mark.parametrize(
    ("columns", "keys", "message"),
    [
        (spoilt("p", 1.5, 3), {}, "'p' has a risk outside 0 to 1 in 3 rows, such as '1.5'"),
        (spoilt("p", -np.inf), {}, "'p' has an infinite value in 1 row: '-inf'"),
        ({"p": [35.0, 10.0] * 12}, {}, 'Set `risk_scale = "percent"`'),
        (spoilt("p", np.nan, 2), {}, "'p' is missing in 2 rows"),
        (spoilt("y", 2, 2), {}, "'y' has a third value in 2 rows, such as '2'"),
        ({"y": ["a", "b"] * 12}, {}, "not clear which is the event"),
        ({"p": ["0.1", "0.2"] * 12}, {}, "'p' is of the type String.*Cast it"),
        ({"p": pa.array([None] * 24, pa.float64())}, {"missing": "drop"}, "No patient is left"),
        ({"t": [-1, 4] * 12}, {"time": "t", "horizon": 2}, "'t' has a negative value in 12 rows"),
        ({"t": [1, 4] * 12}, {"time": "t", "horizon": 9}, "beyond the follow-up"),
        ({"n": [1.5, 2] * 12}, {"count": "n"}, "'n' has a count that is not whole in 12 rows"),
        ({"n": [10**14] * 24}, {"count": "n"}, "'n' adds up to more than the limit"),
        ({"g": [1, 5, np.inf] * 8}, {"cuts": {"g": [3]}}, "'g' has an infinite value in 8 rows"),
        ({"g": [1, 5, -np.inf] * 8}, {"cuts": {"g": [3]}}, "'g' has an infinite value in 8 rows"),
        ({"id": list(range(24))}, {"by": "id"}, "looks like a patient identifier"),
        ({"g": [[1]] * 24}, {"by": "g"}, "holds lists"),
        ({}, {"risk": "pp"}, "There is no column 'pp'"),
    ],
)
def test_bad_values_are_refused_with_their_column_count_and_an_example(lazy, columns, keys, message):
    with pytest.raises(bedside.InputError, match=message):
        bedside.validate(lazy(pa.table(CLEAN | columns)), **STUDY | keys)


def test_a_frame_without_rows_is_refused(lazy):
    with pytest.raises(bedside.InputError, match="no patients"):
        bedside.validate(lazy(pa.table(CLEAN).slice(0, 0)), **STUDY)


@pytest.mark.parametrize("name", ['p"; DROP TABLE t; --', "a.b", "^.*$", "patients", "c0", "it's `x`"])
def test_a_column_name_is_only_text(lazy, name):
    table = pa.table({"y": CLEAN["y"], name: CLEAN["p"]})
    result = bedside.validate(lazy(table), **STUDY | {"risk": name})
    assert estimate(result, "tp", model=name) == 8


def test_a_name_that_a_join_repeats_matters_only_if_the_study_uses_it():
    left = duckdb.connect().from_arrow(pa.table(CLEAN))
    assert estimate(bedside.validate(left.project("*, 1 AS id, 2 AS id"), **STUDY), "n") == 24
    with pytest.raises(bedside.InputError, match="'p' is repeated"):
        bedside.validate(left.project("*, 0.5 AS p"), **STUDY)


def test_a_read_only_database_gains_nothing(tmp_path):
    with duckdb.connect(tmp_path / "scores.db") as connection:
        connection.from_arrow(pa.table(CLEAN)).create("scores")
    with duckdb.connect(tmp_path / "scores.db", read_only=True) as connection:
        assert estimate(bedside.validate(connection.table("scores"), **STUDY), "n") == 24
        assert connection.sql("SHOW TABLES").fetchall() == [("scores",)]


def test_data_that_change_between_passes_are_refused():
    sample = duckdb.connect().sql("SELECT range % 2 AS y, random() AS p FROM range(5000)")
    with pytest.raises(bedside.InputError, match="changed while it was being tallied"):
        bedside.validate(sample, **STUDY)
