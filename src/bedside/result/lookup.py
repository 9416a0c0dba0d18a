"""One row of `estimates`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from bedside.errors import InputError, listed, suggestion
from bedside.result.tables import COLUMNS


class Estimate(NamedTuple):
    """An estimate with its interval. What is undefined is NaN, and the row's `note` says why."""

    estimate: float
    lower: float
    upper: float


def one_estimate(estimates: pd.DataFrame, measure: str, where: Mapping[str, object]) -> Estimate:
    """`where` has a value, or None, for each column that tells a measure's rows apart."""
    rows = estimates[estimates.measure == measure]
    if rows.empty:
        raise InputError(f"The result has no measure {measure!r}. {suggestion(measure, estimates.measure)}")
    given = {key: value for key, value in where.items() if value is not None}
    # Settled first, so that a difference, a subgroup or a band never stands in for a row that is absent.
    for keys in (["comparator"], ["by", "level"], ["band"]):
        empty = rows[keys[0]].isna()
        if given.keys().isdisjoint(keys) and empty.any():
            rows = rows[empty]
    for key, value in given.items():
        rows = _having(rows, key, value, measure)
    if len(rows) > 1:
        key = next(key for key in where if rows[key].nunique(dropna=False) > 1)
        raise InputError(f"{len(rows):,} rows of {measure!r} fit. Give `{key}`: {_options(rows[key])}.")
    return Estimate(*rows[list(Estimate._fields)].to_numpy()[0].tolist())


def _having(rows: pd.DataFrame, key: str, value: object, measure: str) -> pd.DataFrame:
    if COLUMNS["estimates"][key] == "text":
        found = rows[rows[key] == str(value)]
    else:  # 0.1 + 0.2 is the threshold 0.3.
        found = rows[np.isclose(rows[key], pd.to_numeric([str(value)], errors="coerce"), rtol=1e-12, atol=0)]
    if found.empty:
        mend = f"Choose from {_options(rows[key])}." if rows[key].notna().any() else "Leave it out."
        raise InputError(f"There is no {measure!r} for `{key}` {value!r}. {mend}")
    return found


def _options(column: "pd.Series[float] | pd.Series[str]") -> str:
    return listed(column.dropna().unique().tolist())
