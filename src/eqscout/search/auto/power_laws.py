"""Power laws, from fewer points than they have exponents.

One exact measurement carries about 50 bits, enough to single out a set of small exponents. They are found by
meeting in the middle: every choice for half of the variables is sorted, and looked up from the other half.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.algebra import (
    POSITIVE,
    Base,
    Sum,
    atom,
    constant,
    multiply,
    power,
)

# The likeliest first, since only a part of the list is tried when there are many variables.
_EXPONENTS = np.array(
    [0, 1, -1, 2, -2, 0.5, -0.5, 3, -3, 4, -4, 1.5, -1.5, 5, -5, 1 / 3, -1 / 3, 2 / 3, -2 / 3, 0.25, -0.25]
)
_MOST_CHOICES = 200_000
_MOST_ANSWERS = 6


def power_laws(inputs: Floats, target: Floats, bases: list[Base]) -> Iterator[Sum]:
    """Products of powers of the variables that may fit, each with a coefficient of 1."""
    inputs, target = inputs[target != 0], target[target != 0]
    bases = [base for base in bases if inputs[:, base[1]].all()]
    if len(target) < 2 or not bases:
        return
    logs = np.log(np.abs(np.column_stack([inputs[:, [base[1] for base in bases]], target])))
    logs -= logs.mean(axis=0)
    solved, _, rank, _ = np.linalg.lstsq(logs[:, :-1], logs[:, -1])
    found = [np.round(2 * solved) / 2, solved] if rank == len(bases) else []
    if len(target) <= len(bases) + 2:
        found += _small_exponents(logs[:, :-1], logs[:, -1])
    for exponents in found:
        powers = (
            power(atom(base), exponent if base[0] == POSITIVE else float(round(exponent)))
            for base, exponent in zip(bases, exponents.round(14).tolist(), strict=True)
        )
        yield reduce(multiply, powers, constant(1.0))


def _small_exponents(logs: Floats, goal: Floats) -> list[Floats]:
    half = (logs.shape[1] + 1) // 2
    choices = _EXPONENTS[: int(_MOST_CHOICES ** (1 / half))]
    if len(choices) < 3:
        return []
    blend = np.random.default_rng(0).normal(size=len(goal))  # all the equations, as one
    left, right = (
        reduce(np.add.outer, np.outer(part, choices), np.zeros(())).ravel()
        for part in np.split(blend @ logs, [half])
    )
    order = np.argsort(left)
    wanted = blend @ goal - right
    places = np.searchsorted(left[order], wanted - 1e-11).clip(max=len(left) - 1)
    hits = np.flatnonzero(np.abs(left[order[places]] - wanted) < 1e-11)
    picks = np.column_stack(
        np.unravel_index(order[places[hits]] * len(right) + hits, [len(choices)] * logs.shape[1])
    )
    picks = picks[np.abs(choices[picks] @ logs.T - goal).max(axis=1) < 1e-10]
    return list(choices[picks[np.argsort(picks.sum(axis=1), kind="stable")[:_MOST_ANSWERS]]])
