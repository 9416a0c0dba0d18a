"""A model before and after its update, on one screen."""

import textwrap
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from bedside.report.reading import Reading
from bedside.result import Tables

_CALIBRATION = ("oe_ratio", "calibration_intercept", "calibration_slope", "ici", "brier")
SUMMARISED = ("n", "events", *_CALIBRATION, "net_benefit")
"""The measures that the text shows."""
_USUAL_THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.5)
_MOST_THRESHOLDS = 5


def update_text(comparison: Tables, line: tuple[str, float, float], cohort: str | None, folds: int) -> str:
    """`comparison` has two models: the one that was updated, and then its out-of-fold update."""
    reading, study = Reading(comparison), comparison.study
    link, intercept, slope = line
    n, events = (reading.rows(name, cohort=None).estimate.iloc[0] for name in ("n", "events"))
    by = f" by {study.horizon:g} {study.time_unit or ''}".rstrip() if study.horizon else ""
    where = f" of the cohort {cohort}" if cohort else ""
    units = "rows" if study.patient else "patients"
    fitted = f"Recalibrated {reading.models[0]} to {n:,.0f} {units}{where}, with {events:,.0f} events{by}:"
    times = "" if slope == 1 else f"{slope:.4f} * "
    notes = [
        f"'After' is cross-validated in {folds} folds: each risk was updated without that patient. It is no "
        "external validation, so validate the new model in other patients."
    ]
    if study.bootstrap:
        notes.append(f"Intervals are {study.confidence * 100:g}%, and take the updated risks as given.")
    if not study.thresholds:
        notes.append("These thresholds are examples: give the clinically reasonable ones as `thresholds`.")
    return "\n\n".join(
        [
            f"{textwrap.fill(fitted, 80)}\n  {link}(new risk) = {intercept:z.4f} + {times}{link}(risk)",
            _table([("Calibration", "Before", "After"), *_calibration(reading)]),
            _table([("Net benefit at", "Treat all", "Before", "After", "Change"), *_benefit(reading)]),
            textwrap.fill(" ".join(notes), 80),
        ]
    )


def _calibration(reading: Reading) -> Iterator[tuple[str, ...]]:
    for measure in _CALIBRATION:
        cells = (_cell(reading.rows(measure, model, cohort=None).iloc[0], 3) for model in reading.models)
        yield reading.measure(measure).label, *cells


def _benefit(reading: Reading) -> Iterator[tuple[str, ...]]:
    before, after = reading.models
    stated, point = reading.study.thresholds or _USUAL_THRESHOLDS, reading.point(before, None)
    spaced = {stated[round(at)] for at in np.linspace(0, len(stated) - 1, _MOST_THRESHOLDS)}
    curves = [
        reading.rows("net_benefit", model, cohort=None, comparator=comparator)
        for model, comparator in (("treat_all", None), (before, None), (after, None), (after, before))
    ]
    for threshold in sorted(spaced if point is None else spaced | {point}):
        *own, change = (curve[curve.threshold == threshold].iloc[0] for curve in curves)
        yield f"{threshold:g}", *(_number(row.estimate, 4) for row in own), _cell(change, 4)


def _number(value: float, digits: int) -> str:
    return "undefined" if np.isnan(value) else f"{value:z.{digits}f}"


def _cell(row: "pd.Series[Any]", digits: int) -> str:
    estimate, lower, upper = (_number(row[part], digits) for part in ("estimate", "lower", "upper"))
    return estimate if np.isnan(row.lower) else f"{estimate} ({lower} to {upper})"


def _table(rows: list[tuple[str, ...]]) -> str:
    # A space stands in for a missing minus sign, so that decimal points line up.
    rows = [(first, *(cell if cell[0] == "-" else f" {cell}" for cell in cells)) for first, *cells in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(" ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
