"""Run an engine's islands on threads.

Islands meet after fixed amounts of work, so one seed gives one answer however many threads there are.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from eqscout.formula import Formula
from eqscout.search.clock import Clock
from eqscout.search.engine import Island, Run


@dataclass(frozen=True)
class SearchProgress:
    fraction: float
    candidates: int
    leader: Formula | None = None


def run_islands(
    run: Run,
    jobs: int | None,
    effort: float,
    clock: Clock,
    time_limit: float | None,
    progress: Callable[[float], None],
) -> bool:
    """Search until the time limit (if none, the budget of work) is spent. True if the run finished first."""

    def fraction() -> float:
        return run.spent / effort if time_limit is None else clock.seconds() / time_limit

    def advance(island: Island) -> None:
        if time_limit is None or fraction() < 1:
            island.advance()

    first, *waiting = run.islands
    first.advance()  # any compiling happens on this thread, where Ctrl-C can stop it
    workers = min(jobs or usable_cores(), len(run.islands))
    threads = ThreadPoolExecutor(workers)
    try:
        while True:
            list(threads.map(advance, waiting) if workers > 1 else map(advance, waiting))
            finished = run.exchange()
            progress(min(fraction(), 1.0))
            if finished or fraction() >= 1:
                return finished
            waiting = list(run.islands)
    finally:
        threads.shutdown(cancel_futures=True)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
