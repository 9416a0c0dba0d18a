"""Other Python processes that answer calls through their pipes, and end when those close.

A process pool would run the user's script again, or a module that lies beside the data; it needs semaphores,
and its workers outlive a parent that is killed.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Self, TypeVar, cast

T = TypeVar("T")
R = TypeVar("R")

_READY = b"bedside's worker is ready\n"
_ENVIRONMENT = {
    "NUMBA_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_TOP_PAD_": str(2**27),  # or glibc hands memory back after each call, and faults it in again
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}


class Workers:
    """As many of `count` as can be started."""

    def __init__(self, count: int) -> None:
        self.processes: list[subprocess.Popen[bytes]] = []
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        command = [sys.executable, "-P", "-m", __name__]
        environment = os.environ | _ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        with suppress(OSError):
            for _ in range(count):
                process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment)
                self.processes.append(process)
                self._idle.put(process)

    def call(self, work: Callable[[T], R], task: T) -> R:
        """On an idle worker. If that fails, the call is made here, where any error of its own is raised."""
        if self.processes:
            process = self._idle.get()
            try:
                return cast(R, _answer(process, (work, task)))
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                process.kill()
                process.wait()
            finally:
                self._idle.put(process)
        return work(task)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            with suppress(OSError), process:  # which closes its pipes, and waits
                process.kill()


def _answer(process: subprocess.Popen[bytes], call: object) -> object:
    assert process.stdin is not None
    assert process.stdout is not None
    pickle.dump(call, process.stdin)
    process.stdin.flush()
    for line in process.stdout:  # past anything else that it has printed
        if line.endswith(_READY):
            break
    return pickle.load(process.stdout)


def _serve() -> None:
    while True:
        work, task = pickle.load(sys.stdin.buffer)
        sys.stdout.buffer.write(_READY + pickle.dumps(work(task)))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
