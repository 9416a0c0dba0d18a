import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import bedside
from bedside.data import from_arrays
from bedside.errors import InputError


@pytest.mark.parametrize(
    "outcome",
    [
        [1, None, 0],
        [True, None, False],
        ["yes", float("nan"), "no"],
        np.ma.masked_array([1, 1, 0], [False, True, False]),
        pd.Series([1, pd.NA, 0], dtype=object),
        pd.Series([1, None, 0], dtype="Int8"),
        pd.Series([1, None, 0], dtype="int64[pyarrow]"),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Categorical(["Yes", None, "No"], ["Yes", "Unused", "No"]),
        pl.Series([1, None, 0]),
        pl.Series(["yes", None, "no"], dtype=pl.Categorical),
        pl.Series(["yes", None, "no"], dtype=pl.Enum(["no", "yes"])),
        pa.chunked_array([[1.0], [None, 0.0]]),
    ],
)
def test_each_library_s_gap_is_missing(loaded, outcome):
    patients = loaded({"y": outcome, "p": [0.3, 0.2, 0.1]}, missing="drop")

    assert patients.status.tolist() == [1, 0]


@pytest.mark.parametrize(
    "risk",
    [
        np.float16([0.35, 0.1]),
        np.array([0.35, 0.1], ">f8"),
        [np.float32(0.35), np.float32(0.1)],
        pd.Series([np.float32(0.35), "10%"], dtype=object),
        pd.Series([0.35, 0.1], dtype="Float32"),
        pl.Series([0.35, 0.1], dtype=pl.Float32),
        pa.array([Decimal("0.35"), Decimal("0.10")]),
        [Decimal("0.35"), Decimal("0.10")],
        np.array([[0.65, 0.35], [0.9, 0.1]])[:, 1],
    ],
)
def test_a_risk_is_the_decimal_that_its_user_sees(risk):
    assert from_arrays([1, 0], risk).models["risk"].values.tolist() == [0.35, 0.1]


def test_32_bit_floats_widen_to_the_decimals_that_numpy_prints():
    rng = np.random.default_rng(1)
    typed = np.arange(10_001) / 10_000
    scores = np.float32([*typed, *(rng.normal(size=20_000) * 10.0 ** rng.integers(-9, 6, 20_000))])

    widened = from_arrays(np.ones(len(scores)), scores, kind="marker").models["risk"].values

    assert widened[: len(typed)].tolist() == typed.tolist()
    assert widened.tolist() == scores.astype(str).astype(float).tolist()


def test_clean_numbers_are_not_copied_and_nothing_is_changed(loaded):
    frame = pd.DataFrame({"y": ["yes", None, "no"], "p": [30.0, 20.0, 10.0], " g": ["a", "A ", None]})
    before, risk = frame.copy(), np.array([0.3, 0.1])

    loaded(frame, risk_scale="percent", by="g", missing="drop")

    pd.testing.assert_frame_equal(frame, before)
    assert np.shares_memory(loaded({"y": [1, 0], "p": risk}).models["p"].values, risk)


def test_a_repeated_name_matters_only_if_the_study_uses_it(loaded, refusal):
    frame = pd.DataFrame([[1, 0.3, 5, 6]], columns=["y", "p", "x", "x"])

    assert len(loaded(frame).status) == 1
    assert "columns 3 and 4" in refusal(frame, by="x")


def test_an_exact_name_wins_and_two_near_ones_are_refused(loaded, refusal):
    assert loaded({"y": [1], "P": [0.1], "p": [0.3]}).models["p"].values.tolist() == [0.3]
    assert "repeated" in refusal({"y": [1], "P": [0.1], "p ": [0.3]})


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (pl.LazyFrame({"y": [1], "p": [0.3]}), "Collect it first"),
        (np.zeros((3, 2)), "is a ndarray"),
        ({"y": [1, 0], "p": [0.3]}, "'y' has 2 values and 'p' has 1"),
        ({"y": [1, 0], "p": 0.3}, "single value"),
        (pl.DataFrame({"y": [1], "p": [[0.7, 0.3]]}), "lists or records"),
        (pd.DataFrame({"y": [], "p": []}), "no rows"),
        ({"y": [1], "p": pd.to_timedelta([3], "D")}, "durations"),
    ],
)
def test_what_is_no_table_of_patients_is_refused(refusal, data, said):
    assert said in refusal(data)


def test_a_frame_s_digest_follows_only_the_columns_in_use(loaded):
    data = {"y": ["yes", "no"], "p": [0.3, 0.1]}

    assert loaded(data).digest() == loaded({**data, "unused": [1, 2]}).digest()
    assert loaded(data).digest() != loaded({**data, "y": ["no", "yes"]}).digest()
    assert loaded(data).digest() != loaded({**data, "p": [0.3, 0.2]}).digest()


def test_arrays_with_follow_up_keep_their_codes_and_lose_rows_of_no_weight():
    patients = from_arrays(
        [1, 2, 0, 1],
        [0.4, 0.3, 0.2, 0.1],
        time=[1, 2, 6, 3],
        horizon=5,
        competing=2,
        sample_weight=[1, 2, 3, 0],
    )

    assert patients.status.tolist() == [1, 2, 0]
    assert (patients.time.tolist(), patients.weight.tolist()) == ([1, 2, 6], [1, 2, 3])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"risk": [[0.7, 0.3], [0.9, 0.1]]}, r"\[:, 1\]"),
        ({"risk": pd.DataFrame({"p": [0.3, 0.1]})}, r"shape \(2, 1\)"),
        ({"risk": [0.3]}, "same length"),
        ({"risk": [0.3, np.nan]}, "missing in row 2"),
        ({"risk": [0.3, 7]}, "outside 0 to 1"),
        ({"risk": [-3, np.inf], "kind": "marker"}, "infinite"),
        ({"outcome": [1, 2]}, "`event`"),
        ({"outcome": [], "risk": []}, "empty"),
        ({"time": [1, 2]}, "go together"),
        ({"time": [1, 2], "horizon": 3}, "beyond the follow-up"),
        ({"time": [1, 2], "horizon": "soon"}, "one number above 0"),
        ({"competing": 0}, "need `time`"),
        ({"sample_weight": [0, 0]}, "Every `sample_weight` is 0"),
        ({"sample_weight": [1, -1]}, "negative"),
    ],
)
def test_wrong_arrays_are_refused(arguments, said):
    with pytest.raises(InputError, match=said):
        from_arrays(**{"outcome": [1, 0], "risk": [0.3, 0.1], **arguments})


def test_arrays_need_no_pandas():
    script = (
        "import sys; from bedside.data import from_arrays; from_arrays(['yes', 'no'], [0.3, 0.1]);"
        "sys.exit('pandas' in sys.modules)"
    )

    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_pandas_periods_and_intervals_are_levels_as_they_read(loaded):
    frame = pd.DataFrame(
        {"y": [1, 0], "p": [0.3, 0.1], "month": pd.period_range("2024-01", periods=2, freq="M")}
    )
    frame["change"] = pd.cut([-1, -20], [-30, -5, 0])

    groups = loaded(frame, by=["month", "change"]).groups

    assert groups["month"].levels == ("2024-01", "2024-02")
    assert groups["change"].levels == ("(-30, -5]", "(-5, 0]")


def test_series_with_one_index_in_two_orders_are_not_matched_by_position():
    frame = pd.DataFrame({"y": [1, 0, 0], "p": [0.9, 0.2, 0.1]})

    with pytest.raises(InputError, match="'y' and 'p' have one index in two orders"):
        bedside.validate({"y": frame.y, "p": frame.p.sort_values()}, outcome="y", risk="p")
