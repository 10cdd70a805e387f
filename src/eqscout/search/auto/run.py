"""One search by `auto`: its islands, what they share, and when it is over."""

from contextlib import suppress
from functools import lru_cache, partial
from operator import attrgetter

import numpy as np

from eqscout.arrays import Records
from eqscout.formula import Formula
from eqscout.formula.algebra import Sum, rebuild
from eqscout.kernels.program import read_program
from eqscout.kernels.rows import BLOCK
from eqscout.search.auto.climb import CLIMBED_ROWS
from eqscout.search.auto.ending import second_thoughts
from eqscout.search.auto.findings import Findings
from eqscout.search.auto.island import AutoIsland, News
from eqscout.search.columns import Columns
from eqscout.search.engine import State
from eqscout.search.fitter import Candidate, Fitter, likeliest_noise
from eqscout.search.noise import noise_shapes
from eqscout.search.problem import Problem
from eqscout.search.team import Team
from eqscout.search.translation import programs_of, sum_of

_STATE_VERSION = 2
_ADOPTED = 24


class AutoRun:
    def __init__(
        self, problem: Problem, work: float, islands: int, state: State | None, seed: np.random.SeedSequence
    ) -> None:
        self._columns = problem.columns
        # A few rows can pay for only a short formula, and those are soon tried.
        self._budget = work * min(1.0, (problem.rows / 24) ** 2)
        warm, searched = self._restore(state), problem.sample(BLOCK)
        self._fitters = [Fitter(searched, shape) for shape in noise_shapes(searched)]
        # So that the very first restarts know the size and the shape of the noise.
        known = warm[:_ADOPTED] if problem.focus.is_noisy else []
        adopted = [list(filter(None, map(fitter.settle, known))) for fitter in self._fitters]
        self._findings = [Findings(candidates) for candidates in adopted]
        recipe = partial(
            AutoIsland, searched, problem.sample(CLIMBED_ROWS), seed.spawn(islands)[0], warm, adopted
        )
        self.team = Team(recipe, islands, News([], None), in_python=True, is_final=attrgetter("is_final"))
        self._best: Candidate | None = None
        self._finish_at = np.inf
        self._written = lru_cache(maxsize=1)(problem.rules.written)
        if known:
            self._review()

    @property
    def leader(self) -> Formula | None:
        return Formula(self._written(self._best.formula)) if self._best else None

    @property
    def candidates(self) -> int:
        return sum(island.candidates for island in self.team.latest.values())

    @property
    def spent(self) -> float:
        return self._work / self._budget

    @property
    def _work(self) -> float:
        return sum(island.work for island in self.team.latest.values())

    def exchange(self) -> bool:
        for report in self.team.fresh:
            for findings, candidates in zip(self._findings, report.found, strict=True):
                for found in candidates:
                    findings.add(found)
        if self.team.news.likeliest is None or any(any(report.found) for report in self.team.fresh):
            self._review()
        return self._work >= self._finish_at

    def programs(self) -> Records:
        return programs_of(self._kept())

    def state(self) -> State:
        return state_of(self._kept(), self._columns)

    def _restore(self, state: State | None) -> list[Sum]:
        if state is None or "auto_programs" not in state or state["auto_version"] != _STATE_VERSION:
            return []
        formulas = (
            sum_of(read_program(program), self._columns.bases, self._columns.definitions)
            for program in state["auto_programs"]
        )
        return [formula for formula in formulas if formula is not None]

    def _review(self) -> None:
        before, shape = self._best, self._likeliest()
        self.team.news = News(self._findings[shape].ranked(), shape)
        self._best = best = self._findings[shape].best
        if best and best.exact and (before is None or not before.exact or best.bits < before.bits - 2):
            self._finish_at = self._work + second_thoughts(best)

    def _likeliest(self) -> int:
        """The shape of noise that the findings favour."""
        return likeliest_noise(self._fitters, [findings.best for findings in self._findings])

    def _kept(self) -> list[Sum]:
        likeliest = self._findings[self._likeliest()]
        others = [
            found
            for findings in self._findings
            if findings is not likeliest
            for found in findings.ranked()[:3]
        ]
        climbed = [formula for report in self.team.latest.values() for formula in report.climbed]
        return [*(found.formula for found in [*likeliest.ranked(), *others]), *climbed]


def state_of(formulas: list[Sum], columns: Columns) -> State:
    """Formulas in the user's own variables, since the origins of the other columns follow the rows."""
    rebuilt = []
    for formula in formulas:
        with suppress(ArithmeticError, ValueError):
            rebuilt.append(rebuild(formula, variable=columns.from_zero))
    return {"auto_version": np.array(_STATE_VERSION), "auto_programs": programs_of(rebuilt)}
