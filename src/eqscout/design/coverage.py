"""How well points cover the space."""

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.distances import nearest_distance
from eqscout.design.evidence import Evidence

_SAME_LEVEL = 0.01


def room(candidates: Floats, evidence: Evidence) -> Floats:
    """How much unexplored room each candidate has, up to 1 for the best of them."""
    if not len(evidence.tried):
        return np.ones(len(candidates))
    space = evidence.space
    unit, tried = space.positions(candidates), space.positions(evidence.tried)
    score = np.sqrt(nearest_distance(unit, tried) * _distance_in_every_variable(unit, tried))
    failures = np.vstack([evidence.failed, evidence.impossible])
    if len(failures) and len(evidence.measured):
        # Failures tend to come in regions, so a point nearer to one than to any success is a poor bet.
        to_failure = nearest_distance(unit, space.positions(failures))
        to_success = nearest_distance(unit, space.positions(evidence.measured))
        score *= (to_failure / np.maximum(np.maximum(to_failure, to_success), 1e-12)) ** 4
    return np.asarray(score / score.max()) if score.any() else np.ones(len(candidates))


def _distance_in_every_variable(points: Floats, others: Floats) -> Floats:
    """A distance that is small if any one variable repeats a level.

    Plain distance alone fills the corners, and two levels of a variable say nothing about its curve.
    """
    closeness = np.zeros((len(points), len(others)))
    for mine, theirs in zip(points.T, others.T, strict=True):
        closeness -= 2 * np.log(np.abs(mine[:, None] - theirs) + _SAME_LEVEL)
    return np.asarray(np.exp(-np.logaddexp.reduce(closeness, axis=1) / (2 * points.shape[1])))
