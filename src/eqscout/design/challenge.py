"""Points chosen to break a formula that has matched everything so far."""

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.agreement import is_new_value
from eqscout.design.coverage import nearest_distance, room
from eqscout.design.domain import undefined_points
from eqscout.design.evidence import Evidence
from eqscout.design.parts import shows, untested_parts
from eqscout.formula import Formula

_CANDIDATES = 256
_MARGIN = 0.03
_NEIGHBOURHOOD = 0.02
_AT_AN_END = 0.01
_CORNERS_IN_A_ROW = 2
_WORTH_OF_A_PLATEAU = 0.3


def challenge(formula: Formula, fitted: int, evidence: Evidence, rng: np.random.Generator) -> Floats:
    """First where the formula is undefined. Then two corners, a point inside, two corners, and so on."""
    undefined = undefined_points(formula, evidence)
    if len(undefined) and np.isfinite(evidence.predict(formula, evidence.pending)).all():
        return np.asarray(undefined[np.argmax(room(undefined, evidence))])
    latest = _ends(np.vstack([evidence.measured, evidence.pending])[-_CORNERS_IN_A_ROW:], evidence)
    if not np.all(latest.sum(axis=1) == evidence.space.dimension):
        corners = _new_corners(formula, evidence, rng)
        if len(corners):
            score = room(corners, evidence) * (1 + _extremeness(evidence.predict(formula, corners)))
            return np.asarray(corners[np.argmax(score)])
    inside = _telling_points(formula, fitted, evidence, rng)
    predicted = evidence.predict(formula, inside)
    worth = np.where(is_new_value(predicted, evidence.values), 1.0, _WORTH_OF_A_PLATEAU)
    return np.asarray(inside[np.argmax(room(inside, evidence) * worth * np.isfinite(predicted))])


def _telling_points(formula: Formula, fitted: int, evidence: Evidence, rng: np.random.Generator) -> Floats:
    """Candidates at which an untested part of the formula matters, or else candidates all over the box."""
    space = evidence.space
    anywhere = space.sample(4 * _CANDIDATES, rng, _MARGIN)
    for nudged in untested_parts(formula, fitted, evidence):
        if shows(nudged, formula, evidence.pending, evidence).any():
            continue
        sources = evidence.measured[shows(nudged, formula, evidence.measured, evidence)]
        neighbours = space.near(sources, _CANDIDATES, rng, _NEIGHBOURHOOD)
        candidates = np.vstack([anywhere, neighbours])
        telling = candidates[shows(nudged, formula, candidates, evidence)]
        if len(telling):
            return np.asarray(telling)
        # The part patches single points. One look next to them tells a glitch from a feature.
        later = space.to_unit(np.vstack([evidence.measured[fitted:], evidence.pending, evidence.failed]))
        if nearest_distance(space.to_unit(sources), later).min() > _NEIGHBOURHOOD * np.sqrt(space.dimension):
            return neighbours
    return anywhere


def _new_corners(formula: Formula, evidence: Evidence, rng: np.random.Generator) -> Floats:
    """The corners that try the most untried ends of ranges, and then the most untried pairs of ends."""
    corners = evidence.space.corners(_CANDIDATES, rng)
    corners = corners[np.isfinite(evidence.predict(formula, corners))]
    tried = _ends(evidence.tried, evidence)
    if tried.any():
        # Random corners of many variables would hardly ever include the one opposite to the last.
        last = evidence.space.to_unit(evidence.tried[tried.any(axis=1)][-1:])
        inset = evidence.space.to_unit(evidence.space.corners(1, rng))
        opposite = evidence.space.from_unit(np.where((last < 0.5) == (inset < 0.5), 1 - inset, inset))
        corners = np.vstack([corners, opposite[np.isfinite(evidence.predict(formula, opposite))]])
    ends = _ends(corners, evidence).astype(np.float64)
    untried_pairs = ~(tried.T @ tried)
    new_ends = ends @ untried_pairs.diagonal()
    new_pairs = ((ends @ untried_pairs) * ends).sum(axis=1)
    gain = new_ends * untried_pairs.size + new_pairs
    return np.asarray(corners[(gain > 0) & (gain == gain.max(initial=0))])


def _ends(points: Floats, evidence: Evidence) -> Bools:
    """For each point, which variables are at their low end, followed by which are at their high end."""
    unit = evidence.space.to_unit(points)
    return np.hstack([unit < _AT_AN_END, unit > 1 - _AT_AN_END])


def _extremeness(predicted: Floats) -> Floats:
    """From 0 for the median prediction to 1 for the lowest and the highest."""
    return np.abs(np.linspace(-1, 1, len(predicted)))[np.argsort(np.argsort(predicted))]
