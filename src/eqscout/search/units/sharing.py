"""One engine, run on the table and on its dimensionless views, with one budget for them all."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from eqscout.arrays import Records
from eqscout.formula import Formula
from eqscout.formula.algebra import Sum
from eqscout.kernels.rows import BLOCK
from eqscout.search.engine import Engine, Run, State
from eqscout.search.fitter import Candidate, Fitter
from eqscout.search.noise import noise_shapes
from eqscout.search.pool import Pool
from eqscout.search.problem import Problem
from eqscout.search.team import Team
from eqscout.search.translation import Freedom, programs_of
from eqscout.search.units.groups import sum_of_monomial
from eqscout.search.units.views import View, views_of

_CONSIDERED = 80
_PRICED = 3
_REVIEW_AFTER = 1.5
"""A part's best formula is priced again each time its turns have grown by this factor."""
_LEAD_BITS = 10.0
_LEAST_SHARE = 0.15
_KEPT = (30, 10, 6)
"""The formulas kept of the best part, of the next, and of each other."""


@dataclass(frozen=True)
class InGroups:
    engine: Engine
    name: ClassVar[str] = "in groups"
    default_operators: ClassVar[tuple[str, ...]] = ()

    def start(self, problem: Problem, state: State | None, seed: np.random.SeedSequence) -> Run:
        if views := views_of(problem):
            return _SharedRun(self.engine, problem, views, state or {}, seed)
        return self.engine.start(replace(problem, units=None), state, seed)


class _Part:
    """The search of one view, or with None of the table itself. It starts on its first turn."""

    def __init__(self, view: View | None, whole: Problem, state: State, seed: np.random.SeedSequence) -> None:
        self.view, self._whole, self._seed = view, whole, seed
        self._prefix = f"{view.scale}{view.groups}/" if view else ""
        self._state = {key.removeprefix(self._prefix): state[key] for key in state if self._owns(key)}
        self._problem = whole
        self.run: Run | None = None
        self.leader: Candidate | None = None
        self.turns, self.next_review = 0, 2.0

    @property
    def bits(self) -> float:
        return self.leader.bits if self.leader else math.inf

    def started(self, engine: Engine) -> Run:
        if self.run is None:
            self._problem = self.view.problem(self._whole) if self.view else replace(self._whole, units=None)
            self.run = engine.start(self._problem, self._state or None, self._seed)
        return self.run

    def formulas(self, count: int) -> list[Sum]:
        """Its most promising, in the table's variables."""
        if self.run is None:
            return []
        pool = Pool.scored(self.run.programs(), self._problem.sample(BLOCK))
        formulas = pool.formulas(pool.most_promising(_CONSIDERED)[:count])
        if self.view is None:
            return formulas
        expanded = (self.view.expanded(formula, self._problem, self._whole) for formula in formulas)
        return [formula for formula in expanded if formula]

    def state(self) -> State:
        own = self.run.state() if self.run else self._state
        return {self._prefix + key: value for key, value in own.items()}

    def _owns(self, key: str) -> bool:
        return key.startswith(self._prefix) if self.view else "/" not in key


class _SharedRun:
    """The parts take turns. The table itself gets most of them only while no view does as well."""

    def __init__(
        self, engine: Engine, problem: Problem, views: list[View], state: State, seed: np.random.SeedSequence
    ) -> None:
        searched: list[View | None] = [*(view for view in views if view.groups), None]
        seeds = map(np.random.SeedSequence, seed.generate_state(4 * len(searched)).reshape(-1, 4))
        self._parts = [_Part(view, problem, state, own) for view, own in zip(searched, seeds, strict=True)]
        self._engine, self._current = engine, self._parts[0]
        sample = problem.sample(BLOCK)
        self._fitters = [Fitter(sample, shape) for shape in noise_shapes(sample)]
        self._scales = list(dict.fromkeys(sum_of_monomial(view.scale, problem) for view in views))
        fits = (self._fitters[0].settle(scale, Freedom.OUTER) for scale in self._scales)
        self._products = [found for found in fits if found]
        self._written = problem.rules.written

    @property
    def team(self) -> Team[Any] | None:
        return self._current.started(self._engine).team

    @property
    def candidates(self) -> int:
        return sum(part.run.candidates for part in self._parts if part.run)

    @property
    def spent(self) -> float:
        return sum(part.run.spent for part in self._parts if part.run)

    @property
    def leader(self) -> Formula | None:
        best = min(self._parts, key=lambda part: part.bits).leader
        return best and Formula(self._written(best.formula))

    def exchange(self) -> bool:
        part = self._current
        finished = part.started(self._engine).exchange()
        part.turns += 1
        if finished or part.turns >= part.next_review:
            self._review(part)
            # A view knows nothing of the user's limits on the whole formula.
            finished &= part.view is None or bool(part.leader and part.leader.exact)
        shares = dict(zip(self._parts, self._shares(), strict=True))
        self._current = min(self._parts, key=lambda each: (each.turns + 0.5) / shares[each])
        return finished or any(found.exact and found.allowed for found in self._products)

    def programs(self) -> Records:
        for part in self._parts:
            self._review(part)
        ranked = sorted(self._parts, key=lambda part: part.bits)
        kept = [part.formulas(_KEPT[min(place, len(_KEPT) - 1)]) for place, part in enumerate(ranked)]
        leaders = [formula for formulas in kept for formula in formulas[:1]]
        products = [found.formula for found in self._products]
        others = [formula for formulas in kept for formula in formulas[1:]]
        return programs_of(list(dict.fromkeys([*leaders, *products, *others]))[:_CONSIDERED])

    def state(self) -> State:
        return {key: value for part in self._parts for key, value in part.state().items()}

    def _review(self, part: _Part) -> None:
        """Price the part's best formula on the table itself."""
        fits = (fitter.settle(formula) for formula in part.formulas(_PRICED) for fitter in self._fitters)
        part.leader = min(
            (found for found in fits if found and found.allowed), key=lambda found: found.bits, default=None
        )
        part.next_review = part.turns * _REVIEW_AFTER

    def _shares(self) -> list[float]:
        *views, table = self._parts
        best = min((view.bits for view in views), default=math.inf)
        own = 1 - _LEAST_SHARE if table.bits < best - _LEAD_BITS else _LEAST_SHARE
        ranks = np.argsort(np.argsort([view.bits for view in views], kind="stable"))
        weights = 1 / (1 + ranks)
        return [*((1 - own) * weights / (weights.sum() or 1)).tolist(), own]
