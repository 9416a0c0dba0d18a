"""Columns as numbers: any number, amounts, counts and risks. A gap is NaN."""

from typing import Any

import numpy as np

from bedside.data import numerals
from bedside.data.column import GAPS, Column, Mask, spelling
from bedside.data.patients import Floats
from bedside.errors import InputError

MAX_PATIENTS = 10**15
"""Below 2**53, where sums of counts stop being exact."""
_FORGOTTEN = "a number without the per cent sign that the others have"

# As bits, floats from 0 up keep their order, and negative numbers and NaN come after them all.
_ONE, _LARGEST = np.array([1.0, np.finfo(np.float64).max]).view(np.uint64).tolist()


def _within(values: Floats, high_bits: int) -> bool:
    """In one pass, whether all lie from 0 to the float with these bits."""
    return int(np.maximum.reduce(values.view(np.uint64))) <= high_bits


def _cast(column: Column) -> tuple[Floats, Mask | None] | None:
    """`_parsed` in a few calls, for text that is all plain numbers or all percentages. Otherwise None."""
    import pyarrow as pa
    import pyarrow.compute as pc

    text = column.values
    if column.origin.decimal in (",", ""):  # A point may then be a mark for thousands.
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        if column.origin.decimal:
            text = pc.replace_substring(text, ",", ".")
    if (values := numerals.cast(text)) is not None:
        return values, None
    text = pc.utf8_trim_whitespace(text)
    text = pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(GAPS, text.type)), None, text)
    signed = pc.all(pc.ends_with(text, "%")).as_py()
    values = numerals.cast(pc.replace_substring_regex(text, " ?%$", "e-2") if signed else text)
    if values is not None:
        return values, np.ones(len(text), bool) if signed else None
    # Words need no closer look, which for a million distinct cells would take seconds.
    words = pc.fill_null(pc.match_substring_regex(text, "(?i)^[<>a-hj-z]"), False).to_numpy()
    if words.any():
        raise _not_numbers(column, words)
    return None


def _not_numbers(column: Column, rows: Mask) -> InputError:
    mend = "Write the number, or leave the cell empty if it is unknown."
    return column.refusal(rows, "text that is not a number", mend)


def _parsed(column: Column) -> tuple[Floats, Mask]:
    """Cell by distinct cell: the numbers, and which of them were written with a per cent sign."""
    codes, cells = column.distinct()
    # A float needs no reading, and its digits say nothing of how the text beside it is written.
    texts = ["" if isinstance(cell, float | bool) else spelling(cell) for cell in cells]
    typed = (text for text, cell in zip(texts, cells, strict=True) if isinstance(cell, str))
    mark = numerals.decimal_mark(typed, column.origin.decimal)

    def number(cell: Any, text: str) -> float | None:
        if isinstance(cell, float | bool):
            return cell
        return (
            np.nan
            if text.casefold() in GAPS
            else numerals.parse(text, mark if isinstance(cell, str) else ".")
        )

    values = list(map(number, cells, texts))
    if None in values:
        raise _not_numbers(column, np.array([value is None for value in values])[codes])
    unclear = np.array([numerals.is_ambiguous(text, mark) for text in texts], bool)
    if unclear.any():
        raise column.refusal(
            unclear[codes],
            "a mark that could be for decimals or for thousands",
            "Write the numbers with a decimal point, and no mark between thousands.",
        )
    return np.array(values, np.float64)[codes], np.array([text.endswith("%") for text in texts], bool)[codes]


def _floats(column: Column) -> tuple[Floats, Mask | None]:
    values, kind = column.values, column.kind
    if kind == "f" and values.itemsize < 8:
        return numerals.widened(values), None
    if kind in "biuf":
        return np.ascontiguousarray(values, np.float64), None
    if kind in "mM":
        raise InputError(
            f"{column.name!r} holds {'dates' if kind == 'M' else 'durations'}, where numbers are needed. "
            "Give a column of plain numbers, such as days of follow-up."
        )
    return (_cast(column) if kind == "T" else None) or _parsed(column)


def _refuse_infinite(column: Column, values: Floats) -> None:
    infinite = np.isinf(values)
    if infinite.any():
        raise column.refusal(infinite, "an infinite value", "Correct it, or leave the cell empty.")


def _finite(column: Column) -> tuple[Floats, Mask | None]:
    values, signed = _floats(column)
    if column.kind not in "biu":
        _refuse_infinite(column, values)
    return values, signed


def numbers(column: Column) -> Floats:
    """Finite numbers."""
    values, signed = _finite(column)
    if signed is not None and signed.any() and (bare := ~signed & (np.abs(values) > 1)).any():
        raise column.refusal(bare, _FORGOTTEN, "Write all of them with the sign, or none.")
    return values


def unsigned(column: Column, mend: str) -> Floats:
    """Finite numbers, for a use in which an ejection fraction of "45%" must not become 0.45."""
    values, signed = _finite(column)
    if signed is not None and (signed := signed & ~np.isnan(values)).any():
        raise column.refusal(signed, "a per cent sign", mend)
    return values


def amounts(column: Column) -> Floats:
    """Numbers from 0 up: times and weights."""
    values, _ = _floats(column)
    if not _within(values, _LARGEST):
        _refuse_infinite(column, values)
        if (values < 0).any():
            raise column.refusal(
                values < 0, "a negative value", "It must be 0 or more: correct it, or leave the cell empty."
            )
        values = values + 0.0  # -0.0 would sort apart from 0.0 by its bits.
    return values


def counts(column: Column) -> Floats:
    """Whole numbers of patients."""
    values = amounts(column)
    if column.kind not in "biu" and (broken := values > np.floor(values)).any():
        raise column.refusal(
            broken, "a count that is not whole", "If these are sampling weights, give them as `weight`."
        )
    if np.nansum(np.minimum(values, 2.0 * MAX_PATIENTS)) > MAX_PATIENTS:
        raise InputError(
            f"{column.name!r} adds up to more than the limit of {MAX_PATIENTS:,} patients. Check that it is "
            "the column of frequencies."
        )
    return values


def risks(column: Column, scale: str = "probability") -> Floats:
    """Probabilities, from a column on one of the scales of `risk_scale`."""
    values, signed = _floats(column)
    if scale == "logit":
        from scipy.special import expit

        _refuse_infinite(column, values)
        return expit(values)
    if scale == "percent":
        values = _from_percent(column, values, signed)
    elif signed is not None:
        _refuse_forgotten_signs(column, values, signed)
    if not _within(values, _ONE):
        _refuse_infinite(column, values)
        outside = (values < 0) | (values > 1)
        if outside.any():
            top = 100 if scale == "percent" else 1
            raise column.refusal(outside, f"a risk outside 0 to {top}", _mend(column, values, outside, scale))
        values = values + 0.0
    if scale == "survival":
        return (1 - values).round(15)  # 1 - 0.9 falls just short of 0.1.
    # A spreadsheet shows 15 digits of what its formulas give.
    return numerals.snapped(values) if column.origin.workbook else values


def _from_percent(column: Column, values: Floats, signed: Mask | None) -> Floats:
    bare = values if signed is None else values[~signed]
    if column.origin.workbook and (bare > 0).any() and not (bare > 1).any():
        raise InputError(
            f'{column.name!r} has `risk_scale = "percent"`, but no value above 1. A cell formatted as per '
            "cent already holds a probability: leave `risk_scale` out. If every risk really is below 1%, "
            "save the sheet as CSV."
        )
    with np.errstate(all="ignore"):
        fractions = numerals.snapped(values / 100)
    return fractions if signed is None else np.where(signed, values, fractions)


def _refuse_forgotten_signs(column: Column, values: Floats, signed: Mask) -> None:
    bare = ~signed & (values > 0)
    if 0 < 3 * np.count_nonzero(bare) < np.count_nonzero(signed):
        raise column.refusal(
            bare,
            _FORGOTTEN,
            'Add the sign or, if all are percentages, set `risk_scale = "percent"`.',
        )


def _mend(column: Column, values: Floats, outside: Mask, scale: str) -> str:
    score = "give the column as a `marker` if it is a score"
    how_many = column.origin.how_many
    if scale != "probability" or 19 * how_many(outside) < how_many(~outside):
        return (
            f"Correct it, or leave the cell empty if it is unknown. Otherwise check `risk_scale`, or {score}."
        )
    if (values < 0).any():
        return f'Set `risk_scale = "logit"` if these are log odds, or {score}.'
    return f'Set `risk_scale = "percent"` if these are percentages, or {score}.'
