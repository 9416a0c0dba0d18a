"""A result as reports may show it: without any group smaller than `min_cell`, or its label."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bedside.result import COLUMNS, LEAST, Tables
from bedside.study import Study

_GROUP = ["cohort", "by", "level"]
_DESCRIBED = ["cohort", "variable"]


def small_groups(result: Tables) -> pd.DataFrame:
    """The `cohort`, `by` and `level` of each group that is not shown. A whole cohort has no `by`."""
    rows = result.estimates
    of_groups = rows.model.isna() & (rows.level.notna() | rows.cohort.notna())
    sizes = rows[rows.measure.isin(["n", "patients"]) & of_groups]  # `n` counts a patient's every row
    small = sizes.loc[sizes.estimate < result.study.min_cell, _GROUP].drop_duplicates()
    return small[small.by.isna() | ~small.cohort.isin(small.cohort[small.by.isna()])]


def hidden_rows(table: pd.DataFrame, small: pd.DataFrame) -> "pd.Series[bool]":
    """Which rows of a table are about one of these groups."""
    whole = small.by.isna()
    in_cohort = among(table, small.loc[whole, ["cohort"]])
    return in_cohort | among(table, small[~whole]) if "by" in table else in_cohort


def shown(result: Tables, small: pd.DataFrame) -> Tables:
    tables = {name: getattr(result, name) for name, columns in COLUMNS.items() if "cohort" in columns}
    if len(small):
        tables = {name: table[~hidden_rows(table, small)] for name, table in tables.items()}
        # The pooled rows' notes name the sites that were left out.
        estimates = tables["estimates"]
        across = estimates.by.isin(small.by.dropna()) & estimates.level.isna()
        notes = estimates.note[across].str.replace(r"(?s)(Left out[^:]*): .*", r"\1: some sites.", regex=True)
        tables["estimates"] = estimates.assign(note=estimates.note.mask(across, notes))
    tables["estimates"] = _without_thin_bands(tables["estimates"], result.study.min_cell)
    described = _without_rare(tables["characteristics"], result.study.min_cell)
    described = _without_complements(described, tables["characteristics"], result.study)
    if hidden_rows(result.characteristics[:1], small).any():
        # The differences are from the first cohort, and would give its figures away.
        described = described.assign(standardized_difference=np.nan)
    return replace(result, **tables | {"characteristics": described})  # type: ignore[arg-type]


def _without_thin_bands(estimates: pd.DataFrame, least: int) -> pd.DataFrame:
    """Such a risk group keeps its size, but loses its risks and outcomes."""
    bands = estimates[estimates.band.notna()]
    # `min_cell` would blank every decile of a small study.
    limit = np.where(bands.level.isna(), min(least, LEAST), least)
    thin = bands[(bands.measure == "n") & (bands.estimate > 0) & (bands.estimate < limit)]
    if thin.empty:
        return estimates
    blanked = bands.index[among(bands, thin[[*_GROUP, "model", "band"]]) & (bands.measure != "n")]
    estimates = estimates.copy()
    estimates.loc[blanked, ["estimate", "lower", "upper", "p_value"]] = np.nan
    estimates.loc[blanked, "note"] = "Too few patients to show."
    return estimates


def _without_rare(characteristics: pd.DataFrame, least: int) -> pd.DataFrame:
    """A level that is rare in one cohort goes from all, since its row would name it."""
    levels, patients = characteristics[["variable", "level"]], characteristics.patients
    unseen = levels.level.notna() & ~among(levels, levels[patients > 0])
    return characteristics[~(unseen | among(levels, levels[(patients > 0) & (patients < least)]))]


def _without_complements(kept: pd.DataFrame, every: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Where the total would give away the size of a rare level, the next smallest loses its count too.

    That is no use for a column that also splits the patients, whose groups are counted elsewhere.
    """
    gone = every.drop(kept.index).groupby(_DESCRIBED, dropna=False, as_index=False)[["patients"]].sum()
    gone = gone[gone.patients.between(1, study.min_cell - 1) & ~gone.variable.isin([*study.by, study.site])]
    counts = kept[among(kept, gone[_DESCRIBED]) & (kept.patients > 0)]
    blanked = kept.index.isin(counts.sort_values("patients", kind="stable").drop_duplicates(_DESCRIBED).index)
    # A difference from a known share would give the count back.
    compared = among(kept, kept.loc[blanked, ["variable", "level"]])
    return kept.assign(
        **{name: kept[name].mask(blanked) for name in ("patients", "share")},
        standardized_difference=kept.standardized_difference.mask(compared),
    )


def among(rows: pd.DataFrame, some: pd.DataFrame) -> "pd.Series[bool]":
    """Which of the rows agree with one of `some` in all its columns."""
    if some.empty:
        return pd.Series(False, rows.index)
    keys = pd.MultiIndex.from_frame(rows[some.columns].fillna(""))
    found = keys.isin(pd.MultiIndex.from_frame(some.fillna("")))
    return pd.Series(found, rows.index)
