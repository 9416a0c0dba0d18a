"""The data's columns as an equation's inputs. A gap is NaN."""

import numpy as np

from bedside.data.column import GAPS, Column, Mask, folded
from bedside.data.equation.file import Input, label
from bedside.data.outcomes import yes_no
from bedside.data.patients import Floats
from bedside.data.quantities import risks, unsigned
from bedside.errors import InputError, listed


def converted(column: Column, spec: Input) -> Floats:
    if spec.risk_scale:
        return risks(column, spec.risk_scale)
    if spec.is_text:
        return _positions(column, spec)
    if set(spec.levels) == {0, 1}:
        return _flags(column, spec)
    values = unsigned(
        column, "An equation may mean 45 or 0.45 by 45%. Write the plain number that it expects."
    )
    if spec.levels:
        _refuse_unknown(column, spec, ~np.isin(values, spec.levels) & ~np.isnan(values))
    return values


def _positions(column: Column, spec: Input) -> Floats:
    codes, cells = column.distinct()
    known = spec.codes

    def position(cell: object) -> float:
        # A level may be called "NA", so levels are tried before gaps.
        for spelt in (column.value_labels.get(cell, cell), cell):
            if label(spelt) in known:
                return known[label(spelt)]
        return np.nan if folded(cell) in GAPS else -1

    values: Floats = np.array([position(cell) for cell in cells], np.float64)[codes]
    _refuse_unknown(column, spec, values < 0)
    return values


def _flags(column: Column, spec: Input) -> Floats:
    try:
        return yes_no(column)
    except InputError:
        # That message is about a test's results. This finds the rows, unless labels contradict their codes.
        _positions(column, spec.model_copy(update={"levels": ("0", "1", "no", "yes")}))
        raise


def _refuse_unknown(column: Column, spec: Input, unknown: Mask) -> None:
    if unknown.any():
        mend = f"Its levels are {listed(spec.levels)}. Recode it, or leave the cell empty if it is unknown."
        raise column.refusal(unknown, "a level that the equation does not know", mend)
