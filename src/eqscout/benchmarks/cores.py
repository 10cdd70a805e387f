"""What a second core or a second Dask worker gains, and what coordinating the workers costs."""

import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from eqscout.api import Progress, Result, fit
from eqscout.benchmarks.loopback import loopback
from eqscout.benchmarks.records import Case, Score, Settings
from eqscout.errors import InputError
from eqscout.search.crew import usable_cores
from eqscout.search.hosts.helpers import helpers

TIMES_ON_TWO_CORES, TIMES_ON_TWO_WORKERS = 1.8, 1.6
PROJECTED_WORKERS = 64
_NOISE = 0.05  # so that no search ends early
_WARM_UP_SECONDS, _SECONDS_UNDER_LOAD = 0.5, 5.0


class _Timing(NamedTuple):
    seconds: float
    searching: float
    """Until the last meeting of the islands. What follows is the tidying, on one core."""
    answer: dict[str, Any]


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
        "times_before_the_tidying": one.searching / later.searching,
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
        scheduler = psutil.Process(cluster.scheduler.pid)
        client_load, scheduler_load = _loads(partial(search, cluster=client), scheduler)
        two = _timed(partial(search, cluster=client))
    # The client and the scheduler are one Python process each, so the busier is full at this many workers.
    most_workers = 2 / max(client_load, scheduler_load)
    efficiency = min(one.searching / two.searching / 2, 1.0)
    figures = {
        "seconds_on_one_core": one.seconds,
        "times_on_two_workers": one.seconds / two.seconds,
        "client_percent_of_a_core_for_each_worker": 100 * client_load / 2,
        "scheduler_percent_of_a_core_for_each_worker": 100 * scheduler_load / 2,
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
    search(jobs=1, time_limit=_WARM_UP_SECONDS)
    return search


def _timed(search: Callable[..., Result]) -> _Timing:
    started, ends = time.perf_counter(), []

    def mark(progress: Progress) -> None:
        if progress.fraction >= 1:
            ends.append(time.perf_counter())

    result = search(progress=mark)
    return _Timing(time.perf_counter() - started, ends[0] - started, result.to_dict())


def _loads(search: Callable[..., Result], scheduler: Any) -> list[float]:
    """The shares of a core that the client and the scheduler take, well into a search by the clock."""
    marks: list[tuple[float, float, float]] = []

    def mark(progress: Progress) -> None:
        if len(marks) < 2 and progress.fraction >= (0.4, 1)[len(marks)]:
            marks.append((time.perf_counter(), time.process_time(), sum(scheduler.cpu_times()[:2])))

    search(time_limit=_SECONDS_UNDER_LOAD, progress=mark)
    seconds, *used = np.subtract(marks[1], marks[0]).tolist()
    return [each / seconds for each in used]


def _score(figures: dict[str, float], is_fast: bool, agrees: bool) -> Score:
    verdict = "differs" if not agrees else "fast enough" if is_fast else "too slow"
    return Score(is_fast and agrees, verdict, figures)
