"""The control: points that ignore every result."""

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.evidence import Evidence
from eqscout.design.proposing import candidates
from eqscout.search.outcome import Outcome


def next_point(evidence: Evidence, outcome: Outcome | None, rng: np.random.Generator) -> Floats:
    return candidates(1, evidence, rng).ravel()
