"""Who survives a generation."""

from eqscout.arrays import Floats, Ints, Record, Records
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.random import Generator, uniform


@subroutine
def reward(fitness: float) -> float:
    """The first term of the paper's equation 1: from 0 for an unusable formula to 1 for an exact one."""
    return 1.0 / (fitness + 1.0)


@kernel
def select(
    brood: Records, rules: Record, survivors: Records, fitness: Floats, order: Ints, generator: Generator
) -> None:
    """Fill `survivors`, the fittest first. `fitness` has room for the brood, and `order` for twice that."""
    total = 0.0
    for index in range(len(brood)):
        fitness[index], order[index] = brood[index].fitness, index
        total += reward(fitness[index])
    ranking = order[_sort(fitness, order, len(brood)) :]
    if rules.roulette and total > 0:
        _by_roulette(brood, ranking, total, rules.elites, survivors, generator)
    else:
        _by_rank(brood, ranking, rules.by_chance, survivors, generator)


@subroutine
def _by_rank(brood: Records, ranking: Ints, by_chance: int, survivors: Records, generator: Generator) -> None:
    """The fittest, and `by_chance` of the rest."""
    kept = 0
    for rank in range(len(brood)):
        wanted = len(survivors) - kept
        if wanted > by_chance or uniform(generator) * (len(brood) - rank) < wanted:
            survivors[kept] = brood[ranking[rank]]
            kept += 1


@subroutine
def _by_roulette(
    brood: Records, ranking: Ints, total: float, elites: int, survivors: Records, generator: Generator
) -> None:
    """The elites, and copies in proportion to reward, from one spin of a wheel with even pointers."""
    pointers, passed, rank = len(survivors) - elites, -uniform(generator), -1
    for place in range(len(survivors)):
        while passed <= 0 and rank + 1 < len(brood):
            rank += 1
            passed += (rank < elites) + pointers * reward(brood[ranking[rank]].fitness) / total
        survivors[place] = brood[ranking[rank]]
        passed -= 1.0


@subroutine
def diversity(survivors: Records) -> float:
    """The number of distinct fitness values, as a share of the population."""
    distinct = 1
    for index in range(1, len(survivors)):
        distinct += survivors[index].fitness != survivors[index - 1].fitness
    return distinct / len(survivors)


@subroutine
def _sort(keys: Floats, order: Ints, count: int) -> int:
    """A stable merge sort between the two halves of `order`, since numba's own sorts allocate.

    Returns where the sorted half begins.
    """
    source, width = 0, 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = source + min(start + width, count), source + min(start + 2 * width, count)
            left, right = source + start, middle
            for place in range(count - source + start, count - 2 * source + stop):
                from_right = left == middle or (right < stop and keys[order[right]] < keys[order[left]])
                order[place] = order[right if from_right else left]
                left, right = left + 1 - from_right, right + from_right
        source, width = count - source, 2 * width
    return source
