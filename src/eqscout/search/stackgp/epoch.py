"""One evolutionary epoch: independent runs on the same rows, merged at the end."""

import math

import numpy as np

from eqscout.arrays import Ints, Records
from eqscout.kernels.evaluate import new_values
from eqscout.kernels.jit import kernel
from eqscout.kernels.pareto import pareto_ranks
from eqscout.kernels.program import MAX_LENGTH, new_programs
from eqscout.kernels.random import new_generator
from eqscout.kernels.rows import Rows, make_rows
from eqscout.kernels.scoring import ROUNDING
from eqscout.search.engine import State
from eqscout.search.problem import Problem
from eqscout.search.scaling import EarlyEnd, ScaledTarget
from eqscout.search.stackgp.budget import MOST_ROWS, Budget, budget_for
from eqscout.search.stackgp.evolution import evolve
from eqscout.search.stackgp.genome import decode
from eqscout.search.stackgp.population import new_population
from eqscout.search.stackgp.rules import new_rules
from eqscout.search.stackgp.settings import StackGP
from eqscout.search.stackgp.warm_start import seeds_of, state_of


class IndependentRun:
    def __init__(
        self, rules: Records, rows: Rows, budget: Budget, seeds: Records, seed: np.random.SeedSequence
    ) -> None:
        self.generation = self.candidates = self._alive = 0
        self._rules, self._rows, self._budget = rules, rows, budget
        self._population = new_population(rules["population"].item(), rules["tournament"].item())
        self._values, self._generator = new_values(rows.measured), new_generator(seed)
        self._seeds = min(len(seeds), rules["population"].item())
        self._population.offspring[: self._seeds] = seeds[: self._seeds]

    @property
    def models(self) -> Records:
        return self._population.models[: self._alive]

    def advance(self) -> None:
        generations, step = self._budget
        stop = self.generation + min(step, generations - self.generation % generations)
        self._alive, scored = evolve(
            self._population,
            self._alive,
            self._seeds,
            self.generation,
            stop,
            self._rules,
            self._rows,
            self._values,
            self._generator,
        )
        self.generation, self.candidates = stop, self.candidates + scored


class Epoch:
    def __init__(
        self, settings: StackGP, problem: Problem, state: State | None, seed: np.random.SeedSequence
    ) -> None:
        # Unlike `seed.spawn`, this leaves the caller's seed as it was.
        sampling, *run_seeds = map(
            np.random.SeedSequence, seed.generate_state(4 * (settings.runs + 1)).reshape(-1, 4)
        )
        self._settings = settings
        self._problem = problem = _sample(problem, sampling)
        self._target, self._early_end = ScaledTarget.standardised(problem.target), EarlyEnd(problem.target)
        self._budget = budget_for(settings, problem.rows)
        rules, rows = new_rules(settings, problem), make_rows(problem.inputs, self._target.values)
        seeds, origins = seeds_of(state, problem, settings.max_complexity)
        self.islands = [
            IndependentRun(rules, rows, self._budget, seeds[origins % settings.runs == index], run_seed)
            for index, run_seed in enumerate(run_seeds)
        ]

    @property
    def candidates(self) -> int:
        return sum(run.candidates for run in self.islands)

    @property
    def spent(self) -> float:
        return self._generation / self._budget.generations

    def exchange(self) -> bool:
        """The runs share nothing. The epoch may end once an exact fit has stopped getting shorter."""
        exact = [run.models["complexity"][run.models["error"] <= ROUNDING] for run in self.islands]
        return self._early_end.is_due(self._generation, np.concatenate(exact))

    def programs(self) -> Records:
        models, _ = self._merged()
        programs = new_programs(len(models))
        _decode_all(models, programs, np.zeros(MAX_LENGTH, np.int64))
        self._target.align(programs, models["scale"], models["offset"])
        return programs

    def state(self) -> State:
        models, runs = self._merged()
        ranks = pareto_ranks(models["error"], models["complexity"])
        nearest = np.lexsort((models["error"], ranks))[
            : math.ceil(len(models) * self._settings.selection_rate / 100)
        ]
        return state_of(models[nearest], runs[nearest], self._problem)

    @property
    def _generation(self) -> int:
        return min(run.generation for run in self.islands)

    def _merged(self) -> tuple[Records, Ints]:
        """The last populations without duplicates, and the first run that has each model."""
        models = np.concatenate([run.models for run in self.islands], dtype=self.islands[0].models.dtype)
        runs = np.repeat(np.arange(len(self.islands)), [len(run.models) for run in self.islands])
        distinct = np.sort(np.unique(models["fingerprint"], return_index=True)[1])
        return models[distinct], runs[distinct]


def _sample(problem: Problem, seed: np.random.SeedSequence) -> Problem:
    """The target's extremes are always kept, so that a target that varies still does."""
    if problem.rows <= MOST_ROWS:
        return problem
    drawn = np.random.default_rng(seed).choice(problem.rows, MOST_ROWS - 2, replace=False)
    return problem.take(np.union1d(drawn, [problem.target.argmin(), problem.target.argmax()]))


@kernel
def _decode_all(models: Records, programs: Records, work_stack: Ints) -> None:
    for index in range(len(models)):
        decode(models[index], programs[index], work_stack)
