"""Array types, and the small operations that all statistics share."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bins = NDArray[np.int32]
Bools = NDArray[np.bool_]
Codes = NDArray[np.int8]
T = TypeVar("T")


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """The quotient; NaN, never 0 or infinite, where `bottom` is 0."""
    with np.errstate(all="ignore"):
        quotient = np.asarray(np.divide(top, bottom))
    quotient[np.isinf(quotient)] = np.nan
    return quotient


def dot(left: NDArray[Any], right: NDArray[Any]) -> float:
    """The sum of products. Not through BLAS, whose sums change with its number of threads."""
    return float(np.einsum("i,i->", left, right))


def combined(coefficients: Floats, terms: Floats) -> Floats:
    """`coefficients @ terms`, likewise."""
    return np.asarray(np.einsum("...j,jn->...n", coefficients, terms))


def cross(terms: Floats, weight: Floats) -> Floats:
    """The weighted sums of products of each pair of terms."""
    return np.asarray(np.einsum("in,jn->ij", terms * weight, terms))


def from_the_end(values: Floats) -> Floats:
    """For each place on the last axis, the sum from there on."""
    return np.cumsum(values[..., ::-1], axis=-1)[..., ::-1]


def sums_by(groups: NDArray[Any], values: NDArray[Any], size: int) -> Floats:
    sums = np.zeros(size)
    np.add.at(sums, groups, values.astype(np.float64, copy=False))
    return sums


def logit(risk: ArrayLike) -> Floats:
    return np.asarray(np.log(np.divide(risk, np.subtract(1, risk))))


def expit(odds: ArrayLike) -> Floats:
    return np.asarray(1 / (1 + np.exp(np.negative(odds))))


def cloglog(risk: ArrayLike) -> Floats:
    return np.asarray(np.log(-np.log1p(np.negative(risk))))


def from_cloglog(value: ArrayLike) -> Floats:
    return np.asarray(-np.expm1(-np.exp(value)))


class lazy(Generic[T]):
    """`functools.cached_property` without the lock by which Python 3.11 makes all threads take turns."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, owner: object, kind: type | None = None) -> T:
        value: T = owner.__dict__.setdefault(self.compute.__name__, self.compute(owner))
        return value
