"""Find a formula for a table that already exists."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from eqscout.api.columns import Table, checked_table
from eqscout.api.weights import merged_rows, split_weights
from eqscout.campaign import Progress, Result
from eqscout.campaign.progress import Listener
from eqscout.campaign.recipe import Recipe
from eqscout.campaign.result import Round
from eqscout.campaign.settings import Settings
from eqscout.design.appraisal import Appraisal
from eqscout.design.table_status import judge_table
from eqscout.design.values import real_number
from eqscout.errors import InputError
from eqscout.search.engine import Engine
from eqscout.search.islands import SearchProgress
from eqscout.search.knowledge import Knowledge
from eqscout.search.searcher import search
from eqscout.search.units.declared import Units


def fit(
    table: Table,
    target: Hashable = "y",
    *,
    error_bars: Hashable | float | None = None,
    weights: Hashable | ArrayLike | None = None,
    engine: str | Engine = "auto",
    operators: Iterable[str] | None = None,
    knowledge: Knowledge | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Listener | None = None,
) -> Result:
    """Search for a formula that gives the column `target` from the other columns.

    `error_bars` is the standard deviation of the target: a column's name, or one number for all rows. Without
    it the noise is learned. `weights`, a column's name or a number for each row, say how much each row
    counts: 0 drops it, and 2 is like giving it twice. `knowledge` is what is known about the law.

    The search does a fixed amount of work, so one seed gives one answer.
    `time_limit`, in seconds, replaces that budget with the clock. Ctrl-C returns the best formula so far,
    with the status "interrupted".
    """
    settings = Settings.checked(engine, operators, seed, jobs, knowledge)
    seconds = _checked_time_limit(time_limit)
    target = str(target)
    points, bars = checked_table(table, target, error_bars)
    points, counts = split_weights(points, weights)
    names = tuple(points.columns[:-1])
    inputs = np.array(points.iloc[:, :-1], order="C")
    problem = replace(settings.problem(names, inputs, np.array(points[target])), error_bars=bars)
    problem = replace(problem, units=Units.of(settings.knowledge.units, names, target, list(table.keys())))
    searched, places = problem, None
    if counts is not None:
        kept = np.flatnonzero(counts)
        points, problem = points.iloc[kept], replace(problem.take(kept), weights=counts[kept], whole=None)
        searched, places = merged_rows(problem)

    given_bars = error_bars if isinstance(error_bars, str) else real_number(error_bars)
    recipe = Recipe.of("fit", settings, error_bars=given_bars, time_limit=seconds)

    def report(done: SearchProgress) -> None:
        if progress:
            progress(Progress(len(points), done.fraction, done.candidates))

    try:
        outcome = search(
            searched,
            settings.engine,
            seed=np.random.SeedSequence(settings.seed),
            jobs=settings.jobs,
            time_limit=seconds,
            progress=report,
        )
    except KeyboardInterrupt:
        reason = "Stopped before any formula was found."
        return Result(None, None, "interrupted", reason, target, points, recipe=recipe)
    if places is not None:
        outcome = replace(outcome, suspects=tuple(np.flatnonzero(np.isin(places, outcome.suspects)).tolist()))
    best = outcome.best
    if progress:
        progress(Progress(len(points), 1.0, outcome.candidates, best.formula, best.error))
    appraisal = Appraisal(outcome, problem.without(outcome.suspects))
    history = (Round(len(points), best.formula, best.error),)
    result = Result.of(appraisal, judge_table(appraisal), target, points, history, outcome.candidates)
    result = replace(result, recipe=recipe)
    if outcome.interrupted:
        return replace(result, status="interrupted", reason=f"The search was stopped early. {result.reason}")
    return result


def _checked_time_limit(time_limit: object) -> float | None:
    if time_limit is None:
        return None
    seconds = real_number(time_limit)
    if seconds is None or not 0 < seconds < math.inf:
        raise InputError(f"The time limit must be a positive, finite number of seconds, not {time_limit!r}.")
    return seconds
