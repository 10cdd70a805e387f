"""Runs jobs in worker processes, one core each, here or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from multiprocessing import get_context

from eqscout.benchmarks.laws import Law, Range
from eqscout.benchmarks.records import Job, Run, Score, Settings
from eqscout.benchmarks.recovery import find_law
from eqscout.benchmarks.worker import peak_megabytes, prepare_worker
from eqscout.formula import Formula
from eqscout.search.hosts.cluster import Cluster, Worker
from eqscout.search.hosts.helpers import ONE_THREAD
from eqscout.search.hosts.host import LostError, in_background
from eqscout.search.registry import resolve_engine

_TRIES_ON_A_CLUSTER = 2
_SECONDS_BETWEEN_LOOKS = 2.0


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


def run_jobs_on(cluster: Cluster, jobs: Sequence[Job], most: int | None) -> Iterator[Run]:
    """One job at a time for each worker process, since runs are timed. A lost run is tried once more."""
    waiting, tries = deque(jobs), Counter[Job]()
    running: dict[Future[Run], tuple[Worker, Job]] = {}
    while waiting or running:
        if not running:
            cluster.wait_for_workers()
        busy = {worker for worker, _ in running.values()}
        idle = [worker for worker in cluster.workers() if worker not in busy]
        for worker in idle[: len(waiting) if most is None else min(len(waiting), most - len(busy))]:
            job = waiting.popleft()
            tries[job] += 1
            running[in_background(partial(worker.call, partial(_work, job)))] = (worker, job)
        for future in wait(running, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED).done:
            _, job = running.pop(future)
            try:
                yield replace(future.result(), case=job.case)
            except LostError:
                if tries[job] < _TRIES_ON_A_CLUSTER:
                    waiting.appendleft(job)
                else:
                    yield _crash(job, "its worker died twice")


def _work(job: Job) -> Run:
    """An exception is this run's failure, and not the suite's."""
    _warm_up(job.settings)
    try:
        with _interruptible():
            score = job.case.trial(job.settings, job.seed)
    except Exception as error:
        return _crash(job, " ".join(f"{type(error).__name__}: {error}".split()))
    return Run(*job, score, peak_megabytes())


def _crash(job: Job, cause: str) -> Run:
    return Run(*job, Score(False, f"crashed ({cause})"), crashed=True)


def _start_worker() -> ProcessPoolExecutor:
    # BLAS reads these as it loads, which is before any of our code runs in the worker.
    os.environ.update(ONE_THREAD)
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
    if threading.current_thread() is not threading.main_thread():  # A Dask worker's signals are its own.
        yield
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
