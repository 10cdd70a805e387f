"""What a formula does across the whole space, away from the measurements."""

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.agreement import agrees
from eqscout.design.distances import nearest_rows
from eqscout.design.evidence import Evidence
from eqscout.design.proposing import avoided
from eqscout.design.space import Space
from eqscout.design.switches import lines_between, switches_between
from eqscout.formula import Formula
from eqscout.search.scatter import Noise

_STEPS = np.linspace(0, 1, 9)[1:, None, None]


def undefined_points(formula: Formula, evidence: Evidence) -> Floats:
    """Points of the space where the formula has no finite value, and no failed measurement explains why.

    A failure explains a point if the formula is undefined all along the straight line between them. Points
    that cannot be proposed, being near an impossible setting, do not count.
    """
    space = evidence.space
    points = _probes(space)
    points = points[~np.isfinite(evidence.predict(formula, points))]
    if len(points):
        points = points[~avoided(points, evidence)]
    for failure in space.nearest(np.vstack([evidence.failed, evidence.impossible])):
        if not len(points):
            break
        lines = failure + (1 - _STEPS) * (points - failure)
        defined = np.isfinite(evidence.predict(formula, lines.reshape(-1, space.dimension)))
        points = points[defined.reshape(len(_STEPS), -1).any(axis=0)]
    return points


def unlocated_switches(formula: Formula, evidence: Evidence, noise: Noise | None = None) -> Floats:
    """Points whose value depends on just where, between two measurements, the formula switches."""
    space, rng = evidence.space, np.random.default_rng(0)

    def lines(count: int) -> Floats:
        probes, measured = space.to_unit(space.sample(count, rng)), space.to_unit(evidence.measured)
        steps = lines_between(measured[nearest_rows(probes, measured)], probes)
        return space.from_unit(steps.reshape(-1, space.dimension)).reshape(steps.shape)

    points = switches_between(formula, evidence.problem, noise, lambda count: space.sample(count, rng), lines)
    return points[~avoided(points, evidence)] if len(points) else points


def same_function(first: Formula, second: Formula, evidence: Evidence) -> bool:
    """Whether two formulas differ, across the space, only by rounding."""
    space = evidence.space
    points = _probes(space)
    readings = space.from_unit(np.random.default_rng(1).random(points.shape))
    points = np.where(space.is_settable, points, readings)
    one, other = evidence.predict(first, points), evidence.predict(second, points)
    both_undefined = ~np.isfinite(one) & ~np.isfinite(other)
    return bool(np.all(agrees(one, other, evidence.values) | both_undefined))


def _probes(space: Space) -> Floats:
    """Always the same points, so that a verdict depends on the measurements alone."""
    rng = np.random.default_rng(0)
    return np.vstack([space.sample(1024, rng), space.corners(256, rng)])
