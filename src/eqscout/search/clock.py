"""A stopwatch that stands still while numba compiles, so that a first run gets its whole time limit."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event


class Clock:
    def __init__(self) -> None:
        self._start = time.perf_counter()
        self._compiling = event.TimingListener()
        self._elsewhere = 0.0

    @property
    def compiling(self) -> float:
        return float(self._compiling.duration) if self._compiling.done else 0.0

    def seconds(self) -> float:
        return time.perf_counter() - self._start - self.compiling - self._elsewhere

    def excuse(self, seconds: float) -> None:
        """Allow for a worker's compiling. Workers compile side by side, so only the longest counts."""
        self._elsewhere = max(self._elsewhere, seconds)


@contextmanager
def running_clock() -> Iterator[Clock]:
    clock = Clock()
    with event.install_listener("numba:compile", clock._compiling):
        yield clock
