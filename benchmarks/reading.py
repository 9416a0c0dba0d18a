"""Reading and checking a large CSV file, against a bare `pandas.read_csv` of the same file.

python benchmarks/reading.py [ROWS]
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from bedside.data import load
from bedside.study import Study

REPEATS = 3
MODELS = {"outcome": "died", "risk": ["old", "new"]}
STUDIES = {
    "outcome and two models": MODELS,
    "with follow-up, a subgroup and months": MODELS
    | {"time": "days", "horizon": 365, "by": "sex", "date": "seen", "period": "month"},
}


def write(path: Path, rows: int) -> None:
    rng = np.random.default_rng(1)
    risk = rng.beta(2, 8, rows)
    columns = {
        "id": np.arange(rows),
        "died": rng.binomial(1, risk),
        "days": rng.integers(1, 2000, rows),
        "old": risk.round(3),
        "new": risk,
        "sex": pl.Series(["female", "male"]).gather(rng.integers(0, 2, rows)),
        "seen": np.datetime64("2020-01-01") + rng.integers(0, 1500, rows),
    }
    pl.DataFrame(columns).write_csv(path)


def timed(run: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of all cores together: other work on the machine hardly changes those."""
    clock, cores = time.perf_counter(), time.process_time()
    run()
    return time.perf_counter() - clock, time.process_time() - cores


def main(rows: int = 5_000_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "patients.csv"
        write(path, rows)
        runs = {"pandas.read_csv": partial(pd.read_csv, path)}
        runs |= {f"bedside, {name}": partial(load, Study.of(keys), path) for name, keys in STUDIES.items()}
        # Taking turns spreads other work on the machine evenly over the runs.
        turns = [[timed(run) for run in runs.values()] for _ in range(REPEATS)]
        print(f"{rows:,} rows, {path.stat().st_size / 1e6:.0f} MB, best of {REPEATS}")
    best = np.min(turns, axis=0)
    for name, seconds, ratios in zip(runs, best, best / best[0], strict=True):
        print(
            f"{name:48} {seconds[0]:5.2f} s {ratios[0]:5.2f} x   CPU {seconds[1]:5.2f} s {ratios[1]:5.2f} x"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
