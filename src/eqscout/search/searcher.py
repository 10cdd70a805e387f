"""One search from end to end: run the engine, set outliers aside, tidy what was found, and rank it."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial

import numpy as np

from eqscout.formula import Formula
from eqscout.search.blas import on_one_thread
from eqscout.search.clock import running_clock
from eqscout.search.crew import Crew
from eqscout.search.engine import Engine, State
from eqscout.search.hosts.cluster import Cluster
from eqscout.search.hunt import Hunt
from eqscout.search.islands import SearchProgress
from eqscout.search.outcome import Outcome
from eqscout.search.problem import TIDIED_ROWS, Focus, Problem
from eqscout.search.sizing import racing_seconds
from eqscout.search.starts import starting_formulas
from eqscout.search.units.searching import search_with_units
from eqscout.search.units.sharing import InGroups

_SECONDS_AFTER_INTERRUPT = 0.2


def search(
    problem: Problem,
    engine: Engine,
    *,
    seed: np.random.SeedSequence,
    state: State | None = None,
    known: Sequence[Formula] = (),
    suspects: Sequence[int] = (),
    jobs: int | None = None,
    cluster: Cluster | None = None,
    time_limit: float | None = None,
    effort: float = 1.0,
    noisy: bool = False,
    progress: Callable[[SearchProgress], None] | None = None,
) -> Outcome:
    """`effort` scales the engine's budget of work, and `time_limit` replaces that budget with the clock.

    The `known` formulas are ranked with those that the engine finds; with no effort, they alone are. The
    `suspects` of an earlier search are left out from the start, unless they have been cleared since.
    `noisy` says that the measurements are known not to be exact.
    """
    problem = replace(problem, focus=Focus(misfit=0.0)) if noisy else problem
    if problem.units and not isinstance(engine, InGroups):
        again = partial(search, seed=seed, state=state, suspects=suspects, jobs=jobs, cluster=cluster)
        return search_with_units(again, problem, engine, known, time_limit, effort, progress)
    with running_clock() as clock, on_one_thread():
        _load_tidying()
        template = problem.columns.template
        is_given = template is not None and not template.unknowns
        if effort or is_given or not known:
            starts = starting_formulas(problem, seed, lambda: clock.seconds() > (time_limit or math.inf) / 2)
            problem = replace(problem, starts=tuple(starts)) if starts else problem
        hunt = Hunt(problem, known, suspects, state)
        interrupted = False
        if effort and not is_given and problem.columns.varying and np.ptp(problem.target) > 0:
            reserve = 0.25 + 4e-4 * min(problem.rows, TIDIED_ROWS)
            searching = time_limit and time_limit - min(0.15 * time_limit, reserve)
            searching = searching and searching - racing_seconds(problem, searching)
            try:
                with closing(Crew(jobs, cluster)) as crew:
                    hunt.run(engine, seed, crew, effort, clock, searching, progress)
            except KeyboardInterrupt:
                interrupted = True
                hunt.collect()
        else:
            hunt.review()
            hunt.gather_rare(clock, time_limit or math.inf)
        if not interrupted:
            try:
                return hunt.outcome(clock, math.inf if time_limit is None else time_limit - 0.05, False)
            except KeyboardInterrupt:
                pass
        return hunt.outcome(clock, clock.seconds() + _SECONDS_AFTER_INTERRUPT, True)


@cache
def _load_tidying() -> None:
    """Compile or load its kernels now, so that Ctrl-C later on does not have to wait for that."""
    inputs = np.array([[1.0], [2.0], [4.0]])
    with running_clock() as clock:
        problem = Problem(("x",), inputs, inputs[:, 0], ("mul",))
        Hunt(problem, [Formula.parse("x")], (), None).outcome(clock, math.inf, False)
