"""One population and its subspaces, as Python sees them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Records
from eqscout.kernels.pareto import pareto_ranks
from eqscout.kernels.program import MAX_LENGTH
from eqscout.kernels.random import new_generator
from eqscout.kernels.rows import Rows, aligned_zeros
from eqscout.search.gep.chromosome import INDIVIDUAL
from eqscout.search.gep.evolution import evolve
from eqscout.search.gep.partition import new_partition
from eqscout.search.gep.population import new_population
from eqscout.search.gep.settings import GEP
from eqscout.search.gep.subexpressions import with_spare_columns

POOL = 400
# The unit of work is one member of the population on one row. Breeding costs as much as this many rows do.
_BREEDING = 80
_WORK_OF_A_STEP = 4e6


class Report(NamedTuple):
    generation: int
    candidates: int
    least_fitness: Floats
    """For each size."""
    kept: Records
    """The best of its front, its survivors and its subspaces."""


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
        kept = nearest_the_front(groups, max(POOL, len(self.population.survivors)))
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


def nearest_the_front(groups: Iterable[Records], count: int) -> Records:
    """Distinct individuals, by Pareto rank and then by fitness."""
    living = (group[np.isfinite(group["fitness"])] for group in groups)
    kept = np.concatenate([np.zeros(0, INDIVIDUAL), *living], dtype=INDIVIDUAL)
    distinct = np.unique(kept["fingerprint"], return_index=True)[1]
    fitness, sizes = kept["fitness"][distinct], kept["size"][distinct]
    return kept[distinct[np.lexsort((fitness, pareto_ranks(fitness, sizes)))[:count]]]
