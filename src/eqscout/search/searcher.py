"""One search from end to end: run the engine, set outliers aside, tidy what was found, and rank it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.algebra import VARIABLES, Sum
from eqscout.formula.numbers import exact
from eqscout.kernels.program import new_programs
from eqscout.kernels.rows import BLOCK
from eqscout.search.clock import Clock, running_clock
from eqscout.search.crew import Crew
from eqscout.search.description import Structure, structure_of
from eqscout.search.engine import Engine, Run, State
from eqscout.search.focus import review_rows
from eqscout.search.hosts.cluster import Cluster
from eqscout.search.islands import SearchProgress, run_islands
from eqscout.search.outcome import Entry, Outcome, pareto_front
from eqscout.search.outliers import find_suspects
from eqscout.search.pool import Pool
from eqscout.search.problem import Focus, Problem
from eqscout.search.selection import TIDIED_ROWS, rank_formulas
from eqscout.search.starts import starting_formulas
from eqscout.search.translation import sums_of
from eqscout.search.units.searching import search_with_units
from eqscout.search.units.sharing import InGroups

_SECONDS_AFTER_INTERRUPT = 0.2
_STAGES = (0.15, 0.5, 1.0)
"""The shares of the budget after which the rows are reviewed."""
_STAGES_OF_A_LONG_TABLE = (0.12, 0.4, 0.7, 1.0)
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
    _load_tidying()
    problem = replace(problem, focus=Focus(misfit=0.0)) if noisy else problem
    if problem.units and not isinstance(engine, InGroups):
        again = partial(search, seed=seed, state=state, suspects=suspects, jobs=jobs, cluster=cluster)
        return search_with_units(again, problem, engine, known, time_limit, effort, progress)
    with running_clock() as clock:
        template = problem.columns.template
        is_given = template is not None and not template.unknowns
        if effort or is_given or not known:
            starts = starting_formulas(problem, seed, lambda: clock.seconds() > (time_limit or math.inf) / 2)
            problem = replace(problem, starts=tuple(starts)) if starts else problem
        hunt = _Hunt(problem, known, suspects, state)
        interrupted = False
        if effort and not is_given and problem.columns.varying and np.ptp(problem.target) > 0:
            reserve = 0.25 + 4e-4 * min(problem.rows, TIDIED_ROWS)
            searching = time_limit and time_limit - min(0.15 * time_limit, reserve)
            try:
                hunt.run(engine, seed, Crew(jobs, cluster), effort, clock, searching, progress)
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
    """The engine's runs on one table. A new run starts, warm, whenever the rows to search change."""

    def __init__(
        self, problem: Problem, known: Sequence[Formula], suspects: Sequence[int], state: State | None
    ) -> None:
        self._problem, self._state = problem, state
        self._known = [*sums_of(known, problem.columns), *problem.starts]
        still = find_suspects(self._known[:_REVIEWERS], problem) if suspects else ()
        self._suspects = tuple(row for row in still if row in suspects)
        self._pool = Pool.scored(new_programs(0), problem.sample(1))
        self._run: Run | None = None
        self._scored_before = 0
        self._focus = problem.focus
        self._quiet: Problem | None = None
        self._leader: Structure | None = None

    @property
    def _trusted(self) -> Problem:
        return replace(self._problem.without(self._suspects), focus=self._focus)

    @property
    def _candidates(self) -> int:
        return self._scored_before + (self._run.candidates if self._run else 0)

    def run(
        self,
        engine: Engine,
        seed: np.random.SeedSequence,
        crew: Crew,
        effort: float,
        clock: Clock,
        seconds: float | None,
        progress: Callable[[SearchProgress], None] | None,
    ) -> None:
        began, reached, changed = 0.0, 0.0, True
        is_long = self._problem.rows > BLOCK
        for stage in _STAGES_OF_A_LONG_TABLE if is_long else _STAGES:
            if changed or self._run is None:
                # The last stage sees real rows, in case the smoothing has hidden something.
                trusted = self._quiet if self._quiet and stage < 1 else self._trusted
                if not np.ptp(trusted.target):
                    return
                self._scored_before, self._run = self._candidates, engine.start(trusted, self._state, seed)
                began = reached

            def report(fraction: float, start: float = 0 if seconds else began, end: float = stage) -> None:
                if progress:
                    leader = self._run.leader if self._run else None
                    progress(SearchProgress(start + fraction * (end - start), self._candidates, leader))

            limit = seconds and seconds * stage
            finished = run_islands(self._run, crew, effort * (stage - began), clock, limit, report)
            self.collect()
            reached, changed = stage, self.review()
            if (finished and not changed) or (seconds and clock.seconds() >= seconds):
                return
            if is_long and stage < 1:
                changed |= self._focus.order is not None
                if self._refocus(self._ranking(clock, seconds or math.inf)):
                    return
                changed |= self._focus.order is not None

    def _refocus(self, ranking: list[Entry]) -> bool:
        """Choose the rows of the next run. True if more search is unlikely to find anything better."""
        if not ranking:
            return False
        formulas, earlier = [entry.formula for entry in ranking], self._leader
        self._focus, leaves_only_noise, self._quiet = review_rows(
            formulas, self._problem.without(self._suspects)
        )
        self._known = list(dict.fromkeys([*sums_of(formulas, self._problem.columns), *self._known]))
        self._leader = structure_of(self._known[0], self._problem.columns.bits)
        has_stood = earlier is not None and earlier.key == self._leader.key
        return leaves_only_noise and (has_stood or _is_plain(self._known[0]))

    def collect(self) -> None:
        if self._run:
            trusted = self._trusted.sample(TIDIED_ROWS)
            self._pool, self._state = Pool.scored(self._run.programs(), trusted), self._run.state()

    def review(self) -> bool:
        """Decide anew which rows are suspect. True if that changes them."""
        pool, before = self._pool, self._suspects
        front = pool.front()[np.argsort(pool.sizes[pool.front()], kind="stable")]
        spread = np.linspace(0, len(front) - 1, min(len(front), _REVIEWERS)).astype(np.int64)
        leaders = pool.most_promising(_CONSIDERED)[:3]
        formulas = [*self._known[:3], *pool.formulas(np.union1d(leaders, front[spread]))]
        self._suspects = find_suspects(list(dict.fromkeys(formulas)), self._problem)
        if self._suspects != before:
            self._focus = replace(self._focus, order=None)
        return self._suspects != before

    def _ranking(self, clock: Clock, deadline: float) -> list[Entry]:
        found = self._pool.formulas(self._pool.most_promising(_CONSIDERED))
        formulas = [*self._known[:1], *found, *self._known[1:]]
        return rank_formulas(formulas, self._trusted, lambda: clock.seconds() - deadline)

    def outcome(self, clock: Clock, deadline: float, interrupted: bool) -> Outcome:
        if not (ranking := self._ranking(clock, deadline)):
            if (known := self._problem.knowledge).template or known.max_size:
                raise InputError(f"No formula was found that agrees with {known}. Loosen that.")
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


def _is_plain(formula: Sum) -> bool:
    """A product of variables with exact exponents. Nothing shorter is left to find."""
    return len(formula) == 1 and all(kind in VARIABLES and exact(power) for (kind, _), power in formula[0][0])


@cache
def _load_tidying() -> None:
    """Compile or load its kernels now, so that Ctrl-C later on does not have to wait for that."""
    inputs = np.array([[1.0], [2.0], [4.0]])
    with running_clock() as clock:
        problem = Problem(("x",), inputs, inputs[:, 0], ("mul",))
        _Hunt(problem, [Formula.parse("x")], (), None).outcome(clock, math.inf, False)
