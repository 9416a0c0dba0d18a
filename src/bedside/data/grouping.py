"""Subgroups, sites, periods, cohorts and the columns to describe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from bedside.data import numerals
from bedside.data.categories import labelled, occurring
from bedside.data.column import Column, folded, spelling
from bedside.data.patients import Floats, Ints, Labels
from bedside.data.quantities import numbers, unsigned
from bedside.data.timing import Dates, periods
from bedside.errors import InputError, listed, suggestion

if TYPE_CHECKING:
    from bedside.study import Study

MISSING = "(missing)"
MAX_LEVELS = 1_000
MAX_COHORTS = 100
_FEWEST_IDENTIFIERS = 10
_MOST_SPELLINGS = 10


@dataclass(frozen=True)
class Grouping:
    """Makes a study's columns of labels, and refuses one that would list the patients."""

    study: "Study"
    table: Mapping[str, Column]
    date: Dates | None
    count: Floats | None
    patient: Ints | None

    def groups(self) -> dict[str, Labels]:
        """The subgroups, then the sites, then the periods."""
        study = self.study
        cuts = {folded(name): edges for name, edges in study.cuts.items()}
        spelt: dict[str, str] = {}
        for name in study.subgroups:
            spelt.setdefault(folded(name), name)
        found = {
            name: _cut(self.table[name], cuts[key]) if key in cuts else self._levels(name, "by")
            for key, name in spelt.items()
        }
        if study.site:
            found[study.site] = self._levels(study.site, "site")
        if study.date and study.period and self.date is not None:
            found[study.date] = periods(self.date, study.period)
            if len(found[study.date].levels) > MAX_LEVELS:
                raise InputError(
                    f"{study.date!r} spans more than the limit of {MAX_LEVELS:,} periods. "
                    "Take a longer `period`."
                )
        return {name: _with_missing(labels) for name, labels in found.items()}

    def cohorts(self) -> Labels | None:
        """The development set first. Each is spelt as in a `prevalence` table, so that it is found there."""
        study = self.study
        if study.cohort:
            codes, names = self._levels(study.cohort, "cohort", MAX_COHORTS)
        elif study.split_date and self.date is not None:
            codes, names = _split(self.date, np.datetime64(study.split_date))
        elif isinstance(study.prevalence, dict):
            raise InputError("`prevalence` is a table by cohort, but there is no `cohort`. Give one number.")
        else:
            return None
        levels = list(names)
        if study.development:
            first = self._cohort_named(study.development, "development", levels)
            codes = np.where(codes == first, 0, codes + ((codes >= 0) & (codes < first)))
            levels.insert(0, levels.pop(first))
        if isinstance(study.prevalence, dict):
            spelt = {self._cohort_named(name, "prevalence", levels): name for name in study.prevalence}
            if lacking := [level for place, level in enumerate(levels) if place not in spelt]:
                raise InputError(f"`prevalence` has no entry for the cohort {listed(lacking)}. Add it.")
            levels = [spelt[place] for place in range(len(levels))]
        return Labels(codes, tuple(levels))

    def description(self, name: str) -> Floats | Labels:
        column = self.table[name]
        if column.kind == "b" or column.order:
            return self._levels(name, "describe")
        try:
            values = numbers(column)
        except InputError:
            cells = column.distinct()[1][: _MOST_SPELLINGS * MAX_LEVELS]
            # A measurement with a slip in it, such as "<0.1", is not a list of categories.
            numeric = sum(numerals.parse(spelling(cell)) is not None for cell in cells)
            if column.kind in "fmM" or numeric >= max(_FEWEST_IDENTIFIERS, len(cells) / 2):
                raise
            return self._levels(name, "describe")
        # A label on a code or two, such as "90 or older", leaves a measurement a measurement.
        coded = np.isin(values, list(column.value_labels)).sum() if column.value_labels else 0
        return self._levels(name, "describe") if 2 * coded > np.isfinite(values).sum() else values

    def _levels(self, name: str, key: str, most: int = MAX_LEVELS) -> Labels:
        column = self.table[name]
        codes, cells = column.distinct()
        # Far beyond the limit, no merging of spellings can help, and tidying each would take long.
        found = labelled(column, codes, cells) if len(cells) <= _MOST_SPELLINGS * most else None
        levels = len(cells) if found is None else len(found.levels)
        if found is None or levels > most:
            why = f"more than the limit of {most:,} levels"
        elif levels >= _FEWEST_IDENTIFIERS and 2 * levels > self._patients_in(found):
            why = "more than one level for every two patients"
        else:
            return found
        mend = " or split a numeric one with `cuts`" if key == "by" else ""
        raise InputError(
            f"`{key}` names {name!r}, which has {levels:,} different values: {why}. It looks like a patient "
            f"identifier, free text or a measurement. Name a column of groups{mend}."
        )

    def _patients_in(self, found: Labels) -> float:
        """The sum over levels of the patients in each."""
        known = found.codes >= 0
        if self.count is not None:
            return float(np.nansum(self.count[known]))
        if self.patient is not None:
            pairs = np.sort((self.patient * len(found.levels) + found.codes)[known])
            return 1 + int(np.count_nonzero(np.diff(pairs)))
        return int(np.count_nonzero(known))

    def _cohort_named(self, name: str, key: str, levels: Sequence[str]) -> int:
        """The place of the cohort that a key names, by its label or its code."""
        declared = self.table[self.study.cohort].value_labels if self.study.cohort else {}
        by_code = {folded(code): text for code, text in declared.items()}
        places = {folded(level): place for place, level in enumerate(levels)}
        for text in (name, by_code.get(folded(name))):
            if folded(text) in places:
                return places[folded(text)]
        raise InputError(f"`{key}` names {name!r}, which is not a cohort. {suggestion(name, levels)}")


def _cut(column: Column, edges: Sequence[float]) -> Labels:
    if len(edges) >= MAX_LEVELS:
        raise InputError(
            f"`cuts` of {column.name!r} gives more than the limit of {MAX_LEVELS:,} groups. Give fewer edges."
        )
    mend = 'Write its `cuts` with the sign too, as "40%", or write the column without it.'
    values = unsigned(column, mend) if max(edges) > 1 else numbers(column)
    texts = [spelling(edge) for edge in edges]
    between = (f"{low} to under {high}" for low, high in pairwise(texts))
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    return occurring(Labels(codes, (f"under {texts[0]}", *between, f"{texts[-1]} or over")))


def _with_missing(found: Labels) -> Labels:
    if found.codes.min() >= 0:
        return found
    levels = found.levels if MISSING in found.levels else (*found.levels, MISSING)
    return Labels(np.where(found.codes < 0, levels.index(MISSING), found.codes), levels)


def _split(date: Dates, day: np.datetime64) -> Labels:
    known = date[~np.isnat(date)].astype("datetime64[D]")
    if len(known) and not known.min() < day <= known.max():
        raise InputError(
            f"`split_date` is {day}, but the dates run from {known.min()} to {known.max()}, so one cohort "
            "would be empty. Choose a day between them."
        )
    return Labels(np.where(np.isnat(date), -1, date >= day).astype(np.intp), ("earlier", "later"))
