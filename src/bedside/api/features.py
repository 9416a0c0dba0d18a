"""scikit-learn's X, parted into the predictors and the columns that a study names."""

from collections.abc import Mapping
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from bedside.data import Column, folded
from bedside.data.frames import as_column
from bedside.data.header import locate
from bedside.errors import InputError


def _columns_of(data: Any) -> dict[Any, Any]:
    if isinstance(data, Mapping):
        return dict(data)
    if isinstance(data, pd.DataFrame):
        locate(list(data.columns), data.columns[data.columns.duplicated()], "the data")  # refuses a repeat
    frame = nw.from_native(data, pass_through=True, eager_only=True)
    if not isinstance(frame, nw.DataFrame):
        return {}
    return {name: frame.get_column(name).to_native() for name in frame.columns}


class Features:
    """`columns` are those that a study can name, and `X` is what the estimator sees."""

    def __init__(self, X: Any, beside: object) -> None:
        if isinstance(X, Mapping):  # By position: pandas would match series by their index, and `y` is not.
            X = pd.DataFrame({name: getattr(values, "array", values) for name, values in X.items()})
        self.X = X
        if not (getattr(self.X, "shape", ()) or isinstance(self.X, list | tuple)):
            raise InputError(f"`X` is a {type(X).__name__}. Give a frame or an array, with a row per case.")
        self.size: int = self.X.shape[0] if hasattr(self.X, "shape") else len(self.X)
        self._predictors = _columns_of(self.X)
        others = {} if beside is None else _columns_of(beside)
        if beside is not None and not others:
            raise InputError("`data` must be a frame or a dict of columns, with the same rows as `X`.")
        self.columns = {str(name): values for name, values in (self._predictors | others).items()}
        self._given = list(self.columns)
        for name, values in others.items():
            self._check_length(f"{name!r} in `data`", len(values))

    def _check_length(self, what: str, size: int) -> None:
        if size != self.size:
            raise InputError(f"`X` has {self.size:,} rows, but {what} has {size:,}. Give one value per row.")

    def free_name(self, name: str) -> str:
        while folded(name) in map(folded, self.columns):
            name += "_"
        return name

    def column(self, key: str, given: Any) -> Column:
        """The column that a key names. An array in place of a name becomes a column."""
        if isinstance(given, str):
            if not self._given:
                raise InputError(f"`{key}` names {given!r}, but `X` has no column names. Give an array.")
            name = self._given[locate(self._given, [given], "`X`")[given]]
            return as_column(name, self.columns[name])
        column = as_column(self.free_name(key), given)
        self._check_length(f"`{key}`", len(column))
        self.columns[column.name] = given
        return column

    def copies(self, column: Column) -> list[Any]:
        """The predictors that hold these very values: their names, or their places in an array."""
        values, predictors = pd.Series(np.asarray(self.columns[column.name])), self._predictors
        if isinstance(self.X, np.ndarray) and self.X.ndim == 2:
            predictors = dict(enumerate(self.X.T))
        known = values.notna().to_numpy()
        wanted = values.to_numpy(object)[known]

        def same(other: Any) -> bool:
            cells = np.asarray(other)[known]
            return bool(pd.notna(cells).all() and cells[0] == wanted[0] and (cells == wanted).all())

        return [name for name, other in predictors.items() if known.any() and same(other)]

    def withhold(self, names: list[Any]) -> None:
        """Keep these predictors from the estimator."""
        if names and isinstance(self.X, np.ndarray):
            self.X = np.delete(self.X, names, axis=1)
        elif names:
            self._predictors = {
                name: self._predictors[name] for name in self._predictors if name not in names
            }
            self.X = nw.from_native(self.X, eager_only=True).drop(names).to_native()

    def withhold_named(self, name: str) -> None:
        self.withhold([own for own in self._predictors if str(own) == name])
