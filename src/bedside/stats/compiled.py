"""Compiled loops, and the threads that run them."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
import numpy as np

from bedside.stats.arrays import Floats

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")
R = TypeVar("R")

_PIECE = 2**15
_local = threading.local()


def kernel(loop: F) -> F:
    """Compile a loop on first use. It releases the GIL, and divides by zero as NumPy does."""
    compiled = numba.njit(loop, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # nowhere is writable, so each run compiles afresh
        compiled.enable_caching()
    return cast(F, compiled)


def threads() -> int:
    """How many this work may use. Work that is already on one of them stays there."""
    return 1 if hasattr(_local, "worker") else int(numba.config.NUMBA_NUM_THREADS)


def quietly(work: Callable[[T], R], item: T) -> R:
    with np.errstate(all="ignore"):  # what is undefined is NaN, and the tables say why
        return work(item)


def in_parallel(work: Callable[[T], R], items: Iterable[T], *, worthwhile: bool = True) -> list[R]:
    """`map` on `NUMBA_NUM_THREADS` threads."""
    todo, run = list(items), partial(quietly, work)
    workers = min(threads(), len(todo))
    if workers < 2 or not worthwhile:
        return [run(item) for item in todo]
    pool = ThreadPoolExecutor(workers, initializer=lambda: setattr(_local, "worker", True))
    try:
        return list(pool.map(run, todo))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for the queue


def in_pieces(work: Callable[[slice], R], rows: int) -> list[R]:
    """`work` on runs of rows that fit the cache. They do not depend on the threads, so neither do sums."""
    if rows <= _PIECE:
        return [work(slice(None))]
    pieces = [slice(start, start + _PIECE) for start in range(0, rows, _PIECE)]
    return in_parallel(work, pieces, worthwhile=len(pieces) > 8)


def row_by_row(values: Callable[[slice], Floats], rows: int) -> Floats:
    """A value for each row, made piece by piece, so that its working takes no memory."""
    found = np.empty(rows)
    in_pieces(lambda piece: np.copyto(found[piece], values(piece)), rows)
    return found
