"""Whole generations, compiled."""

import math

from eqscout.arrays import Floats, Ints, Record, Records
from eqscout.kernels.evaluate import EVERY, evaluate
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.loops import summed
from eqscout.kernels.operands import new_operands, operand
from eqscout.kernels.random import Generator, below, uniform
from eqscout.kernels.rows import Rows
from eqscout.kernels.scoring import correlate
from eqscout.search.gep.chromosome import LARGEST_TREE, read_karva
from eqscout.search.gep.expression import express
from eqscout.search.gep.partition import Partition, jump, record_visits, select_subspace
from eqscout.search.gep.population import Population
from eqscout.search.gep.selection import diversity, select
from eqscout.search.gep.subexpressions import recall, remember
from eqscout.search.gep.variation import mutate, randomise, recombine, transpose

_squared_error = summed(lambda target, value, mask: (value - target) * (value - target) * mask)


@kernel
def evolve(
    population: Population,
    partition: Partition,
    all_rules: Records,
    rows: Rows,
    kept: Ints,
    values: Floats,
    goal: float,
    history: Floats,
    generator: Generator,
) -> int:
    """Run a generation for each row of `history`, and note its best fitness and its diversity there.

    Returns how many were run, which is fewer if the fitness falls below `goal`. Scoring is written out here
    because numba optimises the evaluator again in every function above it.
    """
    survivors, brood, memory = population.survivors, population.brood, population.memory
    rules, progress, program = all_rules[0], population.progress[0], population.programs[0]
    tree, notes, first_spare = population.trees[0], population.notes[0], len(rows.columns) - len(kept)
    for step in range(len(history)):
        born = _breed(survivors, brood, partition, progress, rules, generator)
        for index in range(born):
            individual = brood[index]
            read_karva(individual, rules, tree)
            score = memory[individual.fingerprint & len(memory) - 1]
            if score.fingerprint != individual.fingerprint:
                score.fingerprint, score.fitness = individual.fingerprint, math.inf
                score.size = express(individual, tree, rules, program, notes)
                if score.size <= LARGEST_TREE:
                    progress.candidates += 1
                    recall(program, notes.fingerprints, kept, first_spare, notes.results)
                    if rules.linear_scaling:
                        unexplained, score.scale, score.offset, _ = correlate(program, rows, values, math.inf)
                        score.fitness = math.sqrt(unexplained)
                    else:
                        score.fitness = _root_mean_square_error(program, rows, values)
                    remember(program, notes.fingerprints, values, kept, rows.columns[first_spare:])
                if score.fitness <= rules.exact:  # rounding errors tie, and the shorter formula wins
                    score.fitness = rules.exact * score.size / (LARGEST_TREE + 1)
            individual.fitness, individual.size = score.fitness, score.size
            individual.scale, individual.offset = score.scale, score.offset
            if score.size <= LARGEST_TREE and score.fitness < population.front[score.size].fitness:
                population.front[score.size] = individual

        # The elites compete unchanged. They come last, so that an equal newcomer takes their place.
        elites = rules.elites if progress.generation else 0
        for index in range(elites):
            brood[born + index] = survivors[index]
        select(brood[: born + elites], rules, survivors, population.fitness, population.order, generator)
        if rules.space_partition:
            record_visits(partition, survivors)
        progress.generation, progress.individuals = progress.generation + 1, progress.individuals + born
        history[step, 0], history[step, 1] = survivors[0].fitness, diversity(survivors)
        if survivors[0].fitness < goal:
            return step + 1
    return len(history)


@subroutine
def _breed(
    survivors: Records,
    brood: Records,
    partition: Partition,
    progress: Record,
    rules: Record,
    generator: Generator,
) -> int:
    """Fill the brood, and return its size. Plain GEP has one subspace, with no prefix and no best."""
    size = len(survivors)
    if progress.generation == 0:
        prefix = partition.prefixes[below(generator, len(partition.prefixes))]
        for index in range(progress.seeds, progress.seeds + size):
            randomise(brood[index], rules, generator)
            jump(brood[index], prefix)
        return int(progress.seeds + size)

    subspace = select_subspace(partition.visits, partition.rewards, progress, rules, generator)
    prefix, best, born = partition.prefixes[subspace], partition.best[subspace], size
    for index in range(size):
        brood[index] = survivors[index]
        jump(brood[index], prefix)
    # Exploitation with crossover (section 2.3).
    for index in range(size):
        if uniform(generator) < rules.recombination_rate:
            brood[born] = brood[index]
            brood[born + 1] = best if best.fitness < math.inf else brood[below(generator, size)]
            recombine(brood[born], brood[born + 1], rules, generator)
            born += 2
    if rules.transposes:
        transpose(brood[:born], rules, generator)
    mutate(brood[:born], rules, generator)
    return born


@subroutine
def _root_mean_square_error(program: Record, rows: Rows, values: Floats) -> float:
    """The paper's fitness. Infinite unless the program is finite on every row."""
    operands = new_operands()
    evaluate(program, rows.columns, 0, values, operands, EVERY)
    total = _squared_error(rows.target, operand(operands, program.length - 1), rows.weights)
    return math.sqrt(total / rows.measured) if total < math.inf else math.inf
