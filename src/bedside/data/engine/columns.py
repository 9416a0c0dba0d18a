"""An engine's columns, checked and converted by the code that does so in memory.

The engine returns a column's distinct values, with their counts. The converters judge those, so they accept
and refuse the same things as for a file.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bedside.data.column import Column, Origin
from bedside.data.engine.dialects import Frame, header, renamed
from bedside.data.engine.quantities import Quantity
from bedside.data.engine.query import counted, looked_up
from bedside.data.frames import as_column
from bedside.data.header import locate
from bedside.data.patients import Floats
from bedside.errors import InputError


class Distinct(NamedTuple):
    """The values of an expression, each once."""

    key: nw.Expr
    table: pa.Table
    column: Column

    @property
    def patients(self) -> Floats:
        return np.asarray(self.table["patients"], np.float64)

    def coded(self, frame: Frame, name: str, codes: NDArray[Any]) -> Frame:
        """With a column `name` that holds the code of each row's value."""
        codes, known = codes.astype(np.int64), np.asarray(self.table["value"].is_valid())
        of_null = -1 if known.all() else int(codes[~known][0])
        if not known.any():
            return frame.with_columns(nw.lit(of_null, nw.Int64).alias(name))
        table = pa.table({"key": self.table["value"], name: codes}).filter(known)
        return looked_up(frame, self.key, table).with_columns(nw.col(name).fill_null(of_null))


class Columns:
    """The columns that a study names. `frame` has them under plain names, with each row's `patients`."""

    def __init__(self, frame: Frame, names: Iterable[str]) -> None:
        found = header(frame)
        self._plain = {name: f"c{place}" for name, place in locate(found, names, "the data").items()}
        frame = renamed(frame, [f"c{place}" for place in range(len(found))])
        self.frame = frame.select(*dict.fromkeys(self._plain.values())).with_columns(
            patients=nw.lit(1.0, nw.Float64)
        )
        schema = self.frame.collect_schema()
        self._types = {name: schema[plain] for name, plain in self._plain.items()}

    def is_numeric(self, name: str) -> bool:
        return self._types[name].is_numeric()

    def distinct(self, name: str, key: nw.Expr | None = None, *, by_day: bool = False) -> Distinct:
        """With a `key`, the lowest value stands for all that share that key."""
        label = self.label(name, by_day=by_day)
        lowest = {} if key is None else {"lowest": nw.col("lowest").min()}
        key = label if key is None else key
        table = counted(
            self.frame.with_columns(lowest=label),
            {"value": key},
            f"the values of {name!r}",
            "Cast it to a date." if by_day else "Name a column with fewer different values.",
            **lowest,
        )
        return Distinct(key, table, self.column(name, table, "lowest" if lowest else "value"))

    def column(self, name: str, table: pa.Table, field: str) -> Column:
        if not len(table):
            raise InputError("There are no patients in the data: it has the columns, but no rows.")
        values, kind = table[field], self._types[name]
        if kind == nw.Datetime and not pa.types.is_date(values.type):  # each engine has its own spelling
            values = pc.replace_substring_regex(values, r"( 00:00:00)?(\.0+)?$", "")
        column = as_column(name, values, Origin.of_tally(table["rows"]))
        return replace(column, order=kind.categories) if isinstance(kind, nw.Enum) else column

    def label(self, name: str, *, by_day: bool = False) -> nw.Expr:
        """In a type that every engine can group by and join on."""
        column, kind = nw.col(self._plain[name]), self._types[name]
        if kind.is_nested():
            raise InputError(f"{name!r} holds lists or records. Give one value per row.")
        if kind.is_float():
            return column.fill_nan(None)
        if kind.is_integer() and kind not in (nw.UInt64, nw.Int128, nw.UInt128):
            return column.cast(nw.Int64)
        if kind == nw.Datetime and by_day:
            return column.dt.date()
        return column if kind in (nw.Boolean, nw.Date) else column.cast(nw.String)

    def quantity(
        self, name: str, convert: Callable[[Column], Floats], allowed: tuple[float, float]
    ) -> Quantity:
        kind = self._types[name]
        if not kind.is_numeric() and kind != nw.Boolean:
            raise InputError(
                f"{name!r} is of the type {kind}, where the engine needs numbers. Cast it to a numeric type."
            )
        value = nw.col(self._plain[name]).cast(nw.Float64)
        value = value.fill_nan(None) if kind.is_float() else value
        return Quantity(name, value, convert, allowed, np.float32 if kind == nw.Float32 else np.float64)
