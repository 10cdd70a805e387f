"""Measurements place a step only somewhere between the nearest on its two sides. This closes that gap."""

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.evidence import Evidence
from eqscout.formula import Formula
from eqscout.formula.nodes import jump_arguments

_PROBES = 8192
_NARROW = 5e-4
"""A gap that holds no more than this share of the space is closed."""


def point_in_a_gap(formula: Formula, evidence: Evidence) -> Floats | None:
    """The point that best divides the gap around one of the formula's steps, if any is still open."""
    for argument in map(Formula, jump_arguments(formula.root)):
        probes = evidence.space.sample(_PROBES, np.random.default_rng(0))
        measured, levels = (evidence.predict(argument, points) for points in (evidence.measured, probes))
        below, above = (
            measured[measured < 0].max(initial=-np.inf),
            measured[measured >= 0].min(initial=np.inf),
        )
        inside = np.flatnonzero((below < levels) & (levels < above))
        if len(inside) > _NARROW * len(probes):
            tried = evidence.predict(argument, evidence.tried)
            distances = np.nanmin(np.abs(levels[inside, None] - tried), axis=1)
            return np.asarray(probes[inside[np.argmax(distances)]])
    return None
