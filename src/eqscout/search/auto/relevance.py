"""Choose the columns that one restart works with, when there are too many to combine them all."""

from random import Random

import numpy as np

from eqscout.arrays import Floats
from eqscout.search.auto.trees import MAX_COLUMNS
from eqscout.search.fitter import Candidate, Fitter

_STEPWISE = 7


def active_columns(fitter: Fitter, leaders: list[Candidate], random: Random) -> list[int]:
    """All of a few columns. Of many, those of a leader, those of a stepwise fit, and some at random."""
    varying = np.flatnonzero(np.ptp(fitter.inputs, axis=0)).tolist()
    if len(varying) <= MAX_COLUMNS:
        return varying
    used = sorted(random.choice(leaders[:4]).structure.columns) if leaders else []
    chosen = [
        varying[place]
        for place in _stepwise(fitter.inputs[:, varying], fitter.noise.target, random, bool(leaders))
    ]
    random.shuffle(varying)
    ordered = list(dict.fromkeys([*used, *chosen, *varying]))
    return sorted(ordered[: min(max(len(used) + 2, random.randint(5, 9)), MAX_COLUMNS)])


def _stepwise(inputs: Floats, target: Floats, random: Random, vary: bool) -> list[int]:
    """Forward selection on logarithms of sizes, for products, or else on the values, for sums."""
    table = np.column_stack([inputs, target])
    table /= np.abs(table).max(axis=0)
    if not vary or random.random() < 0.6:
        table = np.log(np.maximum(np.abs(table), 1e-30))
    table -= table.mean(axis=0)
    chosen: list[int] = []
    for _ in range(min(_STEPWISE, len(table) - 2)):
        squares = np.einsum("ij,ij->j", table, table)[:-1] + 1e-20
        gains = (table[:, -1] @ table[:, :-1]) ** 2 / squares
        gains[chosen] = -1
        best = int(np.argmax(gains * [random.uniform(0.5, 1) if vary else 1 for _ in gains]))
        chosen.append(best)
        table -= np.outer(table[:, best], table[:, best] @ table / squares[best])
    return chosen
