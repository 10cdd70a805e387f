"""One search from end to end: run the engine, tidy what it found, and rank the results."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from eqscout.errors import InputError
from eqscout.kernels.program import VARIABLE, new_programs, write_program
from eqscout.search.clock import running_clock
from eqscout.search.columns import Columns
from eqscout.search.engine import Engine, State
from eqscout.search.islands import SearchProgress, run_islands
from eqscout.search.outcome import Outcome, pareto_front
from eqscout.search.pool import Pool
from eqscout.search.problem import Problem
from eqscout.search.selection import TIDIED_ROWS, rank_formulas

_SECONDS_AFTER_INTERRUPT = 0.2


def search(
    problem: Problem,
    engine: Engine,
    *,
    seed: np.random.SeedSequence,
    state: State | None = None,
    jobs: int | None = None,
    time_limit: float | None = None,
    effort: float = 1.0,
    progress: Callable[[SearchProgress], None] | None = None,
) -> Outcome:
    """`effort` scales the engine's budget of work, and `time_limit` replaces that budget with the clock."""
    _load_tidying()
    with running_clock() as clock:
        columns = Columns.of(problem.names, problem.inputs)
        programs, candidates, interrupted = new_programs(0), 0, False
        if columns.varying and np.ptp(problem.target) > 0:
            run = engine.start(problem, state, seed)
            searching = time_limit and time_limit - min(
                0.15 * time_limit, 0.25 + 4e-4 * min(problem.rows, TIDIED_ROWS)
            )
            try:
                run_islands(run, jobs, effort, clock, searching, progress)
            except KeyboardInterrupt:
                interrupted = True
            programs, state, candidates = run.programs(), run.state(), run.candidates

        def finish(deadline: float) -> Outcome:
            pool = Pool.scored(programs, problem.sample(TIDIED_ROWS), columns)
            ranking = rank_formulas(pool, problem, lambda: clock.seconds() - deadline)
            if not ranking:
                raise InputError(
                    "The target's values are too large or too small to work with. Change its unit."
                )
            return Outcome(
                ranking[0],
                pareto_front(ranking[0], ranking[1:]),
                tuple(ranking),
                pool,
                state,
                candidates,
                interrupted,
            )

        if not interrupted:
            try:
                return finish(math.inf if time_limit is None else time_limit - 0.05)
            except KeyboardInterrupt:
                interrupted = True
        return finish(clock.seconds() + _SECONDS_AFTER_INTERRUPT)


@cache
def _load_tidying() -> None:
    """Compile or load its kernels now, so that Ctrl-C later on does not have to wait for that."""
    inputs = np.array([[1.0], [2.0], [4.0]])
    problem = Problem(("x",), inputs, inputs[:, 0], ("mul",))
    programs = new_programs(1)
    write_program(programs[0], [(VARIABLE, 0, 0, 0.0)])
    rank_formulas(Pool.scored(programs, problem, Columns.of(problem.names, inputs)), problem, lambda: -1.0)
