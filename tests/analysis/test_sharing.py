import os
import subprocess
import sys

import loky
import numba
import numpy as np
import pandas as pd
import polars as pl
import pytest

import bedside
from bedside.analysis import sharing
from tests.helpers import simulate

SITES = sharing.MANY_GROUPS
KEYS = {"risk": ["old", "new"], "site": "site", "thresholds": [0.2, 0.4], "bootstrap": 40}


def sites(rows=1500):
    return simulate(rows).assign(site=np.arange(rows) % SITES)


@pytest.fixture
def pids(monkeypatch):
    """Makes any work worth processes, and gives those that have done some."""
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 2)
    monkeypatch.setattr(sharing, "WORTH_A_PROCESS", 1e-9)
    seen, real = [], sharing._in_processes

    def watched(work, tasks, processes):
        for pid, result in real(lambda task: (os.getpid(), work(task)), tasks, processes):
            seen.append(pid)
            yield result

    monkeypatch.setattr(sharing, "_in_processes", watched)
    return seen


@pytest.mark.parametrize(
    ("source", "keys"),
    [
        (
            sites(),
            {"outcome": "y", "prevalence": 0.1, "risk": "new", "marker": "old", "operating_point": "youden"},
        ),
        (pl.from_pandas(sites(12_000)).lazy(), {"outcome": "y", "prevalence": 0.1, "operating_point": 0.2}),
    ],
    ids=["in memory", "tallied"],
)
def test_processes_change_no_digit(source, keys, pids, monkeypatch):
    shared = bedside.validate(source, **KEYS | keys)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 1)
    alone = bedside.validate(source, **KEYS | keys)

    assert len(pids) == SITES - 2
    assert os.getpid() not in pids
    pd.testing.assert_frame_equal(
        shared.estimates, alone.estimates, check_exact=isinstance(source, pd.DataFrame)
    )
    pd.testing.assert_frame_equal(shared.findings, alone.findings)


def squares(work):
    done = []
    found = sharing.each_group(dict.fromkeys(range(SITES), 1), int, work, done.append)
    assert found == [group**2 for group in range(SITES)]
    assert sorted(done) == list(range(SITES))


def test_threads_do_the_work_where_processes_are_not_allowed(pids, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(loky, "ProcessPoolExecutor", refuse)

    squares(lambda group: group**2)

    assert not pids


def test_a_script_without_a_main_guard_runs_once_and_its_neighbours_do_not(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "statistics.py").write_text("print('the neighbour ran')")
    (tmp_path / "script.py").write_text(
        "import os\n"
        "from bedside.analysis import sharing\n"
        "sharing.WORTH_A_PROCESS = 1e-9\n"
        "pids = sharing.each_group(dict.fromkeys(range(20), 1), int, lambda _: os.getpid(), int)\n"
        "print(pids.count(os.getpid()))\n"
    )

    run = subprocess.run(
        [sys.executable, tmp_path / "script.py"],
        cwd=tmp_path / "data",
        env=os.environ | {"NUMBA_NUM_THREADS": "2"},
        capture_output=True,
        text=True,
    )

    assert (run.stdout, run.stderr) == ("2\n", "")
