"""One search from end to end: run the engine, set outliers aside, tidy what was found, and rank it."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.kernels.program import new_programs
from eqscout.search.clock import Clock, running_clock
from eqscout.search.engine import Engine, Run, State
from eqscout.search.islands import SearchProgress, run_islands
from eqscout.search.outcome import Outcome, pareto_front
from eqscout.search.outliers import find_suspects
from eqscout.search.pool import Pool
from eqscout.search.problem import Problem
from eqscout.search.selection import TIDIED_ROWS, rank_formulas
from eqscout.search.translation import sums_of
from eqscout.search.units.searching import search_with_units
from eqscout.search.units.sharing import InGroups

_SECONDS_AFTER_INTERRUPT = 0.2
_STAGES = (0.15, 0.5, 1.0)
"""The shares of the budget after which the rows are reviewed."""
_CONSIDERED = 80
_REVIEWERS = 10


def search(
    problem: Problem,
    engine: Engine,
    *,
    seed: np.random.SeedSequence,
    state: State | None = None,
    known: Sequence[Formula] = (),
    suspects: Sequence[int] = (),
    jobs: int | None = None,
    time_limit: float | None = None,
    effort: float = 1.0,
    progress: Callable[[SearchProgress], None] | None = None,
) -> Outcome:
    """`effort` scales the engine's budget of work, and `time_limit` replaces that budget with the clock.

    The `known` formulas are ranked with those that the engine finds; with no effort, they alone are. The
    `suspects` of an earlier search are left out from the start, unless they have been cleared since.
    """
    _load_tidying()
    if problem.units and not isinstance(engine, InGroups):
        again = partial(search, seed=seed, state=state, suspects=suspects, jobs=jobs)
        return search_with_units(again, problem, engine, known, time_limit, effort, progress)
    with running_clock() as clock:
        hunt = _Hunt(problem, known, suspects, state)
        interrupted = False
        if effort and problem.columns.varying and np.ptp(problem.target) > 0:
            reserve = 0.25 + 4e-4 * min(problem.rows, TIDIED_ROWS)
            searching = time_limit and time_limit - min(0.15 * time_limit, reserve)
            try:
                hunt.run(engine, seed, jobs, effort, clock, searching, progress)
            except KeyboardInterrupt:
                interrupted = True
                hunt.collect()
        else:
            hunt.review()
        if not interrupted:
            try:
                return hunt.outcome(clock, math.inf if time_limit is None else time_limit - 0.05, False)
            except KeyboardInterrupt:
                pass
        return hunt.outcome(clock, clock.seconds() + _SECONDS_AFTER_INTERRUPT, True)


class _Hunt:
    """The engine's runs on one table. A new run starts, warm, whenever the suspect rows change."""

    def __init__(
        self, problem: Problem, known: Sequence[Formula], suspects: Sequence[int], state: State | None
    ) -> None:
        self._problem, self._state = problem, state
        self._known = sums_of(known, problem.columns)
        still = find_suspects(self._known[:_REVIEWERS], problem) if suspects else ()
        self._suspects = tuple(row for row in still if row in suspects)
        self._pool = Pool.scored(new_programs(0), problem.sample(1))
        self._run: Run | None = None
        self._scored_before = 0

    @property
    def _candidates(self) -> int:
        return self._scored_before + (self._run.candidates if self._run else 0)

    def run(
        self,
        engine: Engine,
        seed: np.random.SeedSequence,
        jobs: int | None,
        effort: float,
        clock: Clock,
        seconds: float | None,
        progress: Callable[[SearchProgress], None] | None,
    ) -> None:
        began, reached, changed = 0.0, 0.0, True
        for stage in _STAGES:
            if changed or self._run is None:
                trusted = self._problem.without(self._suspects)
                if not np.ptp(trusted.target):
                    return
                self._scored_before, self._run = self._candidates, engine.start(trusted, self._state, seed)
                began = reached

            def report(fraction: float, start: float = 0 if seconds else began, end: float = stage) -> None:
                if progress:
                    leader = getattr(self._run, "leader", None)
                    progress(SearchProgress(start + fraction * (end - start), self._candidates, leader))

            limit = seconds and seconds * stage
            finished = run_islands(self._run, jobs, effort * (stage - began), clock, limit, report)
            self.collect()
            reached, changed = stage, self.review()
            if finished and not changed:
                return

    def collect(self) -> None:
        if self._run:
            trusted = self._problem.without(self._suspects).sample(TIDIED_ROWS)
            self._pool, self._state = Pool.scored(self._run.programs(), trusted), self._run.state()

    def review(self) -> bool:
        """Decide anew which rows are suspect. True if that changes them."""
        pool, before = self._pool, self._suspects
        front = pool.front()[np.argsort(pool.sizes[pool.front()], kind="stable")]
        spread = np.linspace(0, len(front) - 1, min(len(front), _REVIEWERS)).astype(np.int64)
        leaders = pool.most_promising(_CONSIDERED)[:3]
        formulas = [*self._known[:3], *pool.formulas(np.union1d(leaders, front[spread]))]
        self._suspects = find_suspects(list(dict.fromkeys(formulas)), self._problem)
        return self._suspects != before

    def outcome(self, clock: Clock, deadline: float, interrupted: bool) -> Outcome:
        found = self._pool.formulas(self._pool.most_promising(_CONSIDERED))
        formulas = [*self._known[:1], *found, *self._known[1:]]
        trusted = self._problem.without(self._suspects)
        ranking = rank_formulas(formulas, trusted, lambda: clock.seconds() - deadline)
        if not ranking:
            raise InputError("The target's values are too large or too small to work with. Change its unit.")
        return Outcome(
            ranking[0],
            pareto_front(ranking[0], ranking[1:]),
            tuple(ranking),
            self._pool,
            self._state,
            self._candidates,
            interrupted,
            self._suspects,
        )


@cache
def _load_tidying() -> None:
    """Compile or load its kernels now, so that Ctrl-C later on does not have to wait for that."""
    inputs = np.array([[1.0], [2.0], [4.0]])
    with running_clock() as clock:
        problem = Problem(("x",), inputs, inputs[:, 0], ("mul",))
        _Hunt(problem, [Formula.parse("x")], (), None).outcome(clock, math.inf, False)
