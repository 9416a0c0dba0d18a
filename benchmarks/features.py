"""Everything but the default study, on 1,000 and on a million rows, from Python and by the command.

python benchmarks/features.py
"""

import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
from patients import HORIZON, command, row, seconds, simulate
from sklearn.linear_model import LogisticRegression

import bedside

STUDY = {"outcome": "y", "risk": "new"}
TIMED = STUDY | {"outcome": "died", "time": "time", "horizon": HORIZON}
WATCHED = STUDY | {"date": "seen", "operating_point": 0.2, "by": "group"}
PLANNED = {"prevalence": 0.2, "auc": 0.75, "oe_width": 0.2, "slope_width": 0.3}
EQUATION = """name = "formula"
type = "logistic"
intercept = -0.1
inputs = { old = { range = [0, 1] }, days = { range = [0, 9999] } }
terms = { "logit(old)" = 0.9, "rcs(days, [300, 900, 2000, 4000], 1)" = 0.00001 }
"""


def jobs(n):
    """Each feature's call and command, in a folder of their own."""
    data = simulate(n).assign(seen=np.datetime64("2024-01-01") + np.arange(n) * 731 // n)
    data.to_csv("data.csv", index=False)
    data.to_parquet("data.parquet")
    Path("parts").mkdir()
    data.to_parquet("parts/all.parquet")
    Path("formula.toml").write_text(EQUATION)
    result = bedside.validate(data, **STUDY | {"risk": ["old", "new"]}, by="group", operating_point=0.2)
    result.save("saved")

    def both(verb, keys, file="data.csv", source=data, **flags):
        return partial(getattr(bedside, verb), source, **keys), partial(command, verb, file, **keys, **flags)

    yield "an equation's study", *both("validate", {"outcome": "y", "equation": "formula.toml"}, format="csv")
    yield "a Parquet file", *both("validate", STUDY, "data.parquet", "data.parquet", format="csv")
    yield "a Parquet folder, tallied", *both("validate", STUDY, "parts", "parts", format="csv")
    yield "`monitor`, 8 subgroups", *both("monitor", WATCHED, out="watched")
    yield "`recalibrate`", *both("recalibrate", STUDY | {"method": "slope"}, out="new.toml")
    yield "`recalibrate`, censored", *both("recalibrate", TIMED | {"method": "slope"}, out="new.toml")
    yield (
        "`predict`",
        partial(bedside.Equation.load("formula.toml").predict, data),
        partial(command, "predict", "formula.toml", "data.csv", out="risks.csv"),
    )
    fitted = partial(bedside.cross_validate, LogisticRegression(), data[["old", "new"]], data.y)
    yield "`cross_validate`, fits included", fitted, None
    yield "`decision_curve`", partial(bedside.decision_curve, data, **STUDY), None
    yield "`save` and `load`", lambda: bedside.load(result.save("again")[0].parent), None
    for kind in ("html", "pdf", "docx", "xlsx"):
        written = partial(result.report, kind, format=kind)
        yield f"reports as {kind}, 8 subgroups", written, partial(command, "report", "saved", format=kind)
    for name, keys in (("`samplesize`", PLANNED), ("`samplesize`, censored", PLANNED | {"censoring": 0.3})):
        yield name, partial(bedside.sample_size, **keys), partial(command, "samplesize", **keys)


def times(n):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        return {name: [seconds(job) if job else "" for job in both] for name, *both in jobs(n)}


if __name__ == "__main__":
    small, large = times(1000), times(1_000_000)
    row("feature", "1,000 rows: Python", "command", "1 million rows: Python", "command")
    row("---", *["--:"] * 4)
    for name in small:
        row(name, *small[name], *large[name])
