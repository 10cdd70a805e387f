"""Runs a plan in worker processes, one core each."""

import os
import resource
import signal
import sys
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from multiprocessing import get_context

from eqscout.benchmarks.laws import Law, Range
from eqscout.benchmarks.plan import Plan
from eqscout.benchmarks.records import Case, Run, Score, Settings
from eqscout.benchmarks.recovery import discover_law, fit_law
from eqscout.formula import Formula

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def compile_kernels(settings: Settings) -> float:
    """Fills the cache of compiled code, and returns the seconds that took.

    It has a process of its own, so that the compiler's memory is not counted as the search's.
    """
    started = time.perf_counter()
    with _start_worker() as worker:
        worker.submit(_warm_up, settings).result()
    return time.perf_counter() - started


def run_plan(plan: Plan, workers: int) -> Iterator[Run]:
    """Each run as it ends. A worker that dies costs only its own run, and is replaced."""
    waiting = deque((case, seed) for seed in plan.seeds for case in plan.cases)
    running: dict[Future[Run], tuple[ProcessPoolExecutor, Case, int]] = {}
    idle: list[ProcessPoolExecutor] = []
    with ExitStack() as started:
        while waiting or running:
            while waiting and len(running) < workers:
                worker = idle.pop() if idle else started.enter_context(_start_worker())
                case, seed = waiting.popleft()
                running[worker.submit(_work, case, plan.settings, seed)] = (worker, case, seed)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, case, seed = running.pop(future)
                try:
                    run = replace(future.result(), case=case)
                    idle.append(worker)
                except BrokenProcessPool:
                    run = _crash(case, seed, "its process died")
                yield run


def run_case(case: Case, settings: Settings, seed: int) -> Run:
    """An exception is this run's failure, and not the suite's."""
    try:
        score = case.trial(settings, seed)
    except Exception as error:
        return _crash(case, seed, " ".join(f"{type(error).__name__}: {error}".split()))
    return Run(case, seed, score, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_BYTES / 1e6)


def _crash(case: Case, seed: int, cause: str) -> Run:
    return Run(case, seed, Score(False, f"crashed ({cause})"), crashed=True)


def _start_worker() -> ProcessPoolExecutor:
    # BLAS reads these as it loads, which is before any of our code runs in the worker.
    os.environ.update(_ONE_THREAD)
    return ProcessPoolExecutor(1, get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN))


def _work(case: Case, settings: Settings, seed: int) -> Run:
    _warm_up(settings)
    with _interruptible():
        return run_case(case, settings, seed)


@cache
def _warm_up(settings: Settings) -> None:
    """Takes a small law down the same path as the suite's, so that no run pays for compiling or importing."""
    law = Law("warm-up", Formula.parse("2.5*exp(-0.7*a)/(b + 1.3)"), {"a": Range(1, 3), "b": Range(1, 3)})
    # A failure here will show again in the runs, where it is reported.
    with _interruptible(), suppress(Exception):
        fit_law(law, replace(settings, rows=20, seconds=None), 0)
        if settings.strategy is not None:
            discover_law(law, replace(settings, max_points=5), 0)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Ctrl-C stops a worker's search. An idle worker ignores it, or it would print a traceback."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
