"""Who survives a generation."""

from eqscout.arrays import Floats, Ints, Records
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.random import Generator, uniform


@kernel
def select(
    brood: Records, by_chance: int, survivors: Records, fitness: Floats, order: Ints, generator: Generator
) -> None:
    """Fill `survivors`, the fittest first: by rank, except for `by_chance` drawn from the rest.

    `fitness` has room for the brood, and `order` for twice the brood.
    """
    for index in range(len(brood)):
        fitness[index], order[index] = brood[index].fitness, index
    first, kept = _sort(fitness, order, len(brood)), 0
    for rank in range(len(brood)):
        wanted = len(survivors) - kept
        if wanted > by_chance or uniform(generator) * (len(brood) - rank) < wanted:
            survivors[kept] = brood[order[first + rank]]
            kept += 1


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
