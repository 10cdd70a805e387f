"""The settings at which a formula meets a goal best."""

from collections.abc import Callable

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.distances import nearest_distance
from eqscout.design.evidence import Evidence
from eqscout.design.goal import Goal
from eqscout.design.proposing import avoided
from eqscout.design.regions.moves import descended
from eqscout.design.space import Space
from eqscout.errors import InputError
from eqscout.formula import Formula

_SAMPLES = 2048
_STARTS = 4
_MEASURED_STARTS = 2
_APART = 0.2
_CLOSE_ENOUGH = 0.05
_NEIGHBOURS = 128
_REACHES = (0.6, 0.3, 0.1, 0.03, 0.01)
_TOLERANCE = 1e-14
_TIE = 1e-9


def best_settings(goal: Goal, formula: Formula, evidence: Evidence, space: Space) -> Floats:
    """A point of `space`, which is all or part of the evidence's, that is not near an impossible one.

    Of points that are as good as each other, as many are that reach a given value, the one nearest to a
    measurement wins: the formula is most trustworthy there.
    """
    rng = np.random.default_rng(0)

    def shortfall(points: Floats) -> Floats:
        costs = goal.shortfall(evidence.predict(formula, points))
        return np.where(np.isfinite(costs) & ~avoided(points, evidence), costs, np.inf)

    if space.region.rows is not None:
        points = space.completed(space.region.rows)
    else:
        spread = np.vstack([space.sample(_SAMPLES, rng), space.corners(_SAMPLES // 8, rng)])
        measured = space.nearest(evidence.measured)
        starts = [
            *_best_apart(spread, shortfall(spread), _STARTS, space),
            *_best_apart(measured, shortfall(measured), _MEASURED_STARTS, space),
        ]
        improved = [_improved(start, goal, formula, evidence, space, shortfall, rng) for start in starts]
        points = np.vstack([*improved, measured])
    costs = shortfall(points)
    if not np.isfinite(costs).any():
        raise InputError(f"{formula} has no finite value at any setting that is allowed and possible.")
    best = evidence.predict(formula, points[[costs.argmin()]])[0]
    tied = points[costs <= costs.min() + _tie(best, evidence)]
    distances = nearest_distance(space.positions(tied), space.positions(evidence.measured))
    return _on_safe_ground(tied[distances.argmin()], points[np.isfinite(costs)], shortfall, evidence)


def borders_the_impossible(point: Floats, evidence: Evidence) -> bool:
    space = evidence.space
    return bool(nearest_distance(space.positions(point[None]), space.positions(evidence.impossible)) < _APART)


def _on_safe_ground(
    point: Floats, options: Floats, shortfall: Callable[[Floats], Floats], evidence: Evidence
) -> Floats:
    """Next to impossible settings, a measured option close by is better than edging ever nearer to them."""
    if not borders_the_impossible(point, evidence):
        return point
    space, unit = evidence.space, evidence.space.positions(options)
    proven = nearest_distance(unit, space.positions(evidence.measured)) < _TIE
    options = options[proven & (nearest_distance(unit, space.positions(point[None])) < _CLOSE_ENOUGH)]
    return np.asarray(options[shortfall(options).argmin()]) if len(options) else point


def _tie(value: float, evidence: Evidence) -> float:
    """The difference from a value that is not worth having, whatever the target's offset and units."""
    typical = np.median(np.abs(evidence.values - np.median(evidence.values)))
    return float(_TIE * max(min(abs(value), np.ptp(evidence.values)), 1e-3 * typical))


def _best_apart(points: Floats, costs: Floats, count: int, space: Space) -> list[Floats]:
    """The best few points that are not next to each other, so that they climb different hills."""
    unit, costs, chosen = space.positions(points), costs.copy(), list[Floats]()
    while len(chosen) < count and np.isfinite(costs).any():
        best = costs.argmin()
        chosen.append(points[best])
        costs[np.linalg.norm(unit - unit[best], axis=1) < _APART] = np.inf
    return chosen


def _improved(
    point: Floats,
    goal: Goal,
    formula: Formula,
    evidence: Evidence,
    space: Space,
    shortfall: Callable[[Floats], Floats],
    rng: np.random.Generator,
) -> Floats:
    """Descend as if nothing had steps, look around the rounded result, and descend with the dials held."""
    rules = space.region.rules

    def smooth_cost(shares: Floats) -> Floats:
        costs = goal.shortfall(evidence.predict(formula, space.completed(rules.from_unit(shares))))
        with np.errstate(all="ignore"):
            return np.asarray(costs if isinstance(goal.aim, str) else costs**2)

    def best_of(point: Floats, others: Floats) -> Floats:
        options = np.vstack([point, others])
        return np.asarray(options[shortfall(options).argmin()])

    def descend(point: Floats, hold_dials: bool) -> Floats:
        if not isinstance(goal.aim, str) and shortfall(point[None])[0] <= _tie(goal.aim, evidence) / 10:
            return point
        free = ~rules.discrete if hold_dials else None
        end = descended(rules, smooth_cost, rules.to_unit(point[space.is_settable]), _TOLERANCE, free)
        return best_of(point, space.nearest(space.completed(rules.from_unit(end[None]))))

    point = descend(point, hold_dials=False)
    if rules.discrete.any() or len(evidence.impossible):
        for reach in _REACHES:
            point = best_of(point, space.near(point[None], _NEIGHBOURS, rng, reach))
    return point if rules.discrete.all() else descend(point, hold_dials=True)
