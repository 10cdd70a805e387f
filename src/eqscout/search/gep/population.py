"""The arrays of one run."""

from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Ints, Records
from eqscout.kernels.program import new_programs
from eqscout.search.gep.chromosome import LARGEST_TREE, SCORE, TREE, new_individuals
from eqscout.search.gep.expression import NOTES

_REMEMBERED = 1 << 16
_PROGRESS = np.dtype(
    [
        ("generation", np.int64),
        ("seeds", np.int64),  # individuals of an earlier search, which wait at the start of the brood
        ("individuals", np.int64),  # bred so far
        ("candidates", np.int64),  # evaluated so far
        ("greedy", np.bool_),  # whether subspace selection has switched to ε-greedy
    ],
    align=True,
)


class Population(NamedTuple):
    survivors: Records  # (size,), the fittest first
    brood: Records  # (4*size,): the survivors changed, two children for each at most, and the elites
    front: Records  # (LARGEST_TREE + 1,): the fittest individual so far of each size
    memory: Records  # the scores of recent formulas, by fingerprint
    progress: Records  # (1,)
    fitness: Floats  # this and the rest are room to work in
    order: Ints
    programs: Records
    trees: Records
    notes: Records


def new_population(size: int, seeds: Records) -> Population:
    """There are at most `size` seeds."""
    population = Population(
        survivors=new_individuals(size),
        brood=new_individuals(4 * size),
        front=new_individuals(LARGEST_TREE + 1),
        memory=np.zeros(_REMEMBERED, np.dtype(SCORE, align=True)),
        progress=np.zeros(1, _PROGRESS),
        fitness=np.zeros(4 * size),
        order=np.zeros(8 * size, np.int64),
        programs=new_programs(1),
        trees=np.zeros(1, TREE),
        notes=np.zeros(1, NOTES),
    )
    population.brood[: len(seeds)], population.progress["seeds"] = seeds, len(seeds)
    return population
