"""Tables as an Excel workbook."""

from __future__ import annotations

import datetime
import io
import math
import re
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from bedside.report import style

_SHEET_ROWS = 1_048_575  # Excel's limit, less the header
_NAME_LENGTH = 31
_ROWS_FOR_WIDTH = 2_000
_ROWS_IN_MEMORY = 200_000
_ROWS_AT_ONCE = 10_000
_FLAGS, _NUMBERS = (bool, np.bool_), (float, int, np.number)
_FORMATS: dict[str, dict[str, Any]] = {
    "header": {
        "bold": True,
        "font_color": "#ffffff",
        "bg_color": style.ACCENT,
        "valign": "vcenter",
        "indent": 1,
    },
    "text": {"num_format": "@", "indent": 1},  # stays text even when the cell is edited
    "whole": {"num_format": "0"},
    "decimal": {"num_format": "0.0000"},
    "tiny": {"num_format": "0.00E+00"},
    "date": {"num_format": "yyyy-mm-dd"},
}


def render_xlsx(tables: Mapping[str, pd.DataFrame], *, sheet_rows: int = _SHEET_ROWS) -> bytes:
    """A sheet per table, continued on further sheets past `sheet_rows`. Numbers are stored unrounded."""
    file = io.BytesIO()
    # A temporary file is slower, but in memory the rows of hundreds of sites would take many gigabytes.
    large = sum(map(len, tables.values())) > _ROWS_IN_MEMORY
    with tempfile.TemporaryDirectory() if large else nullcontext() as folder:
        kept = {"constant_memory": True, "tmpdir": folder} if large else {"in_memory": True}
        book = xlsxwriter.Workbook(file, kept | {"remove_timezone": True, "use_zip64": True})
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # the same tables give the same bytes
        formats = {name: book.add_format(settings) for name, settings in _FORMATS.items()}
        taken = {"history"}  # Excel keeps this name for itself
        for name, table in tables.items():
            for start in range(0, max(len(table), 1), sheet_rows):
                sheet = book.add_worksheet(_sheet_name(name, taken))
                _fill(sheet, table.iloc[start : start + sheet_rows], formats)
        book.close()
    return file.getvalue()


def _sheet_name(name: str, taken: set[str]) -> str:
    stem = re.sub(r"[\[\]:*?/\\'\s]", " ", style.printable(name)).strip() or "table"
    title, part = stem[:_NAME_LENGTH], 1
    while title.lower() in taken:
        part += 1
        suffix = f" ({part})"
        title = stem[: _NAME_LENGTH - len(suffix)] + suffix
    taken.add(title.lower())
    return title


def _fill(sheet: Any, table: pd.DataFrame, formats: Mapping[str, Any]) -> None:
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, 21)
    if len(table.columns):
        sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
    for index, (name, column) in enumerate(table.items()):
        _write_text(sheet, 0, index, str(name), formats["header"])
        # The filter's button takes about three characters of the header.
        sheet.set_column(index, index, min(60, max(len(str(name)) + 6, _width(column.dropna()) + 3)))
    for start in range(0, len(table), _ROWS_AT_ONCE):
        some = table.iloc[start : start + _ROWS_AT_ONCE]
        rows, columns = np.nonzero(some.notna().to_numpy())
        values = some.to_numpy(object)[rows, columns]
        for row, index, value in zip((rows + start + 1).tolist(), columns.tolist(), values, strict=True):
            _write(sheet, row, index, value, formats)


def _write(sheet: Any, row: int, column: int, value: object, formats: Mapping[str, Any]) -> None:
    if isinstance(value, str):
        _write_text(sheet, row, column, value, formats["text"])
    elif isinstance(value, _FLAGS):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, _NUMBERS) and math.isfinite(number := float(value)):
        kind = "whole" if number.is_integer() else "tiny" if abs(number) < 1e-4 else "decimal"
        sheet.write_number(row, column, value, formats[kind])
    elif isinstance(value, datetime.date):
        sheet.write_datetime(row, column, value, formats["date"])
    else:
        _write_text(sheet, row, column, str(value), formats["text"])


def _write_text(sheet: Any, row: int, column: int, text: str, form: Any) -> None:
    """Write a string as it is: `write` would look in it for a formula or a link."""
    if text.startswith("<r>"):
        # XlsxWriter takes such a string for its own XML. In two runs it is escaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], form)
    elif text:
        sheet.write_string(row, column, text, form)


def _width(values: pd.Series[Any]) -> int:
    if values.empty or values.dtype.kind == "M":
        return 10
    if values.dtype.kind in "iuf":
        return len(f"{values[np.isfinite(values)].astype(float).abs().max():.4f}") + 2
    return max(len(str(value)) for value in values.drop_duplicates().head(_ROWS_FOR_WIDTH))
