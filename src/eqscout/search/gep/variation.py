"""Random individuals, mutation and recombination. None of them can make an invalid chromosome."""

import math

import numpy as np

from eqscout.arrays import Record, Records
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.random import Generator, below, uniform


@subroutine
def randomise(individual: Record, rules: Record, generator: Generator) -> None:
    for position in range(rules.length):
        _draw(individual, position, rules, generator)


@kernel
def mutate(individuals: Records, rules: Record, generator: Generator) -> None:
    """Point mutation. It draws the gap to the next changed position, which spares a draw for every other."""
    if rules.mutation_rate == 0:
        return
    mean_gap = -1.0 / math.log1p(-rules.mutation_rate)
    position = _gap(mean_gap, generator)
    for index in range(len(individuals)):
        while position < rules.length:
            _draw(individuals[index], position, rules, generator)
            position += 1 + _gap(mean_gap, generator)
        position -= rules.length


@kernel
def recombine(first: Record, second: Record, rules: Record, generator: Generator) -> None:
    """One-point recombination: the two exchange all that follows a random cut."""
    one, other = first.chromosome, second.chromosome
    # Unsigned positions let the loop be vectorised.
    for position in range(np.uint64(1 + below(generator, rules.length - 1)), np.uint64(rules.length)):
        one[position], other[position] = other[position], one[position]


@subroutine
def _gap(mean: float, generator: Generator) -> int:
    """How many positions in a row escape mutation: a geometric number."""
    return int(min(-mean * math.log(1.0 - uniform(generator)), 1e18))


@subroutine
def _draw(individual: Record, position: int, rules: Record, generator: Generator) -> None:
    individual.chromosome[position] = rules.lowest[position] + below(generator, rules.choices[position])
