"""What a run shows while it takes its time: a bar on a terminal, and a line in the log if it compiles."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from numba.core import event

PATIENCE = 1.0
"""Seconds before the bar appears."""
COMPILING = (
    "Compiling for this machine, which later runs skip. If they do not, set NUMBA_CACHE_DIR to a folder that "
    "you can write to."
)


class _Compiling(event.Listener):  # type: ignore[misc]
    """numba tells of each loop that it compiles, and of none that it finds in its cache."""

    first = threading.Lock()

    def on_start(self, _: object) -> None:
        if self.first.acquire(blocking=False):
            logging.getLogger("bedside").info(COMPILING)

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def compiling_logged() -> Iterator[None]:
    with event.install_listener("numba:compile", _Compiling()):
        yield


@contextmanager
def progress(doing: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to be told of each finished share of the work."""
    with compiling_logged():
        if sys.stderr and sys.stderr.isatty():
            yield from _bar(doing)
        else:
            yield lambda share: None


def _bar(doing: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True)
    task = bar.add_task(doing, total=1)
    timer = threading.Timer(PATIENCE, bar.start)
    timer.start()
    try:
        yield lambda share: bar.advance(task, share)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
