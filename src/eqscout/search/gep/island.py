"""One population and its subspaces, as Python sees them."""

from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Records
from eqscout.kernels.program import MAX_LENGTH
from eqscout.kernels.random import new_generator
from eqscout.kernels.rows import Rows, aligned_zeros
from eqscout.search.gep.chromosome import INDIVIDUAL
from eqscout.search.gep.evolution import evolve
from eqscout.search.gep.partition import new_partition
from eqscout.search.gep.population import new_population
from eqscout.search.gep.settings import GEP
from eqscout.search.gep.subexpressions import with_spare_columns

# The unit of work is one member of the population on one row. Breeding costs as much as this many rows do.
_BREEDING = 80
_WORK_OF_A_STEP = 4e6


class Report(NamedTuple):
    generation: int
    candidates: int
    least_fitness: Floats
    """For each size."""
    kept: Records
    """The front, the survivors and the best of each subspace."""


class GEPIsland:
    def __init__(
        self, settings: GEP, rules: Records, rows: Rows, seeds: Records, seed: np.random.SeedSequence
    ) -> None:
        self.population = new_population(settings.population_size, seeds)
        self.partition = new_partition(settings, rules[0])
        self._rules, self._budget, self._generator = rules, settings.generations, new_generator(seed)
        self._rows, self._kept = with_spare_columns(rows)
        self._values = aligned_zeros(MAX_LENGTH, len(rows.target))
        self._step = max(round(_WORK_OF_A_STEP / (settings.population_size * (_BREEDING + rows.measured))), 1)

    @property
    def generation(self) -> int:
        return int(self.population.progress["generation"][0])

    @property
    def candidates(self) -> int:
        return int(self.population.progress["candidates"][0])

    def advance(self, news: None) -> Report:
        self.step(0.0)
        groups = self.population.front, self.population.survivors, self.partition.best
        kept = np.concatenate([group[np.isfinite(group["fitness"])] for group in groups], dtype=INDIVIDUAL)
        return Report(self.generation, self.candidates, self.population.front["fitness"].copy(), kept)

    def step(self, goal: float) -> Floats:
        """Run a few generations, and return the best fitness and the diversity of each, as two columns."""
        history = np.empty((min(self._step, self._budget - self.generation % self._budget), 2))
        done = evolve(
            self.population,
            self.partition,
            self._rules,
            self._rows,
            self._kept,
            self._values,
            goal,
            history,
            self._generator,
        )
        return history[:done]
