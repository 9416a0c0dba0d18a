"""Simulated patients for the benchmarks, and the timer that they share."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd

HORIZON = 1825
THRESHOLDS = [step / 100 for step in range(1, 100)]


def simulate(n, seed=1, level=-1.5):
    """Two models with continuous risks; follow-up both continuous (`time`) and in whole `days`."""
    rng = np.random.default_rng(seed)
    x, u = rng.normal(size=(2, n))
    new, old = 1 / (1 + np.exp(-level - x - 0.5 * u)), 1 / (1 + np.exp(-level - 0.05 - 0.95 * x))
    event, lost = rng.exponential(-HORIZON / np.log1p(-new)), rng.uniform(365, 4400, n)
    follow_up = np.minimum(event, lost)
    return pd.DataFrame(
        {
            "y": (event <= HORIZON).astype(int),
            "old": old,
            "new": new,
            "time": follow_up,
            "days": np.ceil(follow_up),
            "died": (event <= lost).astype(int),
            "group": rng.integers(0, 8, n),
        }
    )


def command(*words, **keys):
    """A run of `bedside`, from start to end, with the keys as flags."""
    flags = [
        f"--{key.replace('_', '-')}={value}"
        for key, values in keys.items()
        for value in (values if isinstance(values, list) else [values])
    ]
    done = subprocess.run([sys.executable, "-m", "bedside", *words, *flags], capture_output=True, text=True)
    if done.returncode in (1, 2):  # the others are verdicts
        raise SystemExit(done.stderr)


def seconds(job):
    """As a cell of a table: the faster of two runs, or a single long one."""
    times = []
    while len(times) < 2 and sum(times) < 8:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return f"{min(times):.{1 if min(times) > 1 else 2 if min(times) > 0.1 else 3}f} s"


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def timed(job, budget=3.0):
    """The best time of as many runs as fit in `budget` seconds, after one that warms up; and the answer."""
    answer, times = job(), []
    while sum(times) < budget and len(times) < 200:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times), answer
