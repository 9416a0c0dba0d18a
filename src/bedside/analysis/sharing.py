"""Sharing a study's groups among the cores. How they are shared changes no digit."""

import multiprocessing
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial
from typing import TypeVar

from bedside.analysis.evaluation import WORTH_THREADS
from bedside.stats.compiled import in_parallel, quietly, threads

G = TypeVar("G")
T = TypeVar("T")
R = TypeVar("R")

MANY_GROUPS = 16
WORTH_A_PROCESS = 2.0
"""Seconds of work: about what it takes to start one."""
_WORKERS = {
    "NUMBA_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTHONSAFEPATH": "1",  # a script that lies beside the data is not one of our modules
    "MALLOC_TOP_PAD_": str(2**27),  # or glibc hands memory back after each group, and faults it in again
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}


def each_group(
    sizes: Mapping[G, int], gather: Callable[[G], T], work: Callable[[T], R], done: Callable[[G], None]
) -> list[R]:
    """`work` on what is gathered for each group. It may be pickled, with its argument, for another process.

    Groups take a thread each, unless one is most of the work: then each in turn takes all the threads.
    Small groups spend their time in Python, where threads only take turns, so many of them get processes.
    """

    def here(group: G) -> R:
        found = quietly(work, gather(group))
        done(group)
        return found

    groups, rows, found = list(sizes), sum(sizes.values()), []
    if len(groups) >= MANY_GROUPS and rows < WORTH_THREADS * len(groups):
        seconds = []
        for group in groups[:2]:  # the first may also load compiled code
            start = time.perf_counter()
            found.append(here(group))
            seconds.append(time.perf_counter() - start)
        processes = min(threads(), int(min(seconds) * len(groups) / WORTH_A_PROCESS))
        # A user's own worker has its core already. What processes are not allowed to do, threads finish.
        if processes > 1 and multiprocessing.parent_process() is None:
            with suppress(OSError, NotImplementedError, BrokenExecutor):
                for result in _in_processes(work, [gather(group) for group in groups[2:]], processes):
                    done(groups[len(found)])
                    found.append(result)
    worthwhile = max(sizes.values(), default=0) <= max(0.55 * rows, WORTH_THREADS)
    return found + in_parallel(here, groups[len(found) :], worthwhile=worthwhile)


def _in_processes(work: Callable[[T], R], tasks: Sequence[T], processes: int) -> Iterator[R]:
    """Unlike Python's own, loky's processes do not run the user's script again."""
    import loky

    pool = loky.ProcessPoolExecutor(min(processes, loky.cpu_count()), env=_WORKERS)
    try:
        yield from pool.map(partial(quietly, work), tasks)
    finally:
        pool.shutdown(kill_workers=True)
