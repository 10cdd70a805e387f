"""Random numbers for compiled code: SplitMix64, whose whole state is one word that the caller owns."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from eqscout.kernels.jit import subroutine

Generator: TypeAlias = NDArray[np.uint64]


def new_generator(seed: np.random.SeedSequence) -> Generator:
    # The unused words keep the generators of two threads off one cache line.
    return seed.generate_state(16, np.uint64).astype(np.uint64)


@subroutine
def uniform(generator: Generator) -> float:
    """In [0, 1). Every literal is unsigned, as a signed one would make the whole expression signed."""
    word = generator[0] = generator[0] + np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((word ^ (word >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@subroutine
def below(generator: Generator, limit: int) -> int:
    """One of 0, 1, ..., limit - 1."""
    return int(uniform(generator) * limit)


@subroutine
def normal(generator: Generator) -> float:
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(generator)))
    return radius * math.cos(2.0 * math.pi * uniform(generator))
