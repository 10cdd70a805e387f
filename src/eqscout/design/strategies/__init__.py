"""The ways to choose the next point, by name."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.challenge import challenge
from eqscout.design.evidence import Evidence
from eqscout.design.stopping import assess
from eqscout.design.strategies import auto, paper, random
from eqscout.errors import UnknownNameError
from eqscout.search.outcome import Outcome

Strategy: TypeAlias = Callable[[Evidence, Outcome | None, np.random.Generator], Floats]
"""Returns one point. The outcome is None until `STARTING_POINTS` measurements have succeeded."""

STARTING_POINTS = 3

STRATEGIES: dict[str, Strategy] = {
    "auto": auto.next_point,
    "paper": paper.next_point,
    "random": random.next_point,
}


def resolve_strategy(name: object) -> Strategy:
    if not isinstance(name, str) or name not in STRATEGIES:
        raise UnknownNameError.among("strategy", name, STRATEGIES)
    return STRATEGIES[name]


def choose_point(
    strategy: Strategy, evidence: Evidence, outcome: Outcome | None, fitted: int, rng: np.random.Generator
) -> Floats:
    """The strategy's point, except while an exact formula, found from `fitted` points, awaits its checks.

    Those are chosen to break it under every strategy, so that "confirmed" always means the same.
    """
    if outcome is not None and outcome.best.exact:
        formula = outcome.best.formula
        if evidence.matches(formula).all() and not assess(formula, fitted, evidence).confirmed:
            return challenge(formula, fitted, evidence, rng)
    return strategy(evidence, outcome, rng)
