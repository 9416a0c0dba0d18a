"""Validating models from Python."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import bedside
from bedside.analysis.validation import analyse
from bedside.api.progress import progress
from bedside.api.result import Result
from bedside.api.source import study_and_data
from bedside.data import load
from bedside.data.frames import is_lazy
from bedside.study import Study

NET_BENEFIT = (
    "n",
    "events",
    "observed_risk",
    "net_benefit",
    "net_benefit_gain",
    "standardized_net_benefit",
    "net_interventions_avoided",
    "probability_useful",
    "evpi",
)


def validate(data: object = None, **keys: Any) -> Result:
    """Run a whole study. Nothing is written until `Result.save` or `Result.report`.

    `data` is a pandas, Polars or Arrow frame, a dict of arrays, or the path of a data file or a study file.
    A PySpark frame, a DuckDB relation, a Polars lazy frame or a folder of Parquet files is tallied where it
    is, and only counts come back.
    The keys are the flags of `bedside validate`, with underscores. Bad input raises `InputError`.

    >>> patients = {"cancer": [1, 1, 0, 0, 0], "psa": [0.9, 0.2, 0.2, 0.1, 0.1]}
    >>> result = validate(patients, outcome="cancer", risk="psa", thresholds=0.2, bootstrap=0)
    >>> result.get("net_benefit", model="psa").estimate
    0.35
    """
    study, frame = study_and_data(Study, data, keys)
    folder = study.data if frame is None else None
    if os.path.isdir(folder) if folder else is_lazy(frame):  # noqa: PTH112 (pathlib raises at a locked folder)
        from bedside.analysis.tallied import analyse_tallies

        with progress("Tallying and validating") as done:
            tables, of_tallies = analyse_tallies(study, folder or frame, done)
        return Result(study, bedside.__version__, of_tallies, **tables)
    with progress("Validating") as done, ThreadPoolExecutor(1) as aside:
        patients = load(study, frame)
        digest = aside.submit(patients.digest)
        tables = analyse(study, patients, done)
        return Result(study, bedside.__version__, digest.result(), **tables)


def decision_curve(data: object = None, **keys: Any) -> Result:
    """`validate`, for net benefit alone."""
    return validate(data, **{"measures": NET_BENEFIT, **keys})
