"""Random individuals, mutation, recombination and transposition. None can make an invalid chromosome."""

import math

import numpy as np

from eqscout.arrays import Ints, Record, Records
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.random import Generator, below, uniform

_TRANSPOSITION_RATE = 0.1
_LONGEST_TRANSPOSON = 3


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


@kernel
def transpose(individuals: Records, rules: Record, generator: Generator) -> None:
    """Canonical GEP's transpositions, each of which copies a few symbols into the main gene's head.

    An insertion sequence comes from anywhere in the gene, and goes behind the root. A root insertion sequence
    begins with a function of the head, and becomes the root.
    """
    head = rules.head_length
    for index in range(len(individuals)):
        gene = individuals[index].chromosome[: rules.adf_genes]
        if head > 1 and uniform(generator) < _TRANSPOSITION_RATE:
            _insert(gene, head, below(generator, len(gene)), 1 + below(generator, head - 1), generator)
        if uniform(generator) < _TRANSPOSITION_RATE:
            for source in range(below(generator, head), head):
                if gene[source] < rules.first_terminal:
                    _insert(gene, head, source, 0, generator)
                    break


@subroutine
def _insert(gene: Ints, head: int, source: int, place: int, generator: Generator) -> None:
    """The rest of the head moves up, and its end falls off."""
    length = min(1 + below(generator, _LONGEST_TRANSPOSON), len(gene) - source, head - place)
    transposon = gene[source], gene[min(source + 1, len(gene) - 1)], gene[min(source + 2, len(gene) - 1)]
    for position in range(head - 1, place - 1, -1):
        offset = position - place
        gene[position] = transposon[offset] if offset < length else gene[position - length]


@subroutine
def _gap(mean: float, generator: Generator) -> int:
    """How many positions in a row escape mutation: a geometric number."""
    return int(min(-mean * math.log(1.0 - uniform(generator)), 1e18))


@subroutine
def _draw(individual: Record, position: int, rules: Record, generator: Generator) -> None:
    individual.chromosome[position] = rules.lowest[position] + below(generator, rules.choices[position])
