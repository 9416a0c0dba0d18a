"""Tallies at scale: `time` for 100 million rows through DuckDB, `accuracy` against the in-memory result.

python benchmarks/scale.py time [--rows N] [--study NAME]
python benchmarks/scale.py accuracy [--rows N] [--study NAME]
"""

import argparse
import multiprocessing
import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
from patients import HORIZON, simulate

import bedside

PART = 2_000_000
MOST_MEMORY = 2e9
KEYS = ["model", "comparator", "by", "level", "band", "threshold", "measure"]
MODELS = {"risk": ["old", "new"], "thresholds": "0.05:0.5:0.05"}
FOLLOWED = {"time": "days", "horizon": HORIZON}
STUDIES = {
    "binary": {"outcome": "y", **MODELS},
    "subgroups": {"outcome": "y", "by": "group", **MODELS},
    "survival": {"outcome": "died", **FOLLOWED, **MODELS},
    "competing": {"outcome": "status", "event": 1, "competing": 2, **FOLLOWED, **MODELS},
}


def patients(rows, seed, rare=False):
    """With `rare`, every risk is under 1%. Every fifth censoring is recoded as a competing event."""
    table = simulate(rows, seed)
    if rare:
        table[["old", "new"]] /= 100
        table["y"] = (np.random.default_rng(seed).random(rows) < table.new).astype(int)
    table["status"] = table.died.mask((table.died == 0) & (table.index % 5 == 0), 2)
    return table.drop(columns="time")


def write(folder, rows, start):
    patients(min(PART, rows - start), start // PART).to_parquet(Path(folder) / f"part-{start}.parquet")


def run(folder, study):
    start = time.perf_counter()
    estimates = bedside.validate(folder, **STUDIES[study]).estimates
    seconds = time.perf_counter() - start
    empty = estimates.measure[estimates.note.str.contains("too wide|too many cells", na=False)].unique()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return seconds, time.process_time(), peak, ", ".join(empty)


def time_studies(rows, studies):
    """Prints the table of docs/warehouse.md. Each study has a new process, so its peak memory is its own."""
    fits, apart = True, partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn"))
    print("| `--study` | rows | clock time | processor time | peak memory |", "| --- " * 5 + "|", sep="\n")
    with TemporaryDirectory() as folder:
        with apart(min(os.cpu_count(), 4)) as pool:
            list(pool.map(partial(write, folder, rows), range(0, rows, PART)))
        for study in studies:
            with apart(1) as pool:
                seconds, busy, peak, empty = pool.submit(run, folder, study).result()
            name = f"`{study}`" + f", without {empty}" * bool(empty)
            print(f"| {name} | {rows:,} | {seconds:.0f} s | {busy:.0f} s | {peak / 1e9:.2f} GB |", flush=True)
            fits &= peak < MOST_MEMORY
    return fits


def errors(table, study):
    """By measure, the worst error of an estimate or a closed-form limit; NaN where it is left empty."""
    sources = table, duckdb.connect().from_df(table)
    exact, tallied = (bedside.validate(source, bootstrap=0, **study).estimates for source in sources)
    both = exact.merge(tallied, on=KEYS).dropna(subset="estimate_x")
    parts = [(both[f"{part}_x"] - both[f"{part}_y"]).abs() for part in ("estimate", "lower", "upper")]
    worst = pd.concat(parts, axis=1).max(axis=1)
    return worst.groupby(both.measure).max()


def measure_accuracy(rows, studies):
    found = {study: errors(patients(rows, 1), STUDIES[study]) for study in studies}
    if "binary" in studies:
        rare = STUDIES["binary"] | {"thresholds": "0.0005:0.005:0.0005"}
        found["under 1%"] = errors(patients(rows, 1, rare=True), rare)
    table = pd.DataFrame(found)
    print(table[~(table.max(axis=1) < 1e-9)].to_string(float_format="{:.0e}".format, na_rep="-"))
    return table.drop("heterogeneity", errors="ignore").max(axis=None) <= 1e-4


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["time", "accuracy"])
    parser.add_argument("--rows", type=int)
    parser.add_argument("--study", choices=STUDIES, action="append")
    asked = parser.parse_args()
    job, rows, studies = {
        "time": (time_studies, 100_000_000, ["binary", "subgroups", "survival"]),
        "accuracy": (measure_accuracy, 3_000_000, ["binary", "survival", "competing"]),
    }[asked.job]
    raise SystemExit(not job(asked.rows or rows, asked.study or studies))
