"""Whole generations (section 3.1.2), compiled."""

import math

from eqscout.arrays import Floats, Record, Records
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.random import Generator, below
from eqscout.kernels.rows import Rows
from eqscout.kernels.scoring import ROUNDING, correlate
from eqscout.search.stackgp.genome import decode
from eqscout.search.stackgp.population import Population
from eqscout.search.stackgp.selection import clone_elites, error_level, is_new, pareto_tournaments
from eqscout.search.stackgp.variation import MUTATIONS, mutate, spawn, two_point_crossover


@kernel
def evolve(
    population: Population,
    alive: int,
    seeds: int,
    first: int,
    stop: int,
    rules: Records,
    rows: Rows,
    values: Floats,
    generator: Generator,
) -> tuple[int, int]:
    """Run the generations from `first` to `stop`, and return how many models live and how many were scored.

    Generation 0 is the `seeds` that wait at the start of the offspring, and random models. Scoring is written
    out here because numba optimises the evaluator again in every function above it.
    """
    program, seen, scored = population.programs[0], population.seen, 0
    for generation in range(first, stop):
        clones, born = _breed(population, alive, seeds if generation == 0 else 0, rules[0], generator)
        _set_bars(population.offspring[:clones], population.bars)
        alive = 0
        for index in range(born):
            model = population.offspring[index]
            if index >= clones:
                decode(model, program, population.work_stack)
            if not is_new(seen, generation, model.fingerprint, 0):
                continue
            if index >= clones:
                bar = population.bars[model.complexity]
                model.error, model.scale, model.offset, rows_scored = correlate(program, rows, values, bar)
                population.tally[0] += model.complexity
                population.tally[1] += rows_scored
                scored += 1
            if model.error == math.inf:
                continue
            # An equal error marks the same function written another way, unless both fits are exact.
            level = error_level(model.error)
            if model.error == ROUNDING or is_new(seen, generation, level, model.complexity):
                population.models[alive] = model
                population.errors[alive], population.complexities[alive] = level, model.complexity
                alive += 1
    return alive, scored


@subroutine
def _set_bars(elites: Records, bars: Floats) -> None:
    """A model above its bar cannot reach the Pareto front, so an estimate of its error will do."""
    for complexity in range(len(bars)):
        bars[complexity] = math.inf
    for index in range(len(elites)):
        bars[elites[index].complexity] = min(bars[elites[index].complexity], elites[index].error)
    for complexity in range(1, len(bars)):
        bars[complexity] = min(bars[complexity], bars[complexity - 1])


@subroutine
def _breed(
    population: Population, alive: int, seeds: int, rules: Record, generator: Generator
) -> tuple[int, int]:
    """Fill the offspring, and return how many are clones, which come first, and how many there are in all."""
    models, offspring, winners = population.models, population.offspring, population.winners
    clones, born, spawns = 0, seeds, rules.population - seeds
    if alive:
        born = clones = clone_elites(population, alive, rules)
        parents = rules.mutations + rules.crossovers
        pareto_tournaments(
            population.errors[:alive],
            population.complexities[:alive],
            population.entrants,
            parents,
            winners,
            generator,
        )
        for index in range(rules.mutations):
            kind = below(generator, MUTATIONS)
            born += mutate(offspring[born], models[winners[index]], kind, offspring[-1], rules, generator)
        for index in range(rules.mutations, parents):
            donor = models[winners[below(generator, parents)]]
            born += two_point_crossover(offspring[born], models[winners[index]], donor, rules, generator)
        spawns -= parents
    for _ in range(spawns):
        born += spawn(offspring[born], rules, generator)
    return clones, born
