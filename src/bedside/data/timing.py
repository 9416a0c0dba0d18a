"""Columns as dates, with their time of day, and dates as periods. A gap is NaT."""

import datetime as dt
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bedside.data import numerals
from bedside.data.column import GAPS, Column, spelling
from bedside.data.patients import Ints, Labels
from bedside.errors import InputError

Dates = NDArray[np.datetime64]

_DAY = 86_400_000_000  # microseconds
_MONTHS = "january february march april may june july august september october november december"
_DAY_AND_CLOCK = r"^(?P<day>.*?)(?:[T\s:,]+(?P<clock>\d{1,2}:\d\d.*))?$"
_CLOCK = re.compile(
    r"(\d+):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)? ?(?:z|utc|gmt|[+-][\d:]{2,5})?"
)
_YEAR_FIRST = re.compile(r"(\d{4})([-/. ]?)(\d\d|(?<=\D)\d)\2(\d\d|(?<=\D)\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_NAMED = (
    re.compile(r"(?P<day>\d\d?)(?:st|nd|rd|th)?\W*(?P<month>[a-z]{3,9})\W*(?P<year>\d{4}|\d\d)"),
    re.compile(r"(?P<month>[a-z]{3,9})\W*(?P<day>\d\d?)(?:st|nd|rd|th)?\W+(?P<year>\d{4}|\d\d)"),
    re.compile(r"(?P<year>\d{4})\W*(?P<month>[a-z]{3,9})\W*(?P<day>\d\d?)"),
)
_SERIAL = re.compile(r"[1-7]\d{4}(\.\d+)?")
_MEND = (
    "Write it like 2025-03-31, or give `date_format`, such as %d/%m/%Y. If it is a program's day number, "
    "format the column as dates before saving."
)


def _date(year: str, month: str | int, day: str) -> dt.date | None:
    # Two-digit years turn at 1969, as for `%y`.
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        return dt.date(century + int(year), int(month), int(day))
    except ValueError:
        return None


def _evident(text: str, workbook: bool) -> dt.date | None:
    """A day that can be read in only one way."""
    if found := _YEAR_FIRST.fullmatch(text):
        return _date(found[1], found[3], found[4])
    for pattern in _NAMED:
        if found := pattern.fullmatch(text.lower()):
            months = [at for at, name in enumerate(_MONTHS.split(), 1) if name.startswith(found["month"])]
            return _date(found["year"], months[0], found["day"]) if months else None
    if workbook and _SERIAL.fullmatch(text):  # A date cell that has lost its format.
        return dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(float(text) * 86400))
    return None


def _formatted(text: str, date_format: str) -> dt.date | None:
    try:
        return dt.datetime.strptime(text, date_format).replace(tzinfo=None)
    except (ValueError, re.error):
        return None


def _seconds(clock: str) -> float | None:
    found = _CLOCK.fullmatch(clock.strip().lower() or "0:00")
    if not found or int(found[1]) > 23 or int(found[2]) > 59:
        return None
    hour = int(found[1]) % 12 + 12 * (found[4] == "p") if found[4] else int(found[1])
    return 3600 * hour + 60 * int(found[2]) + float((found[3] or "0").replace(",", "."))


def _by_order(column: Column, codes: Ints, texts: Sequence[str], days: list[dt.date | None]) -> None:
    """Fill in days such as 03/04/2025, in the one order of day and month that fits them all."""
    parts = {at: found for at, text in enumerate(texts) if (found := _YEAR_LAST.fullmatch(text))}
    if not parts:
        return
    orders = [(4, 3, 1), (4, 1, 3)]
    if all(found[2] == "-" and len(found[4]) == 2 for found in parts.values()):
        orders.append((1, 3, 4))
    readings = [{at: _date(*found.group(*order)) for at, found in parts.items()} for order in orders]
    readable = [sum(day is not None for day in reading.values()) for reading in readings]
    best, *rivals = [reading for reading, n in zip(readings, readable, strict=True) if n == max(readable)]
    unclear = [at for at in parts if any(rival[at] != best[at] for rival in rivals)]
    if unclear and max(readable) == len(parts):
        year = "%Y" if len(parts[unclear[0]][4]) == 4 else "%y"
        mark = parts[unclear[0]][2]
        raise column.refusal(
            np.isin(codes, unclear),
            "a date whose day and month could be either way round",
            f"Give `date_format`: {mark.join(['%d', '%m', year])} for day first, or "
            f"{mark.join(['%m', '%d', year])} for month first.",
        )
    for at, day in best.items():
        days[at] = day


def _refuse_half_converted(column: Column, codes: Ints, texts: Sequence[str], days: Sequence[Any]) -> None:
    """A spreadsheet set to the other order turns 03/04 into a date, swapped, and leaves 25/04 as text."""
    left = [at for at, text in enumerate(texts) if days[at] and _YEAR_LAST.fullmatch(text)]
    turned = [days[at] for at, text in enumerate(texts) if days[at] and _YEAR_FIRST.fullmatch(text)]
    if left and turned and all(days[at].day > 12 for at in left) and all(day.day <= 12 for day in turned):
        raise column.refusal(
            np.isin(codes, left),
            "text among its dates",
            "The spreadsheet may have swapped day and month in the others. Import the dates again as text.",
        )


def _distinct(column: Column, text: Any) -> tuple[Ints, list[str]]:
    import pyarrow as pa

    codes, cells = Column(column.name, pa.chunked_array([text]), column.origin).distinct()
    return codes, [spelling(cell) for cell in cells]


def dates(column: Column, date_format: str | None = None) -> Dates:
    """Dates to the microsecond, by the clock as written: a time zone is not applied."""
    if column.kind == "M":
        return np.asarray(column.values, "datetime64[us]")
    import pyarrow.compute as pc

    if column.kind == "T" and not date_format:
        iso = numerals.cast(column.values, "datetime64[us]")
        if iso is not None:
            return iso
    rows, text = column.distinct_text()
    # Split off the clock, so that millions of moments are read as a few thousand days and times.
    halves = pc.extract_regex(text, "(?s)" + _DAY_AND_CLOCK)
    day_format = date_format and re.sub(r"[T\s:,]+%[HI]:%M.*", "", date_format)
    day_codes, day_texts = _distinct(column, halves.field("day"))
    clock_codes, clocks = _distinct(column, halves.field("clock"))
    day_codes, clock_codes = day_codes[rows], clock_codes[rows]

    days = [
        (_formatted(text, day_format) if day_format else None) or _evident(text, column.origin.workbook)
        for text in day_texts
    ]
    if not date_format:
        _by_order(column, day_codes, day_texts, days)
    if column.origin.workbook:
        _refuse_half_converted(column, day_codes, day_texts, days)
    seconds = np.array([_seconds(clock) for clock in clocks], np.float64)
    unread = [day is None and text.casefold() not in GAPS for day, text in zip(days, day_texts, strict=True)]
    wrong = np.array(unread, bool)[day_codes] | np.isnan(seconds)[clock_codes]
    if wrong.any():
        if date_format:
            raise column.refusal(
                wrong, f"a date that does not fit {date_format!r}", "Correct it or `date_format`."
            )
        raise column.refusal(wrong, "a value that is not a date, or not written like the others", _MEND)
    since_midnight = np.rint(seconds * 1e6).astype(np.int64).astype("timedelta64[us]")
    moments: Dates = np.array(days, "datetime64[us]")[day_codes] + since_midnight[clock_codes]
    return moments


_PERIOD_NAMES: dict[str, Callable[[dt.date], str]] = {
    "week": lambda day: "{:04}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: f"{day.year:04}-{day.month:02}",
    "quarter": lambda day: f"{day.year:04}-Q{(day.month + 2) // 3}",
    "year": lambda day: f"{day.year:04}",
}


def periods(moments: Dates, period: str) -> Labels:
    """ISO weeks, months, quarters or years, in their order. A gap is the code -1."""
    gaps = np.isnat(moments)
    if gaps.all():
        return Labels(np.full(len(moments), -1, np.intp), ())
    # Whole numbers divide several times faster than NumPy converts its dates.
    days = moments.astype("datetime64[us]", copy=False).view(np.int64) // _DAY
    days[gaps] = days[gaps.argmin()]
    first, last = np.array([days.min(), days.max()]).view("datetime64[D]")
    if first < np.datetime64("0001-01-01") or last > np.datetime64("9999-12-31"):
        raise InputError("`date` has years outside 1 to 9999. Check the unit that its dates are stored in.")
    days -= first.astype(np.int64)
    seen = np.flatnonzero(np.bincount(days))
    levels, inverse = np.unique(
        list(map(_PERIOD_NAMES[period], (first + seen).tolist())), return_inverse=True
    )
    lookup = np.zeros(seen[-1] + 1, np.intp)
    lookup[seen] = inverse
    codes = lookup.take(days, out=days, mode="clip")  # In place: fresh memory costs more than the look-up.
    codes[gaps] = -1
    return Labels(codes, tuple(levels.tolist()))
