"""A column as its source holds it, with what messages need to point at its rows."""

import datetime as dt
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bedside.data.patients import Floats, Ints
from bedside.errors import InputError

Mask = NDArray[np.bool_]

# As R, pandas, SQL, Excel, Stata and SAS write a gap. "None" is left out: it is a real label.
GAPS = frozenset(
    ["", "na", "n/a", "nan", "nat", "<na>", "null", "\\n", "#n/a", "#null!", ".", "._"]
    + [f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f"))
_TYPESET = str.maketrans(
    "\u2018’“”–—−", "''\"\"---"
)  # As an editor's autocorrection leaves quotes and dashes.
_WHOLE = re.compile(r"(-?\d+)[.,](?!000$)0+")  # "1,000" may be a thousand.
_ROWS_SHOWN = 5
_TALLIED_RANGE = 1 << 16


def spelling(cell: object) -> str:
    """A cell as text, without stray spaces; 1.0 is "1"."""
    if isinstance(cell, dt.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else "" if cell is None else str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    text = " ".join(text.replace("\0", "").split())
    whole = _WHOLE.fullmatch(text)
    return whole[1] if whole else text


def folded(cell: object) -> str:
    """What names and labels are compared by."""
    return spelling(cell).casefold().translate(_TYPESET)


class Origin(NamedTuple):
    """What the columns of one table share."""

    rows: range | Ints
    """Each row's number, as a spreadsheet would show the file."""
    counted: bool = False
    """The source shows no such numbers, so rows are counted from 1."""
    decimal: str | None = None
    """The decimal mark that the file's numbers use: "" if they use both."""
    workbook: bool = False
    repeats: Floats | None = None
    """For the distinct values that an engine returns, which have no numbers: the rows of each."""

    @classmethod
    def counting(cls, size: int) -> "Origin":
        return cls(range(1, size + 1), True)

    @classmethod
    def of_tally(cls, repeats: ArrayLike) -> "Origin":
        repeats = np.asarray(repeats, np.float64)
        return cls(range(len(repeats)), repeats=repeats)

    def how_many(self, rows: Mask) -> int:
        return int(np.count_nonzero(rows) if self.repeats is None else self.repeats[rows].sum())

    def where(self, rows: Mask) -> str:
        """`row 4`, or `12 rows (4, 7, 9, 10, 15, ...)`."""
        if self.repeats is not None:
            return "1 row" if self.how_many(rows) == 1 else f"{self.how_many(rows):,} rows"
        found = np.flatnonzero(rows)
        shown = ", ".join(str(self.rows[index]) for index in found[:_ROWS_SHOWN])
        counted = ", counting from 1" if self.counted else ""
        if len(found) == 1:
            return f"row {shown}" + (" (counting from 1)" if counted else "")
        return f"{len(found):,} rows ({shown}{', ...' * (len(found) > _ROWS_SHOWN)}{counted})"


@dataclass(slots=True)
class Column:
    name: str
    values: Any
    """A NumPy array or, for text, an Arrow array."""
    origin: Origin
    value_labels: Mapping[Any, str] = field(default_factory=dict)
    """A statistics package's labels, by code."""
    order: Sequence[object] = ()
    """The declared order of an ordered factor's levels."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def kind(self) -> str:
        """NumPy's letter for the values' type, or "T" for Arrow text."""
        return self.values.dtype.kind if isinstance(self.values, np.ndarray) else "T"

    def distinct(self) -> tuple[Ints, list[Any]]:
        """Each row's index into the distinct cells, and those cells, so that each is cleaned only once."""
        values, kind = self.values, self.kind
        if kind == "T":
            codes, text = self._encoded()
            return codes, text.to_pylist()
        if kind == "O":
            return self._distinct_objects()
        if kind in "biuf" and len(values):
            low, high = values.min().item(), values.max().item()
            if -_TALLIED_RANGE < low <= high < _TALLIED_RANGE:
                whole = values.astype(np.intp, copy=False)
                if kind != "f" or (whole == values).all():
                    offsets = whole - int(low) if low else whole
                    seen = np.bincount(offsets) > 0
                    cells = (np.flatnonzero(seen) + low).astype(values.dtype).tolist()
                    return offsets if seen.all() else (np.cumsum(seen) - 1)[offsets], cells
        unique, codes = np.unique(values, return_inverse=True)
        # NumPy's own floats print as their user sees them, whatever their width.
        return codes, list(unique) if kind == "f" else unique.tolist()

    def distinct_text(self) -> tuple[Ints, Any]:
        """`distinct`, with the cells as trimmed Arrow text: for columns that may hold millions of them."""
        import pyarrow as pa
        import pyarrow.compute as pc

        if self.kind == "T":
            codes, text = self._encoded()
            return codes, pc.utf8_trim_whitespace(pc.fill_null(text, ""))
        codes, cells = self.distinct()
        return codes, pa.array([spelling(cell) for cell in cells], pa.large_string())

    def _encoded(self) -> tuple[Ints, Any]:
        encoded = self.values.dictionary_encode(null_encoding="encode").combine_chunks()
        return encoded.indices.to_numpy(), encoded.dictionary

    def _distinct_objects(self) -> tuple[Ints, list[Any]]:
        cells = self.values.tolist()
        try:
            index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
        except TypeError:
            raise InputError(f"{self.name!r} holds lists or records. Give one value per row.") from None
        return np.fromiter(map(index.__getitem__, cells), np.intp, len(cells)), list(index)

    def gaps(self) -> Mask:
        if self.kind in "biuf":
            return np.asarray(np.isnan(self.values))
        codes, cells = self.distinct()
        return np.array([folded(cell) in GAPS for cell in cells], bool)[codes]

    def refusal(self, rows: Mask, fault: str, mend: str) -> InputError:
        """The error for these rows, with the first one's value."""
        cell = self.values[int(rows.argmax())]
        text = spelling(cell.as_py() if self.kind == "T" else cell)
        value = repr(text if len(text) <= 40 else text[:40] + "...")
        example = f": {value}" if self.origin.how_many(rows) == 1 else f", such as {value}"
        return InputError(f"{self.name!r} has {fault} in {self.origin.where(rows)}{example}. {mend}")
