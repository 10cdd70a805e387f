"""Find the formula behind a function that measures."""

import reprlib
from collections.abc import Iterable

from eqscout.campaign import Campaign, Result
from eqscout.campaign.loop import Measure, run
from eqscout.campaign.progress import Listener
from eqscout.design.space import Ranges
from eqscout.design.values import whole_number
from eqscout.errors import InputError
from eqscout.search.engine import Engine


def discover(
    measure: Measure,
    variables: Ranges,
    *,
    target: str | None = None,
    engine: str | Engine = "auto",
    strategy: str = "auto",
    operators: Iterable[str] | None = None,
    max_points: int = 100,
    stop_when_confirmed: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    progress: Listener | None = None,
) -> Result:
    """Choose and take measurements until a formula is confirmed, or `max_points` are spent.

    `measure` is called once for each point, with one keyword for each variable. `variables` maps each name
    to `(low, high)` or `(low, high, "log")`. A NaN or an infinity is recorded as a failed run, and counts
    towards `max_points`. If `measure` raises, so does this, with a `MeasurementError` whose `points` are the
    measurements so far. Ctrl-C returns the best formula so far, with the status "interrupted".
    """
    if not callable(measure):
        raise InputError(f"The first argument must be the measuring function, not {reprlib.repr(measure)}.")
    max_points = whole_number("max_points", max_points, at_least=1)
    campaign = Campaign(
        variables,
        target=target,
        engine=engine,
        strategy=strategy,
        operators=operators,
        seed=seed,
        jobs=jobs,
        progress=progress,
    )
    return run(campaign, measure, max_points, stop_when_confirmed)
