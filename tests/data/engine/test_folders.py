"""A folder of Parquet files."""

import subprocess
import sys

import pandas as pd
import pytest

import bedside
from tests.helpers import estimate
from tests.tallies import assert_same, warehouse

PATIENTS = warehouse(600)
STUDY = {"outcome": "y", "risk": "new", "thresholds": 0.2, "bootstrap": 0}


@pytest.fixture
def folder(tmp_path):
    PATIENTS.to_parquet(tmp_path / "scores [1]", partition_cols=["ward"])
    return tmp_path / "scores [1]"


def test_partitions_are_columns_and_a_writers_own_files_are_not_data(folder):
    (folder / "_SUCCESS").touch()
    (folder / "_temporary").mkdir()
    PATIENTS.to_parquet(folder / "_temporary" / "unfinished.parquet")
    first = next(folder.glob("ward=A/*"))
    first.rename(first.with_name("000000_0"))
    assert_same(
        bedside.validate(folder, **STUDY, site="ward"), bedside.validate(PATIENTS, **STUDY, site="ward")
    )


def test_the_command_takes_a_folder(folder, tmp_path):
    flags = ["--outcome=y", "--risk=new", "--bootstrap=0", "--format=csv", f"--out={tmp_path / 'out'}"]
    subprocess.run([sys.executable, "-m", "bedside", "validate", folder, *flags], check=True)
    assert estimate(bedside.load(tmp_path / "out"), "events") == PATIENTS.y.sum()


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "-08:00", "+05:30", "-03:30"])
def test_periods_follow_the_calendar_of_the_saved_time_zone(tmp_path, zone):
    midnight = pd.Timestamp("2025-01-01", tz=zone)
    patients = PATIENTS.assign(
        sent=midnight.tz_convert("UTC"), seen=midnight + pd.to_timedelta(PATIENTS.index - 200, "min")
    )
    patients[["sent", "seen", "y", "new"]].to_parquet(tmp_path / "all.parquet")
    result = bedside.validate(tmp_path, **STUDY, date="seen", period="year")
    assert estimate(result, "n", by="seen", level="2024") == 200


def test_a_duration_is_not_taken_for_a_number_of_microseconds(tmp_path):
    PATIENTS.assign(time=pd.to_timedelta(PATIENTS.id % 9, "D")).to_parquet(tmp_path / "all.parquet")
    with pytest.raises(bedside.InputError, match="'time' is of the type Duration"):
        bedside.validate(tmp_path, **STUDY, time="time", horizon=5)


@pytest.mark.parametrize("name", ['p"; DROP TABLE t; --', "a.b", "#1", "*"])
def test_a_column_name_is_only_text(tmp_path, name):
    PATIENTS.rename(columns={"new": name}).to_parquet(tmp_path / "all.parquet")
    result = bedside.validate(tmp_path, **STUDY | {"risk": name})
    assert estimate(result, "mean_risk", model=name) == pytest.approx(PATIENTS.new.mean())


def test_a_file_without_a_column_is_a_gap(tmp_path):
    PATIENTS.to_parquet(tmp_path / "a.parquet")
    PATIENTS[:7].drop(columns="new").to_parquet(tmp_path / "b.parquet")
    with pytest.raises(bedside.InputError, match="'new' is missing in 7 rows"):
        bedside.validate(tmp_path, **STUDY)


@pytest.mark.parametrize(
    ("name", "message"), [("ward=A/cut.parquet", "Cannot read the Parquet files"), ("_delta_log", "Delta")]
)
def test_a_damaged_file_or_a_versioned_table_is_refused(folder, name, message):
    (folder / name).write_bytes(b"PAR1 and no more")
    with pytest.raises(bedside.InputError, match=message):
        bedside.validate(folder, **STUDY)


def test_a_folder_of_other_files_is_refused(tmp_path):
    PATIENTS.to_csv(tmp_path / "patients.csv")
    with pytest.raises(bedside.InputError, match="without Parquet files"):
        bedside.validate(tmp_path, **STUDY)


def test_without_duckdb_the_message_says_how_to_install_it(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(bedside.InputError, match="pip install duckdb"):
        bedside.validate(folder, **STUDY)
