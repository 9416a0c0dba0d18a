"""A folder of Parquet files, as one DuckDB relation."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from bedside.errors import InputError

MEMORY = "600MB"
"""What DuckDB may use; beyond that it spills to a temporary folder."""
MOST_THREADS = 4
"""Each has tables of its own that cannot be spilled, so more would run out of `MEMORY`."""
_SETTINGS = {
    "memory_limit": MEMORY,
    "autoinstall_known_extensions": False,
    "enable_external_file_cache": False,  # it would fill the memory with files that the system caches anyway
}


@contextmanager
def relation_of(folder: Path) -> Iterator[object]:
    files = _parquet_files(folder)
    try:
        import duckdb
    except ImportError:
        raise InputError(
            f"{folder} is a folder, which is read by DuckDB. Install it: pip install duckdb"
        ) from None
    with TemporaryDirectory() as spill, duckdb.connect(config={"temp_directory": spill}) as connection:
        for name, value in _SETTINGS.items():
            connection.execute(f"SET {name} = ?", [value])
        connection.execute(f"SET threads = least(current_setting('threads'), {MOST_THREADS})")
        connection.execute("SET enable_progress_bar = false")
        try:
            names = [glob.escape(str(file)) for file in files]
            relation = connection.read_parquet(names, hive_partitioning=True, union_by_name=True)
            saved = {field.name: field.type for field in parquet.read_schema(files[0])}
            columns = enumerate(relation.columns, 1)
            yield relation.project(*(_as_saved(at, saved.get(name)).alias(name) for at, name in columns))
        except (duckdb.Error, pa.ArrowException) as error:
            raise InputError(
                f"Cannot read the Parquet files in {folder}: {str(error).splitlines()[0]}. Check that "
                "each is whole, and that their columns have the same types."
            ) from error


def _parquet_files(folder: Path) -> list[Path]:
    """Writers mark what is not data, such as `_SUCCESS` or an unfinished part, by a leading _ or dot."""
    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            f"{folder} is a Delta or Iceberg table, whose files include rows that were since deleted. "
            "Open it with Spark, DuckDB or Polars, and give that frame to `bedside.validate`."
        )

    def is_data(path: Path) -> bool:
        parts = path.relative_to(folder).parts
        if not path.is_file() or any(part[0] in "._" and "=" not in part for part in parts):
            return False
        with path.open("rb") as file:  # Hive's files have no ending.
            return path.suffix.lower() in (".parquet", ".pq") or file.read(4) == b"PAR1"

    try:
        files = sorted(filter(is_data, folder.glob("**/*")))
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check the folder.") from None
    if not files:
        raise InputError(f"{folder} is a folder without Parquet files. Give the file of patients itself.")
    return files


def _as_saved(place: int, kind: pa.DataType | None) -> Any:
    """DuckDB ignores two things that a single file is read by: a moment's time zone, and that a whole
    number is a duration."""
    from duckdb import ConstantExpression, FunctionExpression, SQLExpression

    column = SQLExpression(f"#{place}")
    if kind is not None and pa.types.is_duration(kind):
        return FunctionExpression("to_microseconds", column)  # refused as a number, whatever its unit
    if not (zone := getattr(kind, "tz", None)):
        return column
    if offset := re.fullmatch(r"[+-]\d\d:\d\d", zone):
        utc = FunctionExpression("make_timestamp", FunctionExpression("epoch_us", column))
        return utc + ConstantExpression(offset[0].removeprefix("+")).cast("INTERVAL")
    return FunctionExpression("timezone", ConstantExpression(zone), column)
