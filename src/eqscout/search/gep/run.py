"""One search by a GEP engine: independent populations on the same rows, merged at the end."""

from functools import partial

import numpy as np

from eqscout.arrays import Floats, Records
from eqscout.kernels.rows import make_rows
from eqscout.search.engine import State
from eqscout.search.gep.expression import programs_of
from eqscout.search.gep.island import POOL, GEPIsland, nearest_the_front
from eqscout.search.gep.rules import new_rules
from eqscout.search.gep.settings import GEP
from eqscout.search.gep.warm_start import seeds_of, state_of
from eqscout.search.problem import Problem
from eqscout.search.scaling import EarlyEnd, ScaledTarget
from eqscout.search.team import Team, numbered_seed

MOST_ROWS = 512
"""A longer table is searched on this many of its rows."""


class GEPRun:
    leader = None

    def __init__(
        self, settings: GEP, problem: Problem, state: State | None, seed: np.random.SeedSequence
    ) -> None:
        problem = problem.sample(MOST_ROWS)
        self._settings, self._rules = settings, new_rules(settings, problem)
        scaled = ScaledTarget.standardised if settings.linear_scaling else ScaledTarget
        self._target, self._early_end = scaled(problem.target), EarlyEnd(problem.target)
        seeds = seeds_of(state, self._rules[0])[: settings.population_size]
        table = problem.inputs, self._target.values
        self.team = Team(partial(_island, settings, self._rules, table, seeds, seed), settings.runs)

    @property
    def candidates(self) -> int:
        return sum(island.candidates for island in self.team.latest.values())

    @property
    def spent(self) -> float:
        return self._generation / self._settings.generations

    def exchange(self) -> bool:
        """The runs share nothing."""
        fitness = np.min([island.least_fitness for island in self.team.latest.values()], axis=0)
        return self._early_end.is_due(self._generation, np.flatnonzero(fitness <= self._rules["exact"]))

    def programs(self) -> Records:
        individuals = self._nearest_the_front(POOL)
        programs = programs_of(individuals, self._rules[0])
        if self._settings.linear_scaling:
            self._target.align(programs, individuals["scale"], individuals["offset"])
        return programs

    def state(self) -> State:
        return state_of(self._nearest_the_front(self._settings.population_size), self._rules[0])

    @property
    def _generation(self) -> int:
        return max((island.generation for island in self.team.latest.values()), default=0)

    def _nearest_the_front(self, count: int) -> Records:
        return nearest_the_front([island.kept for island in self.team.latest.values()], count)


def _island(
    settings: GEP,
    rules: Records,
    table: tuple[Floats, Floats],
    seeds: Records,
    seed: np.random.SeedSequence,
    number: int,
) -> GEPIsland:
    """Every second one starts afresh, since what fitted fewer rows may be a local optimum now."""
    own = seeds[:0] if number % 2 else seeds
    return GEPIsland(settings, rules, make_rows(*table), own, numbered_seed(seed, number))
