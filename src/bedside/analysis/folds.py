"""What cross-validations share: dealing patients into folds, and the rows that out-of-fold risks get."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from bedside.analysis.cohort import Cohort, Level, rows_of
from bedside.analysis.dictionary import every_entry
from bedside.analysis.estimate import Group
from bedside.analysis.plan import Plan
from bedside.data.patients import Patients
from bedside.result import COLUMNS, Part, frame
from bedside.stats.arrays import Bools, Floats, Ints
from bedside.stats.rows import Rows
from bedside.study import Study

Frames = dict[str, pd.DataFrame]
"""A result's tables, by name."""

MAX_COMPARED_FOLDS = 200
_OF_A_FOLD = ("n", "events", "observed_risk")
_SPREAD = (
    *("auc", "average_precision", "brier", "oe_ratio", "calibration_intercept", "calibration_slope"),
    *("sensitivity", "specificity", "ppv", "npv", "net_benefit"),
)
_OVER_FOLDS = {
    "fold_mean_": ("mean over folds", "The mean of the folds' own estimates."),
    "fold_sd_": ("spread over folds", "The standard deviation of the folds' estimates: no standard error."),
}
_HYPERGEOMETRIC_LIMIT = 10**9


def held_out(rows: Rows, case: Bools, folds: int, seed: int) -> Iterator[Floats]:
    """For each fold, how many of each row's `count` it holds: whole patients, with cases spread evenly."""
    count = np.ones(len(case)) if rows.count is None else rows.count
    if rows.cluster is None:
        return _dealt(count, case, folds, seed)
    owner = np.unique(rows.cluster, return_inverse=True)[1]
    ever = np.bincount(owner, case) > 0
    return (held[owner] * count for held in _dealt(np.ones(len(ever)), ever, folds, seed))


def _dealt(count: Floats, case: Bools, folds: int, seed: int) -> Iterator[Floats]:
    rng, left = np.random.default_rng(seed), count.astype(np.int64)
    for remaining in range(folds, 0, -1):
        held = np.zeros_like(left)
        for member in (case, ~case):
            if (total := int(left[member].sum())) >= _HYPERGEOMETRIC_LIMIT:
                held[member] = rng.binomial(left[member], 1 / remaining)
            elif total:
                held[member] = rng.multivariate_hypergeometric(left[member], total // remaining)
        left -= held
        yield held.astype(np.float64)


def marked(tables: Frames, names: Collection[str]) -> Frames:
    """With the basis `cross_validated` on these models' rows, but for what was then chosen on their risks."""

    def with_basis(table: pd.DataFrame) -> pd.DataFrame:
        own = table.model.isin(names) | table.comparator.isin(names)
        unmarked = own & table.basis.isna() & (table.measure != "operating_point")
        return table.assign(basis=table.basis.mask(unmarked, "cross_validated"))

    return tables | {name: with_basis(tables[name]) for name in ("estimates", "requirements")}


def with_spread(tables: Frames, study: Study, patients: Patients, fold: Ints, by: str) -> Frames:
    """With the main measures over the folds, as rows of `estimates` under `by`.

    Folds differ by chance alone, so unlike subgroups they get no test, finding or requirement.
    """
    numbers = np.unique(fold)
    wanted = [name for name in _SPREAD if name in set(tables["measures"].measure)]
    if not wanted or not 1 < len(numbers) <= MAX_COMPARED_FOLDS:
        return tables
    brief = study.model_copy(update={"measures": (*_OF_A_FOLD, *wanted), "require": (), "bootstrap": 0})
    plan = Plan(brief, {name: model.kind for name, model in patients.models.items()})
    members = {str(number): np.flatnonzero(fold == number) for number in numbers}
    with np.errstate(all="ignore"):
        cohort = Cohort(plan, rows_of(patients), None, None, None)
        groups = [
            cohort.subgroup(Level(by, level, cohort.rows.take(rows))) for level, rows in members.items()
        ]
    for group in groups:
        group.estimates = {key: found for key, found in group.estimates.items() if not key.per_band}
    owner = np.arange(len(fold)) if patients.patient is None else patients.patient
    # All folds are listed, or none: hiding small ones would narrow the spread. A fold of one is a patient.
    listed = min(len(np.unique(owner[rows])) for rows in members.values()) >= max(study.min_cell, 2)
    parts = [*(part for group in groups if listed for part in group.parts()), *_over_folds(groups, by)]
    estimates = pd.concat([tables["estimates"], frame(COLUMNS["estimates"], parts)], ignore_index=True)
    entries = [*(every_entry()[name] for name in _OF_A_FOLD if listed), *_entries(wanted)]
    measures = pd.concat([tables["measures"], frame(COLUMNS["measures"], entries)])
    return tables | {
        "estimates": estimates,
        "measures": measures.drop_duplicates("measure", ignore_index=True),
    }


def _over_folds(groups: list[Group], by: str) -> Iterator[Part]:
    for key, first in groups[0].estimates.items():
        if key.measure not in _SPREAD:
            continue
        values = np.stack([group.estimates[key].value for group in groups])
        # The folds in which a measure exists are no fair sample of them all, so one gap leaves it empty.
        notes = [
            f"Undefined in {gaps} of {len(groups)} folds." if gaps else f"Over {len(groups)} folds."
            for gaps in np.isnan(values).sum(axis=0)
        ]
        row = key._asdict() | first.places | {"by": by, "basis": first.basis, "note": np.array(notes, object)}
        for prefix, value in zip(_OVER_FOLDS, (values.mean(axis=0), values.std(axis=0, ddof=1)), strict=True):
            yield row | {"measure": prefix + key.measure, "estimate": value}


def _entries(names: list[str]) -> Iterator[Part]:
    for name in names:
        entry = every_entry()[name]
        for prefix, (words, definition) in _OVER_FOLDS.items():
            own = {"measure": prefix + name, "label": f"{entry['label']}, {words}", "definition": definition}
            yield {**entry, **own, "family": "over folds", "better": None}
