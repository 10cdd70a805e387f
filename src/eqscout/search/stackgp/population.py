"""The arrays of one run."""

from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Ints, Records
from eqscout.kernels.program import MAX_LENGTH, new_programs
from eqscout.search.stackgp.genome import MODEL


class Population(NamedTuple):
    """There is room for twice the population size, since whole fronts are cloned."""

    models: Records  # (room,), the living first
    errors: Floats  # (room,): the two objectives of the living, as selection sees them
    complexities: Ints  # (room,)
    offspring: Records  # (room + 1,): the last is a spare for mutations
    ranks: Ints  # (room,)
    least: Floats  # (MAX_LENGTH,), for `rank_fronts`
    bars: Floats  # (MAX_LENGTH,): for each complexity, the least error of an elite that is no more complex
    tally: Ints  # (2,): over all candidates, the sum of their complexities and of the rows scored
    winners: Ints  # of this generation's tournaments
    entrants: Ints  # (tournament size,)
    seen: Ints  # a hash table of this generation's models, whose length is a power of two
    programs: Records  # (1,)
    work_stack: Ints  # (MAX_LENGTH,)


def new_population(size: int, tournament_size: int) -> Population:
    room = 2 * size
    return Population(
        models=np.zeros(room, MODEL),
        errors=np.zeros(room),
        complexities=np.zeros(room, np.int64),
        offspring=np.zeros(room + 1, MODEL),
        ranks=np.zeros(room, np.int64),
        least=np.zeros(MAX_LENGTH),
        bars=np.zeros(MAX_LENGTH),
        tally=np.zeros(2, np.int64),
        winners=np.zeros(size + tournament_size, np.int64),
        entrants=np.zeros(tournament_size, np.int64),
        seen=np.zeros(1 << (16 * size).bit_length(), np.int64),
        programs=new_programs(1),
        work_stack=np.zeros(MAX_LENGTH, np.int64),
    )
