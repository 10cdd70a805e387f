"""Runs jobs in worker processes, one core each."""

import os
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from multiprocessing import get_context

from eqscout.benchmarks.laws import Law, Range
from eqscout.benchmarks.records import Job, Run, Score, Settings
from eqscout.benchmarks.recovery import find_law
from eqscout.benchmarks.worker import prepare_worker
from eqscout.formula import Formula
from eqscout.search.registry import resolve_engine

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def compile_kernels(jobs: Sequence[Job]) -> float:
    """Fills the cache of compiled code, and returns the seconds that took.

    It has a process of its own, so that the compiler's memory is not counted as the search's.
    """
    started = time.perf_counter()
    with _start_worker() as worker:
        for settings in dict.fromkeys(job.settings for job in jobs):
            worker.submit(_warm_up, settings).result()
    return time.perf_counter() - started


def run_jobs(jobs: Sequence[Job], workers: int) -> Iterator[Run]:
    """Each run as it ends. A worker that dies costs only its own run, and is replaced."""
    waiting = deque(jobs)
    running: dict[Future[Run], tuple[ProcessPoolExecutor, Job]] = {}
    idle: list[ProcessPoolExecutor] = []
    with ExitStack() as started:
        while waiting or running:
            while waiting and len(running) < workers:
                worker = idle.pop() if idle else started.enter_context(_start_worker())
                job = waiting.popleft()
                running[worker.submit(_work, job)] = (worker, job)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, job = running.pop(future)
                try:
                    run = replace(future.result(), case=job.case)
                    idle.append(worker)
                except BrokenProcessPool:
                    run = _crash(job, "its process died")
                yield run


def _work(job: Job) -> Run:
    """An exception is this run's failure, and not the suite's."""
    _warm_up(job.settings)
    try:
        with _interruptible():
            score = job.case.trial(job.settings, job.seed)
    except Exception as error:
        return _crash(job, " ".join(f"{type(error).__name__}: {error}".split()))
    return Run(*job, score, _peak_megabytes())


def _crash(job: Job, cause: str) -> Run:
    return Run(*job, Score(False, f"crashed ({cause})"), crashed=True)


def _peak_megabytes() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_BYTES / 1e6


def _start_worker() -> ProcessPoolExecutor:
    # BLAS reads these as it loads, which is before any of our code runs in the worker.
    os.environ.update(_ONE_THREAD)
    return ProcessPoolExecutor(1, get_context("spawn"), prepare_worker)


def _warm_up(settings: Settings) -> None:
    """Takes a small law down the same path as the suite's, so that no run pays for compiling or importing."""
    # Engines of one class share their compiled code.
    engine = type(resolve_engine(settings.engine))().name
    _run_small_law(Settings("fit", engine, operators=settings.operators, rows=20))
    if settings.strategy is not None:
        _run_small_law(Settings("discover", engine, settings.strategy, settings.operators, max_points=4))


@cache
def _run_small_law(settings: Settings) -> None:
    law = Law("warm-up", Formula.parse("2.5*exp(-0.7*a)/(b + 1.3)"), {"a": Range(1, 3), "b": Range(1, 3)})
    # A failure here will show again in the runs, where it is reported.
    with _interruptible(), suppress(Exception):
        find_law(law, settings, 0)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Ctrl-C stops a worker's search. An idle worker ignores it, or it would print a traceback."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
