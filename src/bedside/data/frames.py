"""Columns from what is already in memory: frames, series, arrays and lists."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np

from bedside.data.column import Column, Origin
from bedside.data.header import locate
from bedside.errors import InputError


def _library(thing: object) -> str:
    """The package that a thing's class comes from, found without importing any."""
    return type(thing).__module__.partition(".")[0]


def as_column(name: str, values: Any, origin: Origin | None = None) -> Column:
    """Any one-dimensional sequence as a column. Plain numbers are not copied."""
    order: Sequence[object] = ()
    if type(values) is not np.ndarray:
        values, order = _unwrapped(name, values)
    if isinstance(values, np.ndarray):
        if values.ndim != 1:
            raise _not_a_column(name, values.shape)
        kind = values.dtype.kind
        if kind in "UST":
            values = values.astype(object)
        elif kind == "M":
            values = values.astype("datetime64[us]", copy=False)
    return Column(name, values, origin or Origin.counting(len(values)), order=order)


def _not_a_column(name: str, shape: tuple[int, ...]) -> InputError:
    if not shape:
        return InputError(f"{name!r} is a single value. Give a list or array with one value per patient.")
    mend = " From `predict_proba`, take the event's column: [:, 1]." if shape[1:] == (2,) else ""
    return InputError(f"{name!r} has the shape {shape}. Give one value per patient, in one dimension.{mend}")


def _unwrapped(name: str, values: Any) -> tuple[Any, Sequence[object]]:
    if len(shape := getattr(values, "shape", ())) > 1:
        raise _not_a_column(name, tuple(shape))
    library = _library(values)
    if library == "polars":
        return _from_arrow(name, values.to_arrow())
    if library == "pyarrow":
        return _from_arrow(name, values)
    if library == "pandas" and not isinstance(values.dtype, np.dtype):
        return _from_pandas(name, values)
    if isinstance(values, np.ma.MaskedArray):
        gap = values.dtype.type("nan") if values.dtype.kind == "f" else np.array(None)
        return np.where(np.ma.getmaskarray(values), gap, values.data), ()
    try:
        return values.to_numpy() if library == "pandas" else np.asarray(values), ()
    except ValueError:
        raise InputError(f"{name!r} holds lists or records. Give one value per row.") from None


def _from_pandas(name: str, values: Any) -> tuple[Any, Sequence[object]]:
    """pandas' own types, through Arrow where that holds them as they read."""
    import pyarrow as pa

    with suppress(pa.ArrowException, TypeError):
        array = pa.array(values)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return _from_arrow(name, array)
    # Periods, intervals, sparse arrays, and categories of mixed types.
    ordered = getattr(values.dtype, "ordered", False)
    return np.asarray(values, dtype=object), list(values.dtype.categories) if ordered else ()


def _from_arrow(name: str, values: Any) -> tuple[Any, Sequence[object]]:
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(values, pa.Array):
        values = pa.chunked_array([values])
    order = ()
    if pa.types.is_dictionary(values.type):
        if values.type.ordered and values.num_chunks:
            order = values.chunk(0).dictionary.to_pylist()
        inner = (
            pa.large_string() if pa.types.is_string_view(values.type.value_type) else values.type.value_type
        )
        values = values.cast(pa.dictionary(pa.int32(), inner)).cast(inner)
    kind = values.type
    if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        return np.fromiter(values.to_pylist(), object, len(values)), order
    if pa.types.is_timestamp(kind) and kind.tz:
        values = pc.local_timestamp(values)  # The day on the ward's own calendar.
    as_text = (pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view, pa.types.is_decimal)
    # With a gap, NumPy would hold whole numbers as floats, and so merge long identifiers.
    if any(test(kind) for test in as_text) or (values.null_count and kind in (pa.int64(), pa.uint64())):
        return values.cast(pa.large_string()), order
    array = values.to_numpy()
    return array.astype("datetime64[us]") if array.dtype.kind == "M" else array, order


def same_length(columns: Sequence[Column]) -> None:
    for column in columns[1:]:
        if len(column.values) != len(columns[0].values):
            raise InputError(
                f"{columns[0].name!r} has {len(columns[0]):,} values and {column.name!r} has "
                f"{len(column):,}. Give each the same length, with one value per patient."
            )


def same_order(data: object) -> None:
    """pandas would match a dict's series by their index, and bedside matches rows by their position."""
    items = data.items() if isinstance(data, Mapping) else ()
    series = [
        (name, cells) for name, cells in items if _library(cells) == "pandas" and hasattr(cells, "iloc")
    ]
    for (name, one), (other_name, other) in combinations(series, 2):
        if len(one) == len(other) and not one.index.equals(other.index) and one.index.isin(other.index).all():
            raise InputError(
                f"The series {name!r} and {other_name!r} have one index in two orders. To match rows by the "
                "index, give `pandas.DataFrame(data)`; by position, give each series' `.to_numpy()`."
            )


def _opened(data: Any) -> tuple[list[Any], Callable[[int], Any]]:
    """The header, and a way to the values at a place in it."""
    if isinstance(data, Mapping):
        return list(data), list(data.values()).__getitem__
    # narwhals refuses a pandas or Arrow frame with a repeated name, even one that the study does not use.
    if _library(data) == "pandas" and data.ndim == 2:
        header, unique = data.columns.tolist(), data.columns.is_unique
        return header, lambda place: data[header[place]] if unique else data.iloc[:, place]
    if _library(data) == "pyarrow" and hasattr(data, "column_names"):
        return data.column_names, data.column
    import narwhals as nw

    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise InputError(
            "The data is a lazy frame, which only `validate` and `decision_curve` take. Collect it first, as "
            "with `.collect()` or `.to_pandas()`."
        )
    if not isinstance(frame, nw.DataFrame):
        raise InputError(
            f"The data is a {type(data).__name__}. Give a file's path, a pandas, Polars or Arrow frame, "
            "or a dict of columns."
        )
    return frame.columns, lambda place: frame[:, place].to_arrow()


def is_lazy(data: object) -> bool:
    if isinstance(data, Mapping) or _library(data) in ("pandas", "pyarrow", "builtins", "numpy"):
        return False
    import narwhals as nw

    return isinstance(nw.from_native(data, pass_through=True), nw.LazyFrame)


def read_frame(data: object, names: Sequence[str], whole: bool, source: str = "the data") -> list[Column]:
    header, values_at = _opened(data)
    places = sorted(set(locate(header, names, source).values()))
    columns = [as_column(str(header[at]), values_at(at)) for at in (range(len(header)) if whole else places)]
    same_length(columns)
    return columns
