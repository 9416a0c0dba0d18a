"""A real Spark cluster, with two executors in processes of their own."""

import os
import shutil
import sys
import time
from importlib.util import find_spec

import pytest

import bedside
from tests.helpers import COMPETING
from tests.tallies import FROM_A_TALLY, assert_same, warehouse

LOOPBACK = "127.0.0.1"
pytestmark = [
    pytest.mark.skipif(
        not (find_spec("pyspark") and shutil.which("java")) and not os.environ.get("BEDSIDE_REQUIRE_SPARK"),
        reason="Spark needs Java, and pip install '.[spark]'",
    ),
    # PySpark leaves its sockets to the garbage collector, and warns of each new version of pandas.
    pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:::pyspark"),
]


@pytest.fixture
def spark(tmp_path, monkeypatch):
    import pyspark
    from pyspark.sql import SparkSession

    # The workers keep their files under Spark's home, so they get one of their own.
    home = tmp_path / "spark"
    home.mkdir()
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(f"{pyspark.__path__[0]}/{part}")
    environment = {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": LOOPBACK,
        "SPARK_LOCAL_HOSTNAME": "localhost",
        "SPARK_LOCAL_DIRS": str(tmp_path),
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_PYTHON": sys.executable,
    }
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    settings = {
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.master.rest.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(tmp_path / "warehouse"),
    }
    session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings).getOrCreate()
    yield session
    session.stop()


def executors(spark):
    """Those that have joined, without the driver."""
    return spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() - 1


def test_two_executors_give_the_in_memory_tables(spark, tmp_path):
    patients = warehouse(40_000).rename(columns={"new": "v2.`risk`"})
    patients.loc[::97, "old"] = float("nan")
    patients["old"] = patients.old.astype("float32")
    patients["status"] = patients.status.map({0: "alive", 1: "relapsed", 2: "died"})
    for part in range(4):
        patients[part::4].to_parquet(tmp_path / f"{part}.parquet", coerce_timestamps="us")
    deadline = time.monotonic() + 120
    while executors(spark) < 2 and time.monotonic() < deadline:
        time.sleep(0.2)
    assert executors(spark) == 2
    study = COMPETING | {
        "event": "relapsed",
        "competing": "died",
        "censored": "alive",
        "risk": ["old", "v2.`risk`"],
        "thresholds": [0.1, 0.2, 0.35],
        "date": "seen",
        "period": "year",
        "cuts": {"level": [50]},
        "missing": "drop",
        "bootstrap": 0,
    }
    tallied = bedside.validate(spark.read.parquet(str(tmp_path / "*.parquet")), **study)
    assert_same(tallied, bedside.validate(patients, **study))
    assert tallied.estimates.note.str.contains(FROM_A_TALLY).any()
