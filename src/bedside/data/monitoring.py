"""A deployed model's log: its calendar, and whose outcome may be judged by now."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bedside.data.column import Mask, folded
from bedside.data.grouping import MAX_LEVELS
from bedside.data.loading import column_names, converted, equations_of, models_of, risk_scales
from bedside.data.outcomes import UNKNOWN, yes_no
from bedside.data.patients import Ints, Patients
from bedside.data.selection import per_patient, taken
from bedside.data.table import Table, read_table
from bedside.data.timing import Dates, periods
from bedside.errors import InputError

if TYPE_CHECKING:
    from bedside.study.monitoring import Monitoring

MAX_COUNTED = 50_000_000
_ROW, _TREATED = "row", "treated"
_DAY = np.timedelta64(1, "D")
_YEAR = 366 * _DAY


class Calendar(NamedTuple):
    """Every period from the first patient's to that of `as_of`, with or without patients."""

    names: tuple[str, ...]
    last_days: Dates
    settled: int
    """So many periods are over, and have had time for all their outcomes."""
    as_of: dt.date


@dataclass(frozen=True)
class Log:
    """One row for each patient seen by `as_of`. Predictions and outcomes may have gaps."""

    patients: Patients
    calendar: Calendar
    period: Ints
    baseline: Mask
    treated: Mask
    unjudged: dict[str, Mask]
    """By reason, the rows whose outcome does not count."""
    left_out: dict[str, int]
    """By reason, how many were read but have no row here."""
    digest: Callable[[], str]


def load_log(study: "Monitoring", data: object | None = None) -> Log:
    """Read and check the log: from a frame or a dict of columns, or else from `study.data`."""
    equations = equations_of(study)
    names = column_names(study, equations)
    if study.treated and folded(study.treated) in map(folded, (study.outcome, *study.risk)):
        raise InputError(f"`treated` names {study.treated!r}, the outcome or a model. Name its own column.")
    table = read_table(
        study.data if data is None else data, [*names, *filter(None, [study.treated])], study.sheet
    )
    models = models_of(study, table, risk_scales(study), equations)
    patients = converted(study.model_copy(update={"period": None}), table, models)
    # These two follow their rows through each selection. The row's number goes last, as it breaks ties.
    treated = yes_no(table[study.treated]) if study.treated else np.zeros(table.size)
    patients = replace(patients, described={_TREATED: treated, _ROW: np.arange(table.size, dtype=float)})
    patients, as_of, left_out = _seen(study, table, patients)

    assert patients.date is not None
    days = patients.date.astype("datetime64[D]")
    calendar, period = _calendar(study, days, as_of)
    baseline = _baseline(study, days)
    treated, rows = (np.asarray(patients.described[name]) for name in (_TREATED, _ROW))
    due = period < calendar.settled
    unjudged = {"outcome not yet due": ~due, "treated": due & (treated == 1)}
    predicted = np.any([~np.isnan(values) for _, values in patients.models.values()], axis=0)
    for name, gaps in ((study.treated, np.isnan(treated)), (study.outcome, patients.status == UNKNOWN)):
        if name and (gaps := gaps & due & predicted & (treated != 1)).any():
            unjudged[f"missing {name}"] = gaps
            late = f", although `outcome_window` ({study.outcome_window} days) has passed by {as_of}"
            where = np.bincount(rows[gaps].astype(np.intp), minlength=table.size) > 0
            _refuse_gaps(study, table, name, where, f"{late}. Lengthen the window if entries come later")
    return Log(patients, calendar, period, baseline, treated == 1, unjudged, left_out, table.digest)


def _refuse_gaps(study: "Monitoring", table: Table, name: str, rows: Mask, more: str = "") -> None:
    if study.missing == "error":
        raise InputError(
            f"{name!r} is missing in {table.origin.where(rows)}{more}. Fill in the gaps, or set "
            '`missing = "drop"` to leave those rows out.'
        )


def _seen(study: "Monitoring", table: Table, patients: Patients) -> tuple[Patients, dt.date, dict[str, int]]:
    """One row for each patient up to `as_of`; that day; and the number left out, by reason."""
    assert patients.date is not None
    days = patients.date.astype("datetime64[D]")
    count = np.ones(table.size) if patients.count is None else patients.count
    kept, left_out = count != 0, {}
    count = np.nan_to_num(count, nan=1)
    needed = {study.date: np.isnat(days)}
    if study.count and patients.count is not None:
        needed[study.count] = np.isnan(patients.count)
    if study.patient and patients.patient is not None:
        needed[study.patient] = patients.patient < 0
    for name, gaps in needed.items():
        if (gaps := gaps & kept).any():
            _refuse_gaps(study, table, name, gaps)
            left_out[f"missing {name}"] = int(count[gaps].sum())
            kept &= ~gaps
    if not kept.any():
        raise InputError(
            f"No patient is left to monitor. Check {study.date!r} and the other columns for gaps."
        )
    as_of = study.as_of or _latest(study, table, days, kept)
    later = kept & (days > np.datetime64(as_of))
    left_out["after as_of"] = int(count[later].sum())
    if not (kept & ~later).any():
        raise InputError(
            f"`as_of` is {as_of}, but the first patient came on {days[kept].min()}. Give a later day."
        )
    kept &= ~later
    if count[kept].sum() > max(MAX_COUNTED, table.size):
        raise InputError(
            f"{study.count!r} adds up to more than a monitor's limit of {MAX_COUNTED:,} patients. Check that "
            "it is the column of frequencies."
        )
    if study.count or not kept.all():
        rows = np.repeat(np.flatnonzero(kept), count[kept].astype(np.intp))
        patients = replace(taken(patients, rows), count=None)
    if study.per_patient == "first":
        patients, others = per_patient(patients, "first", by_cohort=False)
        left_out[others.reason] = others.patients
    elif patients.patient is not None and (repeated := np.count_nonzero(np.bincount(patients.patient) > 1)):
        raise InputError(
            f"{repeated:,} of the patients in {study.patient!r} have several rows, whose outcomes go "
            'together and would raise false alarms. Set `per_patient = "first"`.'
        )
    return patients, as_of, {reason: number for reason, number in left_out.items() if number}


def _latest(study: "Monitoring", table: Table, days: Dates, kept: Mask) -> dt.date:
    """A mistyped year must not make every pending outcome due."""
    latest = days[kept].max()
    stray = kept & (days >= latest - _YEAR)
    if (
        100 * np.count_nonzero(stray) < np.count_nonzero(kept)
        and days[stray].min() - days[kept & ~stray].max() > _YEAR
    ):
        raise table[study.date].refusal(
            stray, "a date over a year after all the others", "Correct it, or give `as_of`."
        )
    day: dt.date = latest.item()
    return day


def _calendar(study: "Monitoring", days: Dates, as_of: dt.date) -> tuple[Calendar, Ints]:
    """The calendar, and each row's period."""
    first, today = days.min(), np.datetime64(as_of)
    codes, names = periods(np.arange(first, today + _YEAR), study.period)
    size = int(codes[(today - first).astype(int)]) + 1
    if size > MAX_LEVELS:
        raise InputError(
            f"From {first} to {as_of} there are more than the limit of {MAX_LEVELS:,} periods. Check those "
            "dates, or take a longer `period`."
        )
    last_days = first + (np.searchsorted(codes, np.arange(size), side="right") - 1) * _DAY
    # Unless `as_of` says so, the data's latest day may not be over, and a period that ends on it could grow.
    wait = max(study.outcome_window, int(study.as_of is None))
    settled = int(np.count_nonzero(last_days + wait * _DAY <= today))
    return Calendar(names[:size], last_days, settled, as_of), codes[(days - first).astype(np.intp)]


def _baseline(study: "Monitoring", days: Dates) -> Mask:
    if study.baseline_until is None:
        return np.zeros(len(days), bool)
    baseline: Mask = days <= np.datetime64(study.baseline_until)
    if not baseline.any():
        raise InputError(
            f"`baseline_until` is {study.baseline_until}, but the first patient came on {days.min()}. "
            "Keep the baseline's patients in the file, or leave the key out."
        )
    return baseline
