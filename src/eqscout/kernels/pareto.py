"""Pareto ranks on error and size."""

import math

import numpy as np

from eqscout.arrays import Floats, Ints
from eqscout.kernels.jit import kernel

UNRANKED = 1 << 30


@kernel
def rank_fronts(errors: Floats, sizes: Ints, wanted: int, ranks: Ints, least: Floats) -> None:
    """Peel off fronts, numbered from 0, until `wanted` members have a rank. The others stay `UNRANKED`.

    Sizes are small, so a table of the least error at each size (`least`, longer than the largest size) takes
    the place of a sort. Members with no finite error are never ranked.
    """
    for member in range(len(errors)):
        ranks[member] = UNRANKED
    ranked = rank = 0
    while ranked < wanted:
        for size in range(len(least)):
            least[size] = math.inf
        for member in range(len(errors)):
            if ranks[member] == UNRANKED and errors[member] < least[sizes[member]]:
                least[sizes[member]] = errors[member]
        best = math.inf
        for size in range(len(least)):
            if least[size] < best:
                best = least[size]
            else:
                least[size] = math.nan  # a smaller member does as well
        if best == math.inf:
            return
        for member in range(len(errors)):
            if ranks[member] == UNRANKED and errors[member] == least[sizes[member]]:
                ranks[member] = rank
                ranked += 1
        rank += 1


def pareto_ranks(errors: Floats, sizes: Ints) -> Ints:
    """0 for the front, 1 for the front of the rest, and so on."""
    ranks = np.empty(len(errors), np.int64)
    least = np.empty(sizes.max(initial=0) + 1)
    rank_fronts(np.array(errors, np.float64), np.array(sizes, np.int64), len(errors), ranks, least)
    return ranks
