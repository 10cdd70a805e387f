"""One evolutionary epoch: independent runs on the same rows, merged at the end."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Ints, Records
from eqscout.kernels.evaluate import new_values
from eqscout.kernels.jit import kernel
from eqscout.kernels.pareto import pareto_ranks
from eqscout.kernels.program import MAX_LENGTH, new_programs
from eqscout.kernels.random import new_generator
from eqscout.kernels.rows import BLOCK, make_rows
from eqscout.kernels.scoring import ROUNDING
from eqscout.search.engine import State
from eqscout.search.problem import Problem
from eqscout.search.scaling import EarlyEnd, ScaledTarget
from eqscout.search.stackgp.budget import MOST_ROWS, budget_for
from eqscout.search.stackgp.evolution import evolve
from eqscout.search.stackgp.genome import MODEL, decode
from eqscout.search.stackgp.population import new_population
from eqscout.search.stackgp.rules import new_rules
from eqscout.search.stackgp.settings import StackGP
from eqscout.search.stackgp.warm_start import seeds_of, state_of
from eqscout.search.team import Team, numbered_seed


class Report(NamedTuple):
    generation: int
    candidates: int
    tally: Ints
    models: Records


class IndependentRun:
    def __init__(
        self,
        settings: StackGP,
        problem: Problem,
        warm: tuple[Records, Ints],
        seed: np.random.SeedSequence,
        number: int,
    ) -> None:
        self._generation = self._candidates = self._alive = 0
        self._rules, self._budget = new_rules(settings, problem), budget_for(settings, problem.rows)
        self._rows = make_rows(problem.inputs, ScaledTarget.standardised(problem.target).values)
        self._population = new_population(settings.population_size, settings.tournament_size)
        self._values = new_values(self._rows.measured)
        self._generator = new_generator(numbered_seed(seed, number + 1))
        models, origins = warm
        seeds = models[origins % settings.runs == number][: settings.population_size]
        self._population.offspring[: len(seeds)], self._seeds = seeds, len(seeds)

    def advance(self, news: None) -> Report:
        generations, step = self._budget
        stop = self._generation + min(step, generations - self._generation % generations)
        self._alive, scored = evolve(
            self._population,
            self._alive,
            self._seeds,
            self._generation,
            stop,
            self._rules,
            self._rows,
            self._values,
            self._generator,
        )
        self._generation, self._candidates = stop, self._candidates + scored
        population = self._population
        return Report(
            stop, self._candidates, population.tally.copy(), population.models[: self._alive].copy()
        )


class Epoch:
    leader = None

    def __init__(
        self, settings: StackGP, problem: Problem, state: State | None, seed: np.random.SeedSequence
    ) -> None:
        self._settings = settings
        self._problem = problem = _sample(problem, numbered_seed(seed, 0))
        self._target, self._early_end = ScaledTarget.standardised(problem.target), EarlyEnd(problem.target)
        self._budget = budget_for(settings, problem.rows)
        warm = seeds_of(state, problem, settings.max_complexity)
        self.team = Team(partial(IndependentRun, settings, problem, warm, seed), settings.runs)

    @property
    def candidates(self) -> int:
        return sum(run.candidates for run in self.team.latest.values())

    @property
    def tally(self) -> Ints:
        """Over all candidates, the sum of their sizes and of the rows that they were scored on."""
        return sum((run.tally for run in self.team.latest.values()), np.zeros(2, np.int64))

    @property
    def spent(self) -> float:
        return self._generation / self._budget.generations

    def exchange(self) -> bool:
        """The runs share nothing. The epoch may end once an exact fit has stopped getting shorter."""
        exact = [run.models["complexity"][run.models["error"] <= ROUNDING] for run in self.team.fresh]
        return self._early_end.is_due(self._generation, np.concatenate([np.zeros(0, np.int64), *exact]))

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
        return max((run.generation for run in self.team.latest.values()), default=0)

    def _merged(self) -> tuple[Records, Ints]:
        """The last populations without duplicates, and the first run that has each model."""
        last = {number: run.models for number, run in self.team.latest.items()} or {0: np.zeros(0, MODEL)}
        models = np.concatenate(list(last.values()), dtype=MODEL)
        runs = np.repeat(list(last), [len(each) for each in last.values()])
        distinct = np.sort(np.unique(models["fingerprint"], return_index=True)[1])
        return models[distinct], runs[distinct]


def _sample(problem: Problem, seed: np.random.SeedSequence) -> Problem:
    """Shuffled, since a hopeless model is judged by the first blocks alone."""
    if problem.rows <= BLOCK:
        return problem
    return problem.take(np.random.default_rng(seed).permutation(problem.sampled_rows(MOST_ROWS)))


@kernel
def _decode_all(models: Records, programs: Records, work_stack: Ints) -> None:
    for index in range(len(models)):
        decode(models[index], programs[index], work_stack)
