"""Looking things up in a result, for texts and figures alike. Only what may be shown can be found."""

from functools import cached_property
from types import SimpleNamespace
from typing import Any

import pandas as pd

from bedside.report.numbers import Value
from bedside.report.privacy import hidden_rows, shown, small_groups
from bedside.result import Tables

_DEFAULT_NAMES = {
    "treat_all": "Treat all",
    "treat_none": "Treat none",
    "current_practice": "Current practice",
}
_KEYS = ["measure", "model", "comparator", "cohort", "by"]
Row = Any
"""A table's row, with its columns as attributes, in which a missing text is empty."""


def rows_of(table: pd.DataFrame) -> list[Row]:
    names = list(table.columns)
    columns = [
        column.to_numpy(object, na_value="").tolist() if column.dtype.kind == "O" else column.tolist()
        for _, column in table.items()
    ]
    return [SimpleNamespace(**dict(zip(names, row, strict=True))) for row in zip(*columns, strict=True)]


class Reading:
    def __init__(self, result: Tables) -> None:
        small = small_groups(result)
        self.tables, self.study = shown(result, small), result.study
        self.hidden: dict[Any, int] = small.by.value_counts().to_dict()
        """For each variable that has any, the number of its groups that are too small to show."""
        self.hidden_cohorts = int(small.by.isna().sum())
        failed = result.requirements[result.requirements.decisive & (result.requirements.status != "met")]
        self.hidden_failures = rows_of(failed[hidden_rows(failed, small)].drop(columns="level"))
        """The rows of `requirements` in which such a group decides, without its label."""
        every, kept = (
            {(row.variable, row.level) for row in rows_of(tables.characteristics)}
            for tables in (result, self.tables)
        )
        self.hidden_levels = len(every - kept)
        """The categories of `characteristics` that are not shown."""
        self._rows: dict[Any, pd.DataFrame] = {}
        self._values: dict[Any, dict[Any, Value]] = {}
        self.models: list[str] = result.models.model.tolist()
        self.cohorts: list[str | None] = [*self.tables.estimates.cohort.dropna().unique()] or [None]
        """The development set comes first."""

    @property
    def main_cohort(self) -> str | None:
        """The cohort to show where only one can be: the first that is not the development set."""
        developed = "earlier" if self.study.split_date else self.study.development
        return next((cohort for cohort in self.cohorts if cohort != developed), self.cohorts[0])

    @cached_property
    def fold(self) -> str | None:
        """The `by` of a cross-validation's folds."""
        rows = self.tables.estimates
        names = [name for name in self.measures if name.startswith("fold_mean_")]
        return next(iter(rows.by[rows.measure.isin(names)]), None) if names else None

    @cached_property
    def tallied(self) -> bool:
        """Do the notes say that an engine tallied the patients?"""
        notes = self.tables.estimates.note.dropna().drop_duplicates()
        return bool(notes.str.contains(r"\b(?:[Aa]|[Tt]he) tally\b|' tallies\b").any())

    def label(self, name: str) -> str:
        """The display name of a model or a column."""
        return self.study.labels.get(name, _DEFAULT_NAMES.get(name, name))

    def model(self, name: str) -> "pd.Series[Any]":
        """Its `kind`, `horizon`, `comparator` and `harm`."""
        return self.tables.models.iloc[self.models.index(name)]

    def measure(self, name: str) -> Row:
        return self.measures[name]

    @cached_property
    def _places(self) -> dict[Any, Any]:
        estimates = self.tables.estimates
        keys = estimates[_KEYS].fillna("").assign(band=estimates.band.notna())
        return keys.groupby([*_KEYS, "band"], sort=False).indices

    def rows(
        self,
        measure: str,
        model: str | None = None,
        *,
        cohort: str | None,
        comparator: str | None = None,
        by: str | None = None,
        bands: bool = False,
    ) -> pd.DataFrame:
        """A measure's rows of `estimates`, over its thresholds, levels or bands; empty if there are none.

        Rows of no model, or of a strategy, come once for each horizon.
        """
        key = (measure, model or "", comparator or "", cohort or "", by or "", bands)
        if key not in self._rows:
            self._rows[key] = self.tables.estimates.take(self._places.get(key, []))
        return self._rows[key]

    def value(
        self,
        measure: str,
        model: str | None = None,
        *,
        cohort: str | None,
        horizon: float | None = None,
        comparator: str | None = None,
        by: str | None = None,
        level: str | None = None,
        threshold: float | None = None,
        band: int | None = None,
    ) -> Value:
        """One row of `estimates`, unknown if there is none. `threshold` counts only where one applies."""
        key = (measure, model or "", comparator or "", cohort or "", by or "", band is not None)
        if key not in self._values:
            places = self._places.get(key, [])
            rows = zip(*(column[places].tolist() for column in self._columns), strict=True)
            self._values[key] = {row[:4]: Value(*row[4:]) for row in rows}
        found, where = self._values[key], (level or "", horizon or -1, band or -1)
        return found.get((*where, threshold)) or found.get((*where, -1), Value())

    @cached_property
    def _columns(self) -> list[Any]:
        blanks = {"level": "", "horizon": -1, "band": -1, "threshold": -1, "basis": "", "note": ""}
        columns = ["level", "horizon", "band", "threshold", *Value._fields]
        table = self.tables.estimates[columns].fillna(blanks)
        return [table[column].to_numpy() for column in columns]

    @cached_property
    def findings(self) -> list[Row]:
        return rows_of(self.tables.findings)

    @cached_property
    def requirements(self) -> list[Row]:
        return rows_of(self.tables.requirements)

    @cached_property
    def measures(self) -> dict[str, Row]:
        """Those that the result holds, by name: `label`, `family`, `per`, `better`, `unit`, `definition`."""
        return {row.measure: row for row in rows_of(self.tables.measures)}

    def point(self, model: str, cohort: str | None) -> float | None:
        """The model's operating point, if it has one."""
        rows = self.rows("operating_point", model, cohort=cohort)
        return float(rows.estimate.iloc[0]) if len(rows) else None
