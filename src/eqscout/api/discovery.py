"""Find the formula behind a function that measures."""

import os
import reprlib
from collections.abc import Iterable
from typing import Any

from eqscout.campaign.goal_result import CampaignResult
from eqscout.campaign.loop import run
from eqscout.campaign.measuring import Measure
from eqscout.campaign.progress import Listener
from eqscout.campaign.resuming import open_or_start
from eqscout.design.space import Ranges, Space
from eqscout.design.values import whole_number
from eqscout.errors import InputError
from eqscout.formula.operators import checked_operators
from eqscout.search.engine import Engine
from eqscout.search.hosts.cluster import ClusterLike
from eqscout.search.knowledge import Knowledge


def discover(
    measure: Measure,
    variables: Ranges = None,
    *,
    target: str | None = None,
    constraints: Iterable[str] | None = (),
    pool: Any = None,
    goal: str | float | None = None,
    error_bars: float | None = None,
    engine: str | Engine | None = None,
    strategy: str | None = None,
    operators: Iterable[str] | None = None,
    knowledge: Knowledge | None = None,
    max_points: int = 100,
    stop_when_confirmed: bool = True,
    campaign: str | os.PathLike[str] | None = None,
    parallel: int = 1,
    seed: int | None = None,
    jobs: int | None = None,
    cluster: "ClusterLike | None" = None,
    progress: Listener | None = None,
) -> CampaignResult:
    """Choose and take measurements until a formula is confirmed, or `max_points` are spent.

    `measure` is called once for each point, with one keyword for each variable, and from `parallel` threads
    at once. It returns a value, or `(value, error_bar)`. `variables` maps each name to a range such as
    `(low, high)` or `(low, high, "log")`. A NaN or an infinity is recorded as a failed run, and counts
    towards `max_points`. If `measure` raises, so does this, with a `MeasurementError` whose `points` are the
    measurements so far. Ctrl-C returns the best formula so far, with the status "interrupted".

    With a `campaign` file each measurement is saved as it arrives, and the same call goes on from there.
    A setting that is left out is the file's. In a new run `engine` and `strategy` are "auto", and `seed` 0.
    With a `goal`, "max", "min" or a value, the run also measures the settings that it recommends.
    With a `cluster`, a Dask `Client` or an address, the searches run there, and `measure` still runs here.
    """
    if not callable(measure):
        raise InputError(f"The first argument must be the measuring function, not {reprlib.repr(measure)}.")
    if not isinstance(campaign, str | os.PathLike | None):
        raise InputError(f"campaign must be the name of a file, not {reprlib.repr(campaign)}.")
    max_points = whole_number("max_points", max_points, at_least=1)
    parallel = whole_number("parallel", parallel, at_least=1)
    is_declared = variables is not None or pool is not None or constraints
    opened = open_or_start(
        campaign,
        Space.from_ranges(variables, constraints, pool) if is_declared else None,
        target,
        {"jobs": jobs, "cluster": cluster, "progress": progress},
        engine=engine,
        strategy=strategy,
        operators=None if operators is None else checked_operators(operators),
        seed=seed,
        error_bars=error_bars,
        goal=goal,
        knowledge=knowledge,
    )
    result = run(opened, measure, max_points, stop_when_confirmed, parallel)
    return result.with_recipe(
        call="discover",
        max_points=max_points,
        stop_when_confirmed=bool(stop_when_confirmed),
        parallel=parallel,
    )
