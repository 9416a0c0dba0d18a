"""The tables of a validation. All hold aggregates: none lists patients or their identifiers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from bedside.study import Study

Columns = dict[str, Literal["text", "number", "flag"]]
Part = Mapping[str, Any]
"""Some rows of a table: for each column, an array or one value for them all. What is left out is empty."""

LEAST = 5
"""The fewest patients behind a step of a curve, a bar or a risk group that is shown."""
OF_LOTS = "_of_lots"
"""Ends the name of an `interval` whose resamples drew random lots of patients."""
TEXT = pd.StringDtype(na_value=np.nan)


def columns(spec: str) -> Columns:
    """Names in order; `name:text` and `name:flag` are not numbers."""
    pairs = ((*column.split(":"), "number")[:2] for column in spec.split())
    return dict(pairs)  # type: ignore[arg-type]


_WHERE = "cohort:text model:text comparator:text horizon by:text level:text"
COLUMNS = {
    "estimates": columns(
        f"{_WHERE} band threshold measure:text estimate lower upper p_value "
        "interval:text basis:text note:text"
    ),
    "curves": columns("cohort:text model:text horizon curve:text band x x_end y lower upper patients"),
    "reclassification": columns(
        "cohort:text model:text comparator:text horizon threshold comparator_threshold "
        "comparator_flags:flag model_flags:flag patients events observed_risk"
    ),
    "requirements": columns(
        f"{_WHERE} requirement:text measure:text threshold estimate lower upper basis:text "
        "status:text p_adjusted decisive:flag note:text"
    ),
    "findings": columns(
        f"{_WHERE} topic:text finding:text measure:text low high threshold estimate lower upper p_value"
    ),
    "flow": columns("step:text reason:text patients events outcome_missing"),
    "characteristics": columns(
        "cohort:text variable:text level:text patients missing share mean sd median q1 q3 "
        "standardized_difference"
    ),
    "models": columns("model:text kind:text horizon comparator:text harm"),
    "measures": columns("measure:text label:text family:text per:text better:text unit:text definition:text"),
}


def frame(layout: Columns, parts: Sequence[Part]) -> pd.DataFrame:
    """The table that is made of these parts, with every column of the layout."""
    sizes = [
        max([len(v) for v in part.values() if type(v) is np.ndarray and v.ndim], default=1) for part in parts
    ]
    stops = np.cumsum(sizes, dtype=np.intp).tolist()
    places, rows = [slice(stop - size, stop) for size, stop in zip(sizes, stops, strict=True)], sum(sizes)
    table: dict[str, Any] = {}
    for name, kind in layout.items():
        values = [part.get(name) for part in parts]
        if kind == "text":
            table[name] = _texts(values, sizes)
            continue
        table[name] = column = np.full(rows, np.nan) if kind == "number" else np.zeros(rows, np.bool_)
        for place, value in zip(places, values, strict=True):
            if value is not None:
                column[place] = value
        if kind == "number":
            column += 0.0  # no negative zero
    return pd.DataFrame(table, copy=False)


def _texts(values: list[Any], sizes: list[int]) -> Any:
    """Each text is converted once, however many rows it stands for."""
    texts: list[str | None] = []
    repeats: list[int] = []
    for value, size in zip(values, sizes, strict=True):
        several = type(value) is np.ndarray
        texts += value.tolist() if several else [value]
        repeats += [1] * size if several else [size]
    array = pa.array([text or None for text in texts], pa.large_string())
    if len(texts) != sum(sizes):
        array = array.take(np.repeat(np.arange(len(texts)), repeats))
    return TEXT.__from_arrow__(array)  # type: ignore[attr-defined]


@dataclass(frozen=True, eq=False, repr=False)
class Tables:
    """What a validation found. Each table is a pandas frame."""

    study: Study
    version: str
    """The version of bedside that computed it."""
    data_sha256: str
    estimates: pd.DataFrame
    curves: pd.DataFrame
    reclassification: pd.DataFrame
    requirements: pd.DataFrame
    findings: pd.DataFrame
    flow: pd.DataFrame
    characteristics: pd.DataFrame
    models: pd.DataFrame
    measures: pd.DataFrame

    @property
    def status(self) -> int:
        """The command's exit status: 3 if a requirement is not met or no threshold meets the constraints,
        4 if a requirement is inconclusive, otherwise 0."""
        judged = set(self.requirements.status[self.requirements.decisive])
        if "not_met" in judged or (self.findings.finding == "unreachable").any():
            return 3
        return 4 if "inconclusive" in judged else 0
