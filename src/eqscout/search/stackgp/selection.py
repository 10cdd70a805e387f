"""Selection (section 3.3.3): Pareto tournaments, elitism, and the removal of duplicates."""

import math

from eqscout.arrays import Floats, Ints, Record
from eqscout.kernels.hashing import mix
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.pareto import rank_fronts
from eqscout.kernels.random import Generator, below
from eqscout.search.stackgp.population import Population

_COMPLEXITY_BITS = 0xFF


@kernel
def pareto_tournaments(
    errors: Floats, complexities: Ints, entrants: Ints, wanted: int, winners: Ints, generator: Generator
) -> None:
    """Hold tournaments until there are `wanted` winners. The whole Pareto front of a tournament wins."""
    count = 0
    while count < wanted:
        for place in range(len(entrants)):
            entrants[place] = below(generator, len(errors))
        for place in range(len(entrants)):
            error, complexity = errors[entrants[place]], complexities[entrants[place]]
            dominated = False
            for rival_place in range(len(entrants)):
                rival = entrants[rival_place]
                as_good = (errors[rival] <= error) & (complexities[rival] <= complexity)
                dominated |= as_good & ((errors[rival] < error) | (complexities[rival] < complexity))
            winners[count] = entrants[place]
            count += not dominated


@subroutine
def clone_elites(population: Population, alive: int, rules: Record) -> int:
    """Copy whole fronts to the start of the offspring until there are enough elites, and count them."""
    ranks = population.ranks[:alive]
    rank_fronts(
        population.errors[:alive], population.complexities[:alive], rules.elites, ranks, population.least
    )
    clones = rank = 0
    while clones < min(rules.elites, alive):
        for index in range(alive):
            if ranks[index] == rank and clones < rules.population:
                population.offspring[clones] = population.models[index]
                clones += 1
        rank += 1
    return clones


@subroutine
def error_level(error: float) -> int:
    """Errors that agree to six digits tie, so that no model outranks a shorter one by its rounding."""
    return int(math.log(error) * 1e6)


@subroutine
def is_new(seen: Ints, generation: int, feature: int, complexity: int) -> bool:
    """Note a model's feature. False if a model of this generation had it, and was no more complex.

    The generation is a part of the key, so the table is never cleared. A collision lets a duplicate live.
    """
    key = mix(mix(generation, 1), feature)
    slot, mark = key >> 20 & len(seen) - 1, key & ~_COMPLEXITY_BITS
    if mark <= seen[slot] <= mark + complexity:
        return False
    seen[slot] = mark + complexity
    return True
