"""The ways to choose the next point, by name."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.evidence import Evidence
from eqscout.design.strategies import auto, next_steps, paper, random
from eqscout.errors import UnknownNameError
from eqscout.search.outcome import Outcome

Strategy: TypeAlias = Callable[[Evidence, Outcome | None, np.random.Generator], Floats]
"""Returns one point. The outcome is None until `STARTING_POINTS` measurements have succeeded."""

STARTING_POINTS = 3

STRATEGIES: dict[str, Strategy] = {
    "auto": auto.next_point,
    "paper": paper.next_point,
    "min-distance": next_steps.min_distance,
    "mixed": next_steps.mixed,
    "absolute": next_steps.absolute,
    "entropy": next_steps.entropy,
    "space-filling": next_steps.space_filling,
    "random": random.next_point,
}


def resolve_strategy(name: object) -> Strategy:
    if not isinstance(name, str) or name not in STRATEGIES:
        raise UnknownNameError.among("strategy", name, STRATEGIES)
    return STRATEGIES[name]
