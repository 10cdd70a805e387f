"""Share effort among arms by what they return: UCB1 on each arm's best reward, as in SP-GEP."""

import math

from eqscout.arrays import Floats
from eqscout.kernels.jit import kernel


@kernel
def upper_confidence_arm(rewards: Floats, visits: Floats, exploration: float) -> int:
    """The arm with the highest `reward + exploration*sqrt(2*ln(t)/visits)`. One never visited goes first."""
    total = 0.0
    for count in visits:
        total += count
    chosen, highest = 0, -math.inf
    for arm in range(len(rewards)):
        if visits[arm] == 0:
            return arm
        bound = rewards[arm] + exploration * math.sqrt(2.0 * math.log(max(total, 1.0)) / visits[arm])
        if bound > highest:
            chosen, highest = arm, bound
    return chosen
