import numba
import numpy as np
import pandas as pd
import polars as pl
import pytest

import bedside
from bedside.analysis import sharing, workers
from tests.helpers import SURVIVAL, simulate

SITES = sharing.MANY_GROUPS
KEYS = {"risk": ["old", "new"], "site": "site", "thresholds": [0.2, 0.4], "bootstrap": 40}
MARKED = {"risk": "new", "marker": "old", "operating_point": "youden"}
CASE_CONTROL = {"outcome": "y", "prevalence": 0.1}


def sites(rows=1500):
    return simulate(rows).assign(site=np.arange(rows) % SITES)


@pytest.mark.parametrize(
    ("source", "keys"),
    [
        (sites(), CASE_CONTROL | MARKED),
        (sites(), SURVIVAL | MARKED | {"patient": "id", "weight": "weight"}),
        (pl.from_pandas(sites(12_000)).lazy(), CASE_CONTROL | {"operating_point": 0.2}),
    ],
    ids=["case-control", "survival", "tallied"],
)
def test_processes_change_no_digit(source, keys, monkeypatch):
    answers, ask = [], workers._answer
    monkeypatch.setattr(workers, "_answer", lambda *call: answers.append(found := ask(*call)) or found)
    monkeypatch.setattr(sharing, "WORTH_A_PROCESS", 1e-9)

    results = []
    for threads in (2, 1):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        results.append(bedside.validate(source, **KEYS | keys).estimates)

    assert len(answers) == SITES - 2
    # An engine's own sums differ from run to run, in their last bits.
    pd.testing.assert_frame_equal(*results, check_exact=isinstance(source, pd.DataFrame))
