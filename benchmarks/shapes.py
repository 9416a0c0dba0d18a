"""The whole default study on many shapes of data, and how its time and memory grow.

python benchmarks/shapes.py           at 1,000 and 100,000 rows, from Python and by the command
python benchmarks/shapes.py growth    at 1 and 10 million rows
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import numpy as np
from patients import HORIZON, command, row, seconds, simulate

import bedside

BINARY = {"outcome": "y", "risk": ["old", "new"]}
TIMED = BINARY | {"outcome": "died", "time": "time", "horizon": HORIZON}
TEN = [f"m{number}" for number in range(10)]


def uniform(low, high):
    return lambda data: np.random.default_rng(2).uniform(low, high, len(data))


def one_per(rows):
    return lambda data: np.random.default_rng(2).integers(0, len(data) // rows, len(data))


def columns(**new):
    return lambda n: simulate(n).assign(**new)


def ten_models(n):
    data, rng = simulate(n), np.random.default_rng(2)
    return data.assign(**{name: data.new * rng.uniform(0.7, 1, n) for name in TEN})


SHAPES = {
    "binary": (simulate, BINARY),
    "continuous times": (simulate, TIMED),
    "whole days": (simulate, TIMED | {"time": "days"}),
    "competing events": (
        columns(died=lambda d: np.where(d.died | (d.group > 1), d.died, 2)),
        TIMED | {"event": 1, "competing": 2},
    ),
    "rare events": (partial(simulate, level=-5.5), BINARY),
    "heavy ties": (lambda n: simulate(n).round(2), BINARY),
    "sorted input": (lambda n: simulate(n).sort_values("new"), BINARY),
    "weights": (columns(w=uniform(1, 5)), BINARY | {"weight": "w"}),
    "weights and times": (columns(w=uniform(1, 5)), TIMED | {"weight": "w"}),
    "20 rows per patient": (columns(id=one_per(20)), BINARY | {"patient": "id"}),
    "a marker and a chosen threshold": (
        simulate,
        BINARY | {"risk": "new", "marker": "old", "operating_point": "youden"},
    ),
    "times and a chosen threshold": (simulate, TIMED | {"operating_point": "youden"}),
    "ten models": (ten_models, BINARY | {"risk": TEN}),
    "text labels, 8 subgroups": (
        columns(y=lambda d: np.where(d.y, "Yes", "no"), group=lambda d: "ward " + d.group.astype(str)),
        BINARY | {"by": "group"},
    ),
    "a site per 200 rows": (columns(site=one_per(200)), BINARY | {"site": "site"}),
}
GROWING = [
    "binary",
    "continuous times",
    "competing events",
    "weights and times",
    "20 rows per patient",
    "ten models",
]


def both_ways(name, n):
    """The command also reads a CSV file, and writes the tables and three reports."""
    make, keys = SHAPES[name]
    data = make(n)
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(f"{folder}/data.csv", index=False)
        yield seconds(partial(bedside.validate, data, **keys))
        yield seconds(partial(command, "validate", f"{folder}/data.csv", out=f"{folder}/out", **keys))


def grown(name, n):
    """Seconds, and the peak of what the study allocates, in bytes a row."""
    make, keys = SHAPES[name]
    bedside.validate(make(50_000), **keys)
    data = make(n)
    tracemalloc.start()  # which costs little beside arrays of this size
    start = time.perf_counter()
    bedside.validate(data, **keys)
    return f"{time.perf_counter() - start:.1f} s, {tracemalloc.get_traced_memory()[1] / n:.0f} bytes a row"


if __name__ == "__main__":
    if not sys.argv[1:]:
        row("shape", "1,000 rows: Python", "command", "100,000 rows: Python", "command")
        row("---", *["--:"] * 4)
        for name in SHAPES:
            row(name, *both_ways(name, 1000), *both_ways(name, 100_000))
    elif sys.argv[1] == "growth":
        row("shape", "1 million rows", "10 million")
        row("---", "--:", "--:")
        for name in GROWING:
            runs = ([sys.executable, __file__, name, str(10**power)] for power in (6, 7))
            row(name, *(subprocess.check_output(run, text=True).strip() for run in runs))
    else:
        print(grown(sys.argv[1], int(sys.argv[2])))
