"""Find a formula for a table that already exists."""

import math
import reprlib
import time
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from eqscout.api.columns import Names, Selection, Table, names_several, selections
from eqscout.api.problem import problem_of
from eqscout.api.weights import merged_rows
from eqscout.campaign import Progress, Result
from eqscout.campaign.progress import Listener
from eqscout.campaign.recipe import FOR_EACH_ROW, Recipe
from eqscout.campaign.result import Round
from eqscout.campaign.settings import Settings
from eqscout.design.appraisal import Appraisal
from eqscout.design.table_status import judge_table
from eqscout.design.values import real_number
from eqscout.design.verdict import Verdict
from eqscout.errors import InputError
from eqscout.search.engine import Engine
from eqscout.search.hosts.cluster import Cluster, ClusterLike
from eqscout.search.islands import SearchProgress
from eqscout.search.knowledge import Knowledge
from eqscout.search.problem import Problem
from eqscout.search.searcher import search
from eqscout.search.sizing import judging_seconds
from eqscout.search.starts import dropped_guesses
from eqscout.tables.names import required_name

_LEAST_SECONDS = 0.2


@overload
def fit(table: Table, target: list[Any], **options: Any) -> dict[str, Result]: ...
@overload
def fit(table: Table, target: Hashable | ArrayLike = "y", **options: Any) -> Result: ...
def fit(  # type: ignore[misc]
    table: Table,
    target: Hashable | ArrayLike | list[Any] = "y",
    *,
    inputs: Names | None = None,
    exclude: Names = (),
    error_bars: str | float | ArrayLike | None = None,
    weights: str | ArrayLike | None = None,
    engine: str | Engine = "auto",
    operators: Iterable[str] | None = None,
    knowledge: Knowledge | None = None,
    time_limit: float | None = None,
    resume: Result | Mapping[str, Result] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    cluster: "ClusterLike | None" = None,
    progress: Listener | None = None,
) -> Result | dict[str, Result]:
    """Search for a formula that gives the `target` from the `inputs`: by default, every other column.

    The target is a column's name or an array of values. A list of names gives a dict with a result for each.
    Columns of text or dates, and rows with gaps, are left out, and `Result.left_out` says which.

    `error_bars` is the standard deviation of the target: a column's name, an array, or one number for all
    rows. Without it the noise is learned. `weights`, a column's name or a number for each row, say how much
    each row counts: 0 drops it, and 2 is like giving it twice. `knowledge` is what is known about the law.

    The search does a fixed amount of work, so one seed gives one answer. `time_limit`, in seconds for each
    target, replaces that budget with the clock. If it is too short for every row, `Result.points_used` says
    how many were used. `resume` is an earlier result to go on from. Ctrl-C returns the best formula so far,
    with the status "interrupted".

    The search uses `jobs` cores, by default all: those of this machine, or of a `cluster`, which is a Dask
    `Client` or a scheduler's address.
    """
    connected, began = Cluster.of(cluster), time.perf_counter()
    settings = replace(Settings.checked(engine, operators, seed, jobs, knowledge), cluster=connected)
    seconds = _checked_time_limit(time_limit)
    is_list = names_several(table, target)
    targets: list[Any] = target if is_list else [target]  # type: ignore[assignment]
    chosen = selections(table, targets, inputs, exclude, error_bars, weights)
    starts = [_earlier_result(resume, selection) for selection in chosen]
    suited = [_suited(settings, selection) for selection in chosen]
    results: dict[str, Result] = {}
    for selection, own, earlier in zip(chosen, suited, starts, strict=True):
        result = None
        if all(other.status != "interrupted" for other in results.values()):
            with suppress(KeyboardInterrupt):
                result = _searched(selection, own, seconds, began, earlier, progress or _ignore)
            began = time.perf_counter()
        reason = "Stopped before any formula was found."
        result = result or Result(None, None, "interrupted", reason, selection.target, selection.points)
        recipe = Recipe.of(
            "fit",
            own,
            error_bars=_described(error_bars),
            weights=_described(weights),
            time_limit=seconds,
            resumed=resume is not None,
        )
        left_out = (*selection.left_out, *result.left_out)
        results[selection.target] = replace(result, recipe=recipe, left_out=left_out)
    return results if is_list else results[chosen[0].target]


def _suited(settings: Settings, selection: Selection) -> Settings:
    """Checked against one target's columns, and with the units of those alone, as the table spells them."""
    units: dict[str, str] = {}
    for name, unit in dict(settings.knowledge.units).items():
        column = required_name("name in the units", name, selection.columns)
        if units.setdefault(column, unit) != unit:
            raise InputError(f"Column {column!r} is given two units, {units[column]!r} and {unit!r}.")
    used = {name: unit for name, unit in units.items() if name in selection.points}
    settings = replace(settings, knowledge=replace(settings.knowledge, units=used))
    settings.check_variables(selection.names, selection.target, selection.columns)
    return settings


def _searched(
    selection: Selection,
    settings: Settings,
    seconds: float | None,
    began: float,
    earlier: Result | None,
    progress: Listener,
) -> Result:
    points, target = selection.points, selection.target
    rows, problem = problem_of(selection, settings, seconds)
    if selection.weights is not None and not selection.weights.all():
        points = points[selection.weights > 0]
    # Telling equal rows apart takes a sort of the whole table, and in a long one changes little.
    searched, places = (problem, None) if problem.weights is None or problem.is_long else merged_rows(problem)
    checkpoint = earlier.checkpoint if earlier else None
    scored, history = (earlier.candidates, earlier.history) if earlier else (0, ())

    def report(done: SearchProgress) -> None:
        progress(Progress(len(points), done.fraction, scored + done.candidates, leader=done.leader))

    for note in selection.left_out:
        progress(Progress(len(points), 0.0, scored, note=note))
    outcome = search(
        searched,
        settings.engine,
        # With the seed as it was, a resumed search would take the same steps again.
        seed=np.random.SeedSequence(settings.seed, spawn_key=(scored,) if earlier else ()),
        state=checkpoint.state(searched) if checkpoint else None,
        known=checkpoint.known(searched) if checkpoint else (),
        jobs=settings.jobs,
        cluster=settings.cluster,
        time_limit=seconds and _left_for_the_search(seconds, time.perf_counter() - began, problem),
        progress=report,
    )
    if places is not None:
        suspects, rare = (
            np.flatnonzero(np.isin(places, each)).tolist() for each in (outcome.suspects, outcome.rare)
        )
        outcome = replace(outcome, suspects=tuple(suspects), rare=tuple(rare))
    best, candidates = outcome.best, scored + outcome.candidates
    history = (*history, Round(len(points), best.formula, best.error))
    try:
        progress(Progress(len(points), 1.0, candidates, best.formula, best.error))
        appraisal = Appraisal(outcome, outcome.trusted(problem))
        result = Result.of(
            appraisal, judge_table(appraisal, len(points)), target, points, history, candidates, rows
        )
        result = replace(result, left_out=dropped_guesses(problem))
        for note in result.left_out:
            progress(Progress(len(points), 1.0, candidates, note=note))
    except KeyboardInterrupt:
        appraisal = Appraisal(outcome, outcome.trusted(problem))
        result = Result.of(
            appraisal,
            Verdict(False, "The formula was not judged."),
            target,
            points,
            history,
            candidates,
            rows,
        )
        outcome = replace(outcome, interrupted=True)
    has_weight = slice(None) if selection.weights is None else selection.weights > 0
    bars, weights = (
        None if each is None else each[has_weight] for each in (selection.error_bars, selection.weights)
    )
    result = replace(result, error_bars=bars, weights=weights)
    if outcome.interrupted:
        return replace(result, status="interrupted", reason=f"The search was stopped early. {result.reason}")
    return result


def _left_for_the_search(limit: float, spent: float, problem: Problem) -> float:
    return max(limit - spent - judging_seconds(problem), min(limit / 4, _LEAST_SECONDS))


def _earlier_result(resume: object, selection: Selection) -> Result | None:
    earlier = resume.get(selection.target, resume) if isinstance(resume, Mapping) else resume
    if earlier is None:
        return None
    if not isinstance(earlier, Result):
        raise InputError(
            f"resume must be an earlier result for {selection.target!r}, such as eqscout.load(path) gives, "
            f"not {reprlib.repr(resume)}."
        )
    if earlier.target != selection.target:
        raise InputError(f"The result to resume explains {earlier.target!r}, not {selection.target!r}.")
    for name in earlier.formula.variables if earlier.formula else ():
        if name not in selection.names:
            raise InputError(f"The formula to resume from uses {name!r}, which is not among the inputs.")
    return earlier


def _described(given: Any) -> Any:
    if given is None or isinstance(given, str):
        return given
    return FOR_EACH_ROW if np.ndim(given) else real_number(given)


def _ignore(_: Progress) -> None:
    pass


def _checked_time_limit(time_limit: object) -> float | None:
    if time_limit is None:
        return None
    seconds = real_number(time_limit)
    if seconds is None or not 0 < seconds < math.inf:
        raise InputError(f"The time limit must be a positive, finite number of seconds, not {time_limit!r}.")
    return seconds
