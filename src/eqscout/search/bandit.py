"""Share effort among arms by what they return, as in SP-GEP: UCB1 on each arm's best reward, or ε-greedy."""

import math

from eqscout.arrays import Floats
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.random import Generator, below, uniform


@kernel
def upper_confidence_arm(rewards: Floats, visits: Floats, exploration: float) -> int:
    """The arm with the highest `reward + exploration*sqrt(2*ln(t)/visits)`. One never visited goes first."""
    doubt = _doubt(visits)
    chosen, highest = 0, -math.inf
    for arm in range(len(rewards)):
        if visits[arm] == 0:
            return arm
        bound = rewards[arm] + exploration * math.sqrt(doubt / visits[arm])
        if bound > highest:
            chosen, highest = arm, bound
    return chosen


@kernel
def has_stopped_exploring(visits: Floats, exploration: float, least_bonus: float) -> bool:
    """Whether the bonus that UCB1 adds to a reward is below `least_bonus` for more than half of the arms."""
    doubt, settled = _doubt(visits), 0
    for arm in range(len(visits)):
        settled += exploration * exploration * doubt < least_bonus * least_bonus * visits[arm]
    return 2 * settled > len(visits)


@kernel
def epsilon_greedy_arm(rewards: Floats, epsilon: float, generator: Generator) -> int:
    """Any arm with probability `epsilon`, and otherwise the one with the highest reward."""
    if uniform(generator) < epsilon:
        return below(generator, len(rewards))
    chosen, highest = 0, -math.inf
    for arm in range(len(rewards)):
        if rewards[arm] > highest:
            chosen, highest = arm, rewards[arm]
    return chosen


@subroutine
def _doubt(visits: Floats) -> float:
    """2*ln(t), where t is the number of all visits."""
    total = 0.0
    for arm in range(len(visits)):
        total += visits[arm]
    return 2.0 * math.log(max(total, 1.0))
