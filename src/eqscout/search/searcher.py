"""One search from end to end: run the engine, set outliers aside, tidy what was found, and rank it."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache, partial

import numpy as np

from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.algebra import VARIABLES, Sum
from eqscout.formula.numbers import exact
from eqscout.kernels.program import new_programs
from eqscout.kernels.rows import BLOCK
from eqscout.search.blas import on_one_thread
from eqscout.search.clock import Clock, running_clock
from eqscout.search.crew import Crew
from eqscout.search.description import Structure, structure_of
from eqscout.search.engine import Engine, Run, State
from eqscout.search.focus import Subset
from eqscout.search.hosts.cluster import Cluster
from eqscout.search.islands import SearchProgress, run_islands
from eqscout.search.outcome import Entry, Outcome, pareto_front
from eqscout.search.outliers import find_suspects
from eqscout.search.pool import Pool
from eqscout.search.problem import TIDIED_ROWS, Focus, Problem
from eqscout.search.selection import rank_formulas
from eqscout.search.sizing import racing_seconds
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
_GATHERINGS = 3
_SEARCH_TO_PAUSE = 3
"""Under a time limit, a stage on a long table lasts at least this many times the pause before it."""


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
        hunt = _Hunt(problem, known, suspects, state)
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


class _Hunt:
    """The engine's runs on one table. A new run starts, warm, whenever the rows to search change."""

    def __init__(
        self, problem: Problem, known: Sequence[Formula], suspects: Sequence[int], state: State | None
    ) -> None:
        self._problem, self._state = problem, state
        self._known = [*sums_of(known, problem.columns), *problem.starts]
        still = find_suspects(self._known[:_REVIEWERS], problem) if suspects else ()
        self._subset = Subset(problem)
        self._subset.set_aside(tuple(row for row in still if row in suspects))
        self._pool = Pool.scored(new_programs(0), problem.sample(1))
        self._run: Run | None = None
        self._scored_before = 0
        self._leader: Structure | None = None
        self._ranked: tuple[list[Sum], Problem, list[Entry]] | None = None
        """The last ranking that ran to its end, with its formulas and its rows."""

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
        began, reached, subset, searched = 0.0, 0.0, self._subset, 0
        is_sampled, paused = self._problem.rows > BLOCK, clock.seconds()
        for stage in _STAGES_OF_A_LONG_TABLE if is_sampled else _STAGES:
            if searched != subset.revision or self._run is None:
                trusted, searched = subset.for_engine(is_last=stage == 1), subset.revision
                if not np.ptp(trusted.target):
                    return
                self._scored_before, self._run = self._candidates, engine.start(trusted, self._state, seed)
                began = reached
            if seconds and reached and self._problem.is_long:
                stage = _lengthened(stage, paused / seconds, clock.seconds() / seconds)

            def report(fraction: float, start: float = 0 if seconds else began, end: float = stage) -> None:
                if progress:
                    leader = self._run.leader if self._run else None
                    progress(SearchProgress(start + fraction * (end - start), self._candidates, leader))

            limit = seconds and seconds * stage
            finished = run_islands(self._run, crew, effort * (stage - began), clock, limit, report)
            paused = clock.seconds()
            self.collect()
            self.review()
            reached, deadline = stage, seconds or math.inf
            if clock.seconds() >= deadline:
                return
            gathered = self.gather_rare(clock, deadline)
            if (finished and searched == subset.revision) or (gathered and self._is_exact(clock, deadline)):
                return
            if is_sampled and stage < 1 and self._refocus(clock, deadline):
                return

    def _is_exact(self, clock: Clock, deadline: float) -> bool:
        return not self._subset.is_missed and any(best.exact for best in self._ranking(clock, deadline)[:1])

    def gather_rare(self, clock: Clock, deadline: float) -> bool:
        """Until the leader, fitted with them, misses no others. True if any rows were taken in."""
        before = self._subset.revision
        for _ in range(_GATHERINGS if self._problem.rows > BLOCK else 0):
            ranking = self._ranking(clock, deadline)
            if not ranking or clock.seconds() > deadline or not self._subset.gather_rare(ranking[0].formula):
                break
        return self._subset.revision != before

    def _refocus(self, clock: Clock, deadline: float) -> bool:
        """Choose the rows of the next run. True if more search is unlikely to find anything better."""
        if not (formulas := [entry.formula for entry in self._ranking(clock, deadline)]):
            return False
        self._known = list(dict.fromkeys([*sums_of(formulas, self._problem.columns), *self._known]))
        earlier, self._leader = self._leader, structure_of(self._known[0], self._problem.columns.bits)
        if clock.seconds() >= deadline:
            return True
        has_stood = earlier is not None and earlier.key == self._leader.key
        return self._subset.refocus(formulas) and (has_stood or _is_plain(self._known[0]))

    def collect(self) -> None:
        if self._run:
            trusted = self._subset.sample.sample(TIDIED_ROWS)
            self._pool, self._state = Pool.scored(self._run.programs(), trusted), self._run.state()

    def review(self) -> None:
        """Decide anew which rows are suspect."""
        pool = self._pool
        front = pool.front()[np.argsort(pool.sizes[pool.front()], kind="stable")]
        spread = np.linspace(0, len(front) - 1, min(len(front), _REVIEWERS)).astype(np.int64)
        leaders = pool.most_promising(_CONSIDERED)[:3]
        formulas = [*self._known[:3], *pool.formulas(np.union1d(leaders, front[spread]))]
        self._subset.set_aside(find_suspects(list(dict.fromkeys(formulas)), self._problem))

    def _ranking(self, clock: Clock, deadline: float, *, is_final: bool = False) -> list[Entry]:
        """Only the final one of a long table looks beyond the sample."""
        found = self._pool.formulas(self._pool.most_promising(_CONSIDERED))
        subset = self._subset
        formulas = [*self._known[:1], *subset.guesses, *found, *self._known[1:]]
        whole = subset.trusted if is_final and subset.trusted.is_long else None
        if not whole and self._ranked and self._ranked[0] == formulas and self._ranked[1] is subset.sample:
            return self._ranked[2]
        racing = racing_seconds(whole, deadline) if whole else 0.0
        ranking = rank_formulas(
            formulas, subset.sample, lambda: clock.seconds() + racing - deadline, whole, racing
        )
        self._ranked = (formulas, subset.sample, ranking) if clock.seconds() < deadline else None
        return ranking

    def outcome(self, clock: Clock, deadline: float, interrupted: bool) -> Outcome:
        if not (ranking := self._ranking(clock, deadline, is_final=True)):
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
            self._subset.suspects,
            self._subset.rare,
            self._subset.patch,
        )


def _lengthened(stage: float, paused: float, now: float) -> float:
    """The end of the next stage. All are shares of the time limit."""
    pause = now - paused
    end = max(stage, now + _SEARCH_TO_PAUSE * pause)
    # Another pause would leave too little time to act on what it shows.
    return end if end + 2 * pause < 1 else 1.0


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
