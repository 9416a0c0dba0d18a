"""Writing files that destroy no other: the data with a column of risks, and an equation."""

import csv
import hashlib
import io
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from bedside.data.column import Column, folded, spelling
from bedside.data.patients import Floats
from bedside.data.table import Table
from bedside.errors import InputError
from bedside.study.files import MAX_BYTES

_ENDINGS = (".csv", ".tsv")


def write_with_risks(table: Table, name: str, risks: Floats, out: Path) -> None:
    """All or nothing. The only file that it replaces is one with the same header: an earlier run's."""
    if out.suffix.lower() not in _ENDINGS:
        raise InputError(f"Cannot write {out}: the risks are written as text. End the name in .csv or .tsv.")
    header = [column.name for column in table.read]
    if folded(name) in map(folded, header):
        raise InputError(f"The data already has a column {name!r}. Give the risks another name, as `column`.")
    # Text cells keep their decimal commas, so the numbers beside them get one too.
    mark = table.origin.decimal or "."
    separator = "\t" if out.suffix.lower() == ".tsv" else ";" if mark == "," else ","
    first = io.StringIO()
    csv.writer(first, delimiter=separator).writerow([*header, name])
    columns = [_texts(column, mark) for column in (*table.read, Column(name, risks, table.origin))]
    heading = first.getvalue().encode()

    def is_earlier(old: BinaryIO) -> bool:
        return old.read(len(heading)) == heading

    if table.path and _is_among(out, [table.path]):
        raise InputError(f"`out` is the data itself, {out}. Name a new file.")
    with _written_whole(out, is_earlier, "an earlier copy of these risks") as file:
        file.write(first.getvalue())
        csv.writer(file, delimiter=separator).writerows(zip(*columns, strict=True))


def write_equation(text: str, out: Path, sources: Sequence[Path]) -> None:
    """All or nothing. The only file that it replaces is one that it wrote for that name, unedited since."""
    if out.suffix.lower() != ".toml":
        raise InputError(f"Cannot write {out}: an equation is a TOML file. End the name in .toml.")
    if _is_among(out, sources):
        raise InputError(f"`out` is an equation that the study reads, {out}. Name a new file.")

    def is_earlier(old: BinaryIO) -> bool:
        stamp, _, rest = old.read(2 * MAX_BYTES).decode(errors="replace").partition("\n")
        return stamp == _stamp(rest) and tomllib.loads(rest)["name"] == tomllib.loads(text)["name"]

    with _written_whole(out, is_earlier, "an earlier, unedited update of this model") as file:
        file.write(f"{_stamp(text)}\n{text}")


def _stamp(text: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    return f"# Written by bedside, which replaces this file only while it is unedited ({digest})."


def _is_among(out: Path, sources: Sequence[Path]) -> bool:
    with suppress(OSError):
        return any(out.samefile(source) for source in sources)
    return False


@contextmanager
def _written_whole(out: Path, is_earlier: Callable[[BinaryIO], bool], earlier: str) -> Iterator[TextIO]:
    """A draft, which becomes `out` once it is complete."""
    try:
        if out.exists() and out.stat().st_size:
            with out.open("rb") as old:
                if not is_earlier(old):
                    raise InputError(f"{out} exists, and is not {earlier}. Name a new file.")
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".bedside-") as folder:
            draft = Path(folder, out.name)
            with draft.open("w", encoding="utf-8", newline="") as file:
                yield file
            draft.replace(out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another `out`.") from None


def _texts(column: Column, mark: str) -> Sequence[str | None]:
    if column.kind == "T":
        texts: list[str | None] = column.values.to_pylist()
        return texts
    # NumPy's narrow floats print as their user sees them, and Python's would not.
    narrow = column.kind == "f" and column.values.itemsize < 8
    return [_text(cell, mark) for cell in (column.values if narrow else column.values.tolist())]


def _text(cell: object, mark: str) -> str:
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell).removesuffix(".0").replace(".", mark)
    return cell if isinstance(cell, str) else spelling(cell)
