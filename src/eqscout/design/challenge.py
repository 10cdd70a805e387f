"""Points chosen to break a formula that has matched everything so far."""

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.agreement import is_new_value
from eqscout.design.coverage import room
from eqscout.design.distances import nearest_distance
from eqscout.design.domain import undefined_points
from eqscout.design.evidence import Evidence
from eqscout.design.parts import shows, untested_parts
from eqscout.design.proposing import candidates, is_open
from eqscout.design.space import Space
from eqscout.formula import Formula

_CANDIDATES = 256
_MARGIN = 0.03
_NEIGHBOURHOOD = 0.02
_AT_AN_END = 0.01
_CORNERS_IN_A_ROW = 2
_MOST_VARIABLES_FOR_EVERY_CORNER = 3
_WORTH_OF_A_PLATEAU = 0.3


def challenge(formula: Formula, fitted: int, evidence: Evidence, rng: np.random.Generator) -> Floats:
    """First where the formula is undefined. Then two corners, a point inside, two corners, and so on."""
    undefined = undefined_points(formula, evidence)
    if len(undefined) and np.isfinite(evidence.predict(formula, evidence.pending)).all():
        return np.asarray(undefined[np.argmax(room(undefined, evidence))])
    latest = np.vstack([evidence.measured, evidence.pending])[-_CORNERS_IN_A_ROW:]
    if not _at_corners(latest, evidence.space).all():
        corners = _new_corners(formula, evidence, rng)
        if len(corners):
            score = room(corners, evidence) * (1 + _extremeness(evidence.predict(formula, corners)))
            return np.asarray(corners[np.argmax(score)])
    inside = _telling_points(formula, fitted, evidence, rng)
    predicted = evidence.predict(formula, inside)
    worth = np.where(is_new_value(predicted, evidence.values), 1.0, _WORTH_OF_A_PLATEAU)
    return np.asarray(inside[np.argmax(room(inside, evidence) * worth * np.isfinite(predicted))])


def _telling_points(formula: Formula, fitted: int, evidence: Evidence, rng: np.random.Generator) -> Floats:
    """Candidates at which an untested part of the formula matters, or else candidates all over the space."""
    space = evidence.space
    anywhere = candidates(4 * _CANDIDATES, evidence, rng, _MARGIN)
    for nudged in untested_parts(formula, fitted, evidence):
        if shows(nudged, formula, evidence.pending, evidence).any():
            continue
        sources = evidence.measured[shows(nudged, formula, evidence.measured, evidence)]
        neighbours = space.near(sources, _CANDIDATES, rng, _NEIGHBOURHOOD)
        neighbours = neighbours[is_open(neighbours, evidence)]
        options = np.vstack([anywhere, neighbours])
        telling = options[shows(nudged, formula, options, evidence)]
        if len(telling):
            return np.asarray(telling)
        # The part patches single points. One look next to them tells a glitch from a feature.
        later = space.to_unit(np.vstack([evidence.measured[fitted:], evidence.pending, evidence.failed]))
        last_look = nearest_distance(space.to_unit(sources), later).min()
        if len(neighbours) and last_look > _NEIGHBOURHOOD * np.sqrt(space.dimension):
            return np.asarray(neighbours)
    return anywhere


def untried_corners(formula: Formula, evidence: Evidence) -> Floats:
    """Corners that would still put the formula to a new test. Pending runs have tested nothing yet.

    None is left once every pair of ends that can be reached together has been tried, and, with few variables,
    every corner.
    """
    return _most_novel(_fixed_corners(evidence.space), formula, evidence.without_pending())


def _new_corners(formula: Formula, evidence: Evidence, rng: np.random.Generator) -> Floats:
    space = evidence.space
    corners = space.corners(_CANDIDATES, rng)
    at_an_end = space.ends(evidence.tried, _AT_AN_END).any(axis=1)
    if at_an_end.any():
        # Random corners of many variables would hardly ever include the one opposite to the last.
        last = space.to_unit(evidence.tried[at_an_end][-1:])
        inset = space.to_unit(space.corners(1, rng))
        opposite = space.from_unit(np.where((last < 0.5) == (inset < 0.5), 1 - inset, inset))
        corners = np.vstack([corners, space.nearest(opposite)])
    novel = _most_novel(corners, formula, evidence)
    return novel if len(novel) else _most_novel(_fixed_corners(space), formula, evidence)


def _fixed_corners(space: Space) -> Floats:
    return space.corners(_CANDIDATES, np.random.default_rng(0))


def _most_novel(corners: Floats, formula: Formula, evidence: Evidence) -> Floats:
    """Those that try the most untried ends of ranges, then the most untried pairs, then a new combination."""
    space = evidence.space
    corners = corners[np.isfinite(evidence.predict(formula, corners)) & is_open(corners, evidence)]
    tried = np.unique(space.ends(evidence.tried, _AT_AN_END), axis=0)
    ends = space.ends(corners, _AT_AN_END).astype(np.float64)
    untried_pairs = ~(tried.T @ tried)
    new_ends = ends @ untried_pairs.diagonal()
    new_pairs = ((ends @ untried_pairs) * ends).sum(axis=1)
    gain = new_ends * untried_pairs.size + new_pairs
    if space.freedom <= _MOST_VARIABLES_FOR_EVERY_CORNER and not gain.any():
        gain = np.all(ends @ ~tried.T > 0, axis=1).astype(np.float64)
    return np.asarray(corners[(gain > 0) & (gain == gain.max(initial=0))])


def _at_corners(points: Floats, space: Space) -> Bools:
    """Constraints make corners at which some variables are not at an end."""
    at_an_end = space.ends(points, _AT_AN_END).reshape(len(points), 2, space.dimension).any(axis=1)
    vertices = space.region.vertices
    others = space.positions(space.completed(vertices)) if vertices is not None else points[:0]
    return np.asarray(
        np.all(at_an_end, axis=1) | (nearest_distance(space.positions(points), others) < _AT_AN_END)
    )


def _extremeness(predicted: Floats) -> Floats:
    """From 0 for the median prediction to 1 for the lowest and the highest."""
    return np.abs(np.linspace(-1, 1, len(predicted)))[np.argsort(np.argsort(predicted))]
