"""What a second core or a second Dask worker gains, and what coordinating the workers costs."""

import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from eqscout.api import fit
from eqscout.benchmarks.loopback import loopback
from eqscout.benchmarks.records import Case, Score, Settings
from eqscout.errors import InputError
from eqscout.search.crew import usable_cores
from eqscout.search.hosts.helpers import helpers

TIMES_ON_TWO_CORES, TIMES_ON_TWO_WORKERS = 1.8, 1.6
PROJECTED_WORKERS = 64
_NOISE = 0.05  # so that no search ends early
_WARM_UP_SECONDS = 1.5


class _Timing(NamedTuple):
    seconds: float
    answer: dict[str, Any]
    searching: float
    """From the first meeting of the islands to the last."""
    client_load: float
    """This process's CPU seconds in each second of that."""
    scheduler_load: float


def core_cases() -> list[Case]:
    trials = {"two-cores": two_cores, "two-workers": two_workers}
    return [Case(name, trial, "cores") for name, trial in trials.items()]


def check_needs(case: Case, settings: Settings) -> None:
    if usable_cores() < 2:
        raise InputError("This suite needs two cores.")
    if case.trial is two_workers and not find_spec("distributed"):
        raise InputError("This suite needs Dask. Install eqscout with the extra [cluster].")


def two_cores(settings: Settings, seed: int) -> Score:
    """The first search of a process has to start its helper, and later ones find it waiting."""
    search = _search(settings, seed)
    for helper in helpers(1):
        helper.close()
    first, one, later = (_timed(partial(search, jobs=jobs)) for jobs in (2, 1, 2))
    figures = {
        "seconds_on_one_core": one.seconds,
        "times_on_two_cores": one.seconds / later.seconds,
        "times_in_a_first_search": one.seconds / first.seconds,
    }
    is_fast = one.seconds / max(first.seconds, later.seconds) >= TIMES_ON_TWO_CORES
    return _score(figures, is_fast, first.answer == one.answer == later.answer)


def two_workers(settings: Settings, seed: int) -> Score:
    """Against one core without Dask. The scheduler and the client share the workers' cores."""
    import psutil
    from distributed import Client

    search = _search(settings, seed)
    one = _timed(partial(search, jobs=1))
    with loopback() as cluster, Client(cluster.address, set_as_default=False) as client:
        for _ in range(2):
            cluster.add_worker()
        client.wait_for_workers(2, timeout=60)
        search(cluster=client, time_limit=_WARM_UP_SECONDS)
        scheduler = psutil.Process(cluster.scheduler.pid)
        two = _timed(partial(search, cluster=client), lambda: sum(scheduler.cpu_times()[:2]))
    # The client and the scheduler are one Python process each, so the busier is full at this many workers.
    most_workers = 2 / max(two.client_load, two.scheduler_load)
    efficiency = min(one.searching / two.searching / 2, 1.0)
    figures = {
        "seconds_on_one_core": one.seconds,
        "times_on_two_workers": one.seconds / two.seconds,
        "client_percent_of_a_core_for_each_worker": 100 * two.client_load / 2,
        "scheduler_percent_of_a_core_for_each_worker": 100 * two.scheduler_load / 2,
        f"projected_times_on_{PROJECTED_WORKERS}_workers": efficiency * min(PROJECTED_WORKERS, most_workers),
    }
    return _score(figures, one.seconds / two.seconds >= TIMES_ON_TWO_WORKERS, one.answer == two.answer)


def _search(settings: Settings, seed: int) -> Callable[..., Any]:
    """A whole `fit`, with the engine's default budget, warmed up on one core."""
    assert settings.rows is not None
    generator = np.random.default_rng(seed)
    a, b, c = generator.uniform(1, 3, (3, settings.rows))
    target = (a * np.exp(-0.7 * b) + c / (a + 1.3)) * generator.normal(1, _NOISE, settings.rows)
    search = partial(fit, {"a": a, "b": b, "c": c, "y": target}, engine=settings.engine, seed=seed)
    search(jobs=1, time_limit=_WARM_UP_SECONDS / 3)
    return search


def _timed(search: Callable[..., Any], scheduler_seconds: Callable[[], float] = lambda: 0.0) -> _Timing:
    marks: list[tuple[float, float, float]] = []

    def mark(progress: Any) -> None:
        if not marks or (progress.fraction >= 1 and len(marks) == 1):
            marks.append((time.perf_counter(), time.process_time(), scheduler_seconds()))

    started = time.perf_counter()
    result = search(progress=mark)
    seconds = time.perf_counter() - started
    searching, client, scheduler = np.subtract(marks[1], marks[0]).tolist()
    return _Timing(seconds, result.to_dict(), searching, client / searching, scheduler / searching)


def _score(figures: dict[str, float], is_fast: bool, agrees: bool) -> Score:
    verdict = "differs" if not agrees else "fast enough" if is_fast else "too slow"
    return Score(is_fast and agrees, verdict, figures)
