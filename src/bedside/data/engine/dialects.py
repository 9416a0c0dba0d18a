"""The little that narwhals does not do for every engine: opening, renaming, and handing over a table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import narwhals as nw
import pyarrow as pa
import pyarrow.compute as pc

from bedside.data.engine.folders import relation_of
from bedside.errors import InputError

Frame = nw.LazyFrame[Any]

_SQL_TYPES = {
    "bool": "BOOLEAN",
    "int64": "BIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "date32[day]": "DATE",
}


@contextmanager
def opened(source: object) -> Iterator[Frame]:
    """A lazy frame as it is, or a folder of Parquet files through DuckDB."""
    with relation_of(source) if isinstance(source, Path) else nullcontext(source) as native:
        frame: Frame = nw.from_native(native)
        kind = frame.implementation
        if not (kind.is_duckdb() or kind.is_polars() or kind.is_pyspark() or kind.is_pyspark_connect()):
            raise InputError(
                f"The data is a lazy frame of {kind.value}. Give one of PySpark, DuckDB or Polars, or "
                "collect it first."
            )
        yield frame


def header(frame: Frame) -> list[str]:
    """Repeated names too, as a join leaves them; a schema would hold those once."""
    native = frame.to_native()
    return list(native.collect_schema() if frame.implementation.is_polars() else native.columns)


def renamed(frame: Frame, names: Sequence[str]) -> Frame:
    """Columns by their place, so that no dot, quote or pattern in a user's name is ever interpreted."""
    native = frame.to_native()
    if frame.implementation.is_duckdb():
        native = native.project(", ".join(f"#{place} AS {name}" for place, name in enumerate(names, 1)))
    elif frame.implementation.is_polars():
        import polars as pl

        native = native.select(pl.nth(place).alias(name) for place, name in enumerate(names))
    else:
        native = native.toDF(*names)
    return nw.from_native(native)  # type: ignore[no-any-return]


def beside(frame: Frame, table: pa.Table) -> Frame:
    """A small table in the frame's own engine. Nothing is created in the user's database."""
    native = frame.to_native()
    if frame.implementation.is_duckdb():
        packed, unpacked = zip(*(_as_constant(name, table[name]) for name in table.column_names), strict=True)
        native = native.limit(0).aggregate("count(*)").project(*packed).project(*unpacked)
    elif frame.implementation.is_polars():
        import polars as pl

        native = pl.DataFrame(table).lazy()
    else:
        native = native.sparkSession.createDataFrame(table).hint("broadcast")
    return nw.from_native(native)  # type: ignore[no-any-return]


def _as_constant(name: str, values: pa.ChunkedArray) -> tuple[Any, Any]:
    """A column as one value of a DuckDB query, and the expression that makes it a column again.

    DuckDB copies a query's constants many times, and one text is far cheaper than a list. Split in the same
    step, it would become a list among those constants after all.
    """
    from duckdb import ColumnExpression, ConstantExpression, FunctionExpression, sqltype

    column = ColumnExpression(name)
    if str(values.type) not in _SQL_TYPES:
        return ConstantExpression(values.to_pylist()).alias(name), FunctionExpression("unnest", column).alias(
            name
        )
    cells = pa.ListArray.from_arrays([0, len(values)], values.cast(pa.string()).combine_chunks())
    text = ConstantExpression(pc.binary_join(cells, ",")[0].as_py())
    split = FunctionExpression("unnest", FunctionExpression("string_split", column, ConstantExpression(",")))
    return text.alias(name), split.cast(sqltype(_SQL_TYPES[str(values.type)])).alias(name)


def collected(frame: Frame) -> pa.Table:
    if frame.implementation.is_polars():
        return frame.collect(engine="streaming").to_arrow()
    return frame.collect("pyarrow").to_native()
