"""The named columns of any file or frame."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bedside.data import packages
from bedside.data.column import Column, Origin
from bedside.data.frames import read_frame
from bedside.data.header import locate
from bedside.errors import InputError
from bedside.study.files import user_path

if TYPE_CHECKING:
    import pandas as pd

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TYPED = {
    **dict.fromkeys((".parquet", ".pq"), packages.read_parquet),
    **dict.fromkeys((".feather", ".arrow"), packages.read_arrow),
    **dict.fromkeys((".dta", ".sav", ".zsav", ".sas7bdat", ".xpt"), packages.read_statistical),
    ".rds": packages.read_rds,
}
_NOT_READ = (".rdata", ".rda", ".json", ".jsonl", ".zip", ".pkl", ".pickle", ".pdf", ".docx", ".numbers")


@dataclass(frozen=True, eq=False)
class Table(Mapping[str, Column]):
    """The columns that were asked for, under the caller's spelling."""

    named: dict[str, Column]
    read: list[Column]
    """Every column that was read, in the source's order and spelling."""
    path: Path | None

    def __getitem__(self, name: str) -> Column:
        return self.named[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.named)

    def __len__(self) -> int:
        return len(self.named)

    @property
    def origin(self) -> Origin:
        return self.read[0].origin

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.read[0])

    def frame(self) -> "pd.DataFrame":
        """The columns that were read, as the source holds them: a text file's cells stay text."""
        import pandas as pd

        cells = [column.values.to_pandas() if column.kind == "T" else column.values for column in self.read]
        return pd.DataFrame(dict(enumerate(cells))).set_axis([column.name for column in self.read], axis=1)

    def digest(self) -> str:
        """The SHA-256 of the file or, for a frame, of the named columns."""
        if self.path:
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        digest = hashlib.sha256()
        for name, column in sorted(self.named.items()):
            values, cells = (column.values, []) if column.kind in "biufM" else column.distinct()
            digest.update(repr((name, values.dtype.str, cells)).encode())
            digest.update(np.ascontiguousarray(values).view(np.uint8).data)
        return digest.hexdigest()


def _read_file(path: Path, names: Sequence[str], whole: bool, sheet: str | None) -> list[Column]:
    ending = path.suffix.lower()
    if ending in _NOT_READ:
        raise InputError(f"Cannot read {path}: {ending} is not a supported format. Save the table as CSV.")
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder, which only `validate` takes. Give one file of patients.")
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        if ending in _WORKBOOKS:
            from bedside.data.workbooks import read_workbook

            return read_workbook(path, names, whole, sheet)
        if ending in _TYPED:
            return _TYPED[ending](path, names, whole)
        from bedside.data.delimited import read_delimited

        return read_delimited(path, names, whole)
    except (InputError, ImportError):
        raise
    except MemoryError:
        raise InputError(
            f"{path} does not fit in memory. Save only the study's columns, as Parquet."
        ) from None
    except Exception as error:  # Each library has its own errors for a damaged file, and leaks others.
        raise InputError(
            f"Cannot read {path}: it is empty, cut short, locked by a password, or not in the format that "
            "its name says. Save it again."
        ) from error


def read_table(
    source: object, columns: Iterable[str], sheet: str | None = None, *, whole: bool = False
) -> Table:
    """Read the named columns of a file, a frame or a dict; with `whole`, all the others as well."""
    names = list(dict.fromkeys(columns))
    path = user_path(source) if isinstance(source, str | os.PathLike) else None
    where = str(path or "the data")
    if sheet is not None and not (path and path.suffix.lower() in _WORKBOOKS):
        raise InputError(f"`sheet` is given, but {where} is not a workbook. Leave it out.")
    read = _read_file(path, names, whole, sheet) if path else read_frame(source, names, whole)
    if not read or not len(read[0]):
        raise InputError(f"There are no patients in {where}: it has the columns, but no rows.")
    named = {
        name: Column(name, read[at].values, read[at].origin, read[at].value_labels, read[at].order)
        for name, at in locate([column.name for column in read], names, where).items()
    }
    return Table(named, read, path)
