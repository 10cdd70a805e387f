"""What a host is asked to do, and what every host does about it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from eqscout.search.blas import on_one_thread
from eqscout.search.clock import running_clock
from eqscout.search.team import Island

Answer = TypeVar("Answer")


class LostError(Exception):
    """The host has died, or no longer has the island."""


class Order(NamedTuple):
    """Take a step for each piece of news, for as long as the time lasts, but one at the least."""

    build: Callable[[], Island[Any]] | None
    """Given with the first order only."""
    news: list[Any]
    seconds: float
    wanted: slice
    """Which of the steps' reports to send."""


class Reply(NamedTuple):
    steps: int
    reports: list[Any]
    compiling: float = 0.0
    """The seconds that another process spent on that."""


Seat: TypeAlias = Callable[[Order], Reply]
"""Gives an order to one island, and waits. The island lives as long as its seat does."""


class Host(Protocol):
    threads: int
    """How many compiled islands it can advance at once."""

    def seat(self) -> Seat: ...


class Resident:
    """The island in a seat."""

    def __init__(self) -> None:
        self._island: Island[Any] | None = None

    def __call__(self, order: Order) -> Reply:
        deadline, reports = time.perf_counter() + order.seconds, []
        if order.build:
            self._island = order.build()
        if self._island is None:
            raise LostError
        for news in order.news:
            reports.append(self._island.advance(news))
            if time.perf_counter() >= deadline:
                break
        return Reply(len(reports), reports[order.wanted])

    def __reduce__(self) -> tuple[type["Resident"], tuple[()]]:
        """An island does not travel. If Dask moves its seat, it is lost, and is built again."""
        return Resident, ()


def timed(resident: Resident, order: Order) -> Reply:
    with running_clock() as clock, on_one_thread():
        return resident(order)._replace(compiling=clock.compiling)


def in_background(call: Callable[[], Answer]) -> Future[Answer]:
    """A thread pool would not let Python exit, after Ctrl-C, until a distant worker had answered."""
    future = Future[Answer]()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
