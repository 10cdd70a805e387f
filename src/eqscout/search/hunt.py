"""The stages of a search: the engine runs, and between its runs the rows to search are reviewed."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.algebra import VARIABLES, Sum
from eqscout.formula.numbers import exact
from eqscout.kernels.program import new_programs
from eqscout.kernels.rows import BLOCK
from eqscout.search.clock import Clock
from eqscout.search.crew import Crew
from eqscout.search.description import Structure, structure_of
from eqscout.search.engine import Engine, Run, State
from eqscout.search.focus import Subset
from eqscout.search.islands import SearchProgress, run_islands
from eqscout.search.outcome import Entry, Outcome, pareto_front
from eqscout.search.outliers import find_suspects
from eqscout.search.pool import Pool
from eqscout.search.problem import TIDIED_ROWS, Problem
from eqscout.search.selection import rank_formulas
from eqscout.search.sizing import racing_seconds
from eqscout.search.translation import sums_of

_STAGES = (0.15, 0.5, 1.0)
"""The shares of the budget after which the rows are reviewed."""
_STAGES_OF_A_LONG_TABLE = (0.12, 0.4, 0.7, 1.0)
_CONSIDERED = 80
_REVIEWERS = 10
_GATHERINGS = 3
_SEARCH_TO_PAUSE = 3
"""Under a time limit, a stage on a long table lasts at least this many times the pause before it."""


class Hunt:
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
