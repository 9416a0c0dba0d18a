"""Sharing a study's groups among the cores. How they are shared changes no digit."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import TypeVar

from bedside.analysis.evaluation import WORTH_THREADS
from bedside.analysis.workers import Workers
from bedside.stats.compiled import in_parallel, quietly, threads

G = TypeVar("G")
T = TypeVar("T")
R = TypeVar("R")

MANY_GROUPS = 16
WORTH_A_PROCESS = 2.0
"""Seconds of work: about what it takes to start one."""
MOST_PROCESSES = 8
"""More would wait for this one to take in their answers."""


def each_group(
    sizes: Mapping[G, int], gather: Callable[[G], T], work: Callable[[T], R], done: Callable[[G], None]
) -> list[R]:
    """`work` on what is gathered for each group. It may be pickled, with its argument, for another process.

    Groups take a thread each, unless one is most of the work: then each in turn takes all the threads.
    Small groups spend their time in Python, where threads only take turns, so many of them get processes.
    """

    def one(workers: Workers, group: G) -> R:
        found = workers.call(partial(quietly, work), gather(group))
        done(group)
        return found

    groups, rows, found, seconds = list(sizes), sum(sizes.values()), [], []
    if len(groups) >= MANY_GROUPS and rows < WORTH_THREADS * len(groups):
        for group in groups[:2]:  # the first may also load compiled code
            start = time.perf_counter()
            found.append(one(Workers(0), group))
            seconds.append(time.perf_counter() - start)
    processes = _processes(min(seconds, default=0) * len(groups))
    even = max(sizes.values(), default=0) <= max(0.55 * rows, WORTH_THREADS)
    with Workers(processes) as workers:
        rest = groups[len(found) :]
        return found + in_parallel(partial(one, workers), rest, worthwhile=even or processes > 0)


def _processes(seconds: float) -> int:
    """None in a user's own worker, which has its core already, or in a frozen program, which is no Python."""
    count = min(threads(), int(seconds / WORTH_A_PROCESS), MOST_PROCESSES)
    free = multiprocessing.parent_process() is None and sys.executable and not hasattr(sys, "frozen")
    return count if count > 1 and free else 0
