"""CSV and other delimited text. Every cell is read as text, so that "007" and "0,35" arrive as written."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from bedside.data.column import Column, Mask, Origin
from bedside.data.header import MAX_TITLE_ROWS, holds, locate, no_header
from bedside.data.numerals import decimal_mark
from bedside.errors import InputError
from bedside.text import arrow_file, as_utf8

SEPARATORS = ",;\t| "
MAX_ROW_BYTES = 1 << 22
_SAMPLE_ROWS = 200
_BLANK = " \t\r\n\x1a\"'"


def _not_text(source: object) -> InputError:
    return InputError(
        f"{source} is not text in UTF-8, UTF-16 or Windows-1252. If it has another format, give it that "
        "format's ending, such as .xlsx; otherwise save it again as CSV in UTF-8."
    )


def _utf8(path: Path) -> bytes:
    raw = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    data = as_utf8(raw)
    if data is None:
        raise _not_text(path)
    return data


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")


def _reader(data: bytes, separator: str, strict: bool = False) -> Any:
    return csv.reader(_lines(data), delimiter=separator, skipinitialspace=True, strict=strict)


def _records(data: bytes, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row's cells, with the number of its last line."""
    reader = _reader(data, separator)
    with suppress(csv.Error):  # The wrong separator can make one endless cell.
        for cells in reader:
            yield cells, reader.line_num


def _find_header(data: bytes, names: Sequence[str], source: str) -> tuple[str, int]:
    """The separator and the number of the first row that holds all the names."""
    seen = []
    data = data[: data.find(b"\n", MAX_ROW_BYTES) + 1 or None]
    candidates = zip_longest(*(_records(data, separator) for separator in SEPARATORS), fillvalue=([], 0))
    for number, readings in enumerate(islice(candidates, MAX_TITLE_ROWS), 1):
        for separator, (cells, _) in zip(SEPARATORS, readings, strict=True):
            # A title such as "cancer and risk, 2024" is no header of a file that is split by commas.
            if holds(cells, names) and (separator != " " or _is_spaced(data, number, len(cells))):
                return separator, number
        rows = [cells for cells, _ in readings]
        seen += rows[:-1] if max(map(len, rows[:-1])) > 1 else rows[-1:]
    if b"\0" in data:
        raise _not_text(source)
    raise no_header([row for row in seen if not holds(row, names)], names, source)


def _is_spaced(data: bytes, number: int, width: int) -> bool:
    below = [cells for cells, _ in islice(_records(data, " "), number, number + 20) if any(cells)]
    return not below or 2 * sum(abs(len(cells) - width) <= 1 for cells in below) > len(below)


def _empty(cells: Any) -> Mask:
    # Every blank character sorts before "(", and comparing is far quicker than trimming.
    empty: Mask = pc.fill_null(pc.less(cells, "("), True).to_numpy().copy()
    if empty.any():
        empty[empty] = pc.fill_null(pc.equal(pc.ascii_trim(cells.filter(empty), _BLANK), ""), True).to_numpy()
    return empty


@dataclass
class _Layout:
    """Where a file's cells are."""

    data: bytes
    source: str
    separator: str
    header: list[str]
    """With an empty name for R's row names, and for the cell after a trailing separator."""
    header_row: int
    header_lines: int
    trailing: bool

    @classmethod
    def of(cls, data: bytes, names: Sequence[str], source: str) -> "_Layout":
        separator, number = _find_header(data, names, source)
        start = data[:65536]
        if separator == " " and re.search(rb"(?m)  |^ | \r?$", start):
            data = re.sub(rb"(?m)^ +| +(?=[ \r]|$)", b"", data)
        elif re.search(re.escape(separator.encode()) + rb' +"[^\s",;]', start):
            data = re.sub(
                re.escape(separator.encode()) + rb' +"(?=[^\s",;])', separator.encode() + b'"', data
            )
        (header, lines), *below = islice(_records(data, separator), number - 1, number + _SAMPLE_ROWS)
        rows = [cells for cells, _ in below if "".join(cells).strip(_BLANK)]
        width = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(header)
        rows = [cells for cells in rows if len(cells) == width]
        trailing = width > len(header) and not any("".join(cells[len(header) :]).strip() for cells in rows)
        if trailing:
            header = header + [""] * (width - len(header))
        elif width == len(header) + 1 and len({cells[0] for cells in rows}) == len(rows):
            # Between commas, the extra cell is more likely half of "0,35", unless R has quoted it.
            if separator != "," or data[:MAX_ROW_BYTES].splitlines()[lines].startswith(b'"'):
                header = ["", *header]
        elif not "".join(header[width:]).strip():
            header = header[:width]
        return cls(data, source, separator, header, number, lines, trailing)

    def _parse(self, places: Sequence[int], judge: Callable[[Any], str] | None) -> Any:
        keys = [str(place) for place in range(len(self.header))]
        return arrow_csv.read_csv(
            arrow_file(self.data),
            arrow_csv.ReadOptions(
                use_threads=judge is None,
                block_size=MAX_ROW_BYTES,
                skip_rows=self.header_lines,
                column_names=keys,
            ),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=b'"' in self.data,
                ignore_empty_lines=False,
                invalid_row_handler=judge,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                include_columns=[keys[place] for place in places],
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )

    def read(self, places: Sequence[int]) -> tuple[Any, list[int]]:
        """The cells at these places, and the numbers of the blank rows that were too short to keep."""
        with suppress(pa.ArrowInvalid):
            return self._parse(places, None), []
        # Some row has the wrong length, and only a reader with one thread knows its number.
        skipped: list[int] = []
        ragged: list[InputError] = []

        def judge(row: Any) -> str:
            number = row.number - self.header_lines + self.header_row
            if row.text.strip(_BLANK + self.separator):
                ragged.append(self.ragged(number, row.actual_columns < row.expected_columns))
                return "error"
            skipped.append(number)
            return "skip"

        try:
            return self._parse(places, judge), skipped
        except pa.ArrowInvalid:
            self.check_quotes()
            too_long = InputError(
                f"A row of {self.source} is over the limit of {MAX_ROW_BYTES >> 20} MB. Save only the "
                "study's columns."
            )
            raise ragged[0] if ragged else too_long from None

    def ragged(self, number: int, too_few: bool) -> InputError:
        return InputError(
            f"Row {number} of {self.source} is ragged: it has {'fewer' if too_few else 'more'} cells than "
            f"the header. Put quotes around a value that holds {self.separator!r}, remove any note below "
            "the table, and check that the file was saved in full."
        )

    def check_quotes(self) -> None:
        """Refuse a quote that is never closed: it would swallow the patients after it."""
        if b'"' not in self.data:
            return
        reader, line = _reader(self.data, self.separator, strict=True), 0
        while True:
            try:
                for _ in reader:
                    line = reader.line_num
            except csv.Error as error:
                # A fault within one line loses no row.
                if reader.line_num > line + 1 or "end of data" in str(error):
                    raise InputError(
                        f'A quote (") on line {line + 1} of {self.source} is not closed. Close or remove it, '
                        "and check that the file was saved in full."
                    ) from None
                line = reader.line_num
            else:
                return

    def blank_rows(self, table: Any) -> Mask:
        """Rows with nothing in any column. A row with only an identifier is a patient, with gaps."""
        blank = _empty(table.column(0))
        for cells in table.columns[1:]:
            if blank.any():
                blank[blank] = _empty(cells.filter(blank))
        if blank.any() and table.num_columns < len(self.header):
            return self.blank_rows(self.read(range(len(self.header)))[0])
        return blank


def read_delimited(path: Path, names: Sequence[str], whole: bool) -> list[Column]:
    data = _utf8(path)
    layout = _Layout.of(data if data.endswith((b"\n", b"\r")) else data + b"\n", names, str(path))
    header, last = layout.header, len(layout.header) - 1
    used = sorted(set(locate(header, names, str(path)).values()))
    places = list(range(len(header))) if whole else used
    if not any(islice(_lines(layout.data), layout.header_lines, None)):
        return []
    table, skipped = layout.read(sorted({*places, last}) if layout.trailing else places)
    size = table.num_rows + len(skipped)
    if b'"' in data and layout.header_lines + size != layout.data.count(b"\n"):
        layout.check_quotes()

    rows: Any = range(layout.header_row + 1, layout.header_row + 1 + size)
    blank = layout.blank_rows(table)
    if skipped or blank.any():
        rows = np.delete(np.arange(rows.start, rows.stop), np.array(skipped, np.intp) - rows.start)[~blank]
        table = table.filter(~blank)
    if layout.trailing:
        filled = ~_empty(table[str(last)])
        if filled.any():
            raise layout.ragged(rows[filled.argmax()], too_few=False)
        places = [place for place in places if place != last]
    sample = (cell for place in used for cell in table[str(place)][:_SAMPLE_ROWS].to_pylist() if cell)
    origin = Origin(rows, decimal=decimal_mark(sample))
    return [Column(header[place], table[str(place)], origin) for place in places]
