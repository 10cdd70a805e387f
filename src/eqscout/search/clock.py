"""A stopwatch that stands still while numba compiles, so that a first run gets its whole time limit."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class Clock:
    def __init__(self) -> None:
        self._start = time.perf_counter()
        self._compiling = event.TimingListener()

    def seconds(self) -> float:
        compiling: float = self._compiling.duration if self._compiling.done else 0.0
        return time.perf_counter() - self._start - compiling


@contextmanager
def running_clock() -> Iterator[Clock]:
    clock = Clock()
    with event.install_listener("numba:compile", clock._compiling):
        yield clock
