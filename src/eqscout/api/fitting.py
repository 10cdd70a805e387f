"""Find a formula for a table that already exists."""

import math
from collections.abc import Hashable, Iterable

import numpy as np

from eqscout.api.columns import Table, checked_table
from eqscout.arrays import Floats
from eqscout.campaign import Progress, Result
from eqscout.campaign.progress import Listener
from eqscout.campaign.result import Round, Status
from eqscout.campaign.settings import Settings
from eqscout.design.agreement import agrees
from eqscout.design.values import real_number
from eqscout.errors import InputError
from eqscout.search.engine import Engine
from eqscout.search.islands import SearchProgress
from eqscout.search.outcome import Outcome
from eqscout.search.searcher import search


def fit(
    table: Table,
    target: Hashable = "y",
    *,
    engine: str | Engine = "auto",
    operators: Iterable[str] | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Listener | None = None,
) -> Result:
    """Search for a formula that gives the column `target` from the other columns.

    The search does a fixed amount of work, so one seed gives one answer. `time_limit`, in seconds, replaces
    that budget with the clock. The status is "unconfirmed", since only new measurements confirm a formula.
    Ctrl-C returns the best formula so far, with the status "interrupted".
    """
    settings = Settings.checked(engine, operators, seed, jobs)
    seconds = _checked_time_limit(time_limit)
    target = str(target)
    points = checked_table(table, target)
    names = tuple(points.columns[:-1])
    inputs = np.array(points.iloc[:, :-1], order="C")
    values = np.array(points[target])

    def report(searched: SearchProgress) -> None:
        if progress:
            progress(Progress(len(points), searched.fraction, searched.candidates))

    try:
        outcome = search(
            settings.problem(names, inputs, values),
            settings.engine,
            seed=np.random.SeedSequence(settings.seed),
            jobs=settings.jobs,
            time_limit=seconds,
            progress=report,
        )
    except KeyboardInterrupt:
        return Result(None, None, "interrupted", "Stopped before any formula was found.", target, points)
    best = outcome.best
    if progress:
        progress(Progress(len(points), 1.0, outcome.candidates, best.formula, best.error))
    status: Status = "interrupted" if outcome.interrupted else "unconfirmed"
    reason = _reason(outcome, best.formula.predict(points), values)
    history = (Round(len(points), best.formula, best.error),)
    return Result(
        best.formula, best.error, status, reason, target, points, outcome.front, history, outcome.candidates
    )


def _checked_time_limit(time_limit: object) -> float | None:
    if time_limit is None:
        return None
    seconds = real_number(time_limit)
    if seconds is None or not 0 < seconds < math.inf:
        raise InputError(f"The time limit must be a positive, finite number of seconds, not {time_limit!r}.")
    return seconds


def _reason(outcome: Outcome, predicted: Floats, values: Floats) -> str:
    stopped = "The search was stopped early. " if outcome.interrupted else ""
    if not agrees(predicted, values).all():
        return (
            f"{stopped}The formula does not match every row to rounding error. If the data is noisy, compare "
            "the error with the noise. If it is exact, try a longer search or other operators."
        )
    if not outcome.best.exact:
        return (
            f"{stopped}The formula matches every row to rounding error, but so few rows would fit many "
            "formulas. Add more rows."
        )
    return (
        f"{stopped}The formula matches every row to rounding error, but was fitted on those rows. To confirm "
        "it, compare its predictions with new measurements, or use discover."
    )
