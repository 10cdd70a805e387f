"""The control: points that ignore all that has been measured."""

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.evidence import Evidence
from eqscout.search.outcome import Outcome


def next_point(evidence: Evidence, outcome: Outcome | None, rng: np.random.Generator) -> Floats:
    return evidence.space.sample(1, rng).ravel()
