"""Which settings may be proposed, given what has been tried."""

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.coverage import room
from eqscout.design.distances import nearest_distance, nearest_rows, squared_distances
from eqscout.design.evidence import Evidence
from eqscout.design.space import Space, UsedUpError

_SAME = 1e-9
_SLIP = 0.05
_NEIGHBOURHOOD = 0.1
_CORE = 0.02
_ALTERNATIVES = 256
_LAST_LOOK = 4096


def admissible(
    point: Floats, evidence: Evidence, rng: np.random.Generator, replicate: bool = False
) -> Floats:
    """The point itself if it may be proposed, or else the best substitute.

    That is one that can be set, is not near an impossible setting, and is new unless a `replicate` is wanted.
    """
    space = evidence.space
    wanted = space.nearest(point[None])
    is_barred = avoided(wanted, evidence)[0]
    if not is_barred and (replicate or is_new(wanted, evidence)[0]):
        return np.asarray(wanted[0])
    options = np.vstack(
        [space.near(wanted, _ALTERNATIVES, rng, _SLIP), candidates(_ALTERNATIVES, evidence, rng)]
    )
    fresh = options[is_open(options, evidence)]
    options = fresh if len(fresh) else _worth_repeating(evidence, replicate)
    if not len(options):
        raise UsedUpError(_why_nothing_is_left(evidence))
    if is_barred:
        # The nearest substitute would be at the edge of the neighbourhood, and likely impossible too.
        return np.asarray(options[np.argmax(room(options, evidence))])
    return np.asarray(options[nearest_rows(space.positions(wanted), space.positions(options))[0]])


def candidates(count: int, evidence: Evidence, rng: np.random.Generator, margin: float = 0.0) -> Floats:
    """From one to `count` uniform points. They are new and far from impossible ones, if any such are left."""
    drawn = evidence.space.sample(count, rng, margin)
    fresh = drawn[is_open(drawn, evidence)]
    if not len(fresh):
        fresh = rng.permutation(_left(evidence))[:count]
    return np.asarray(fresh if len(fresh) else drawn)


def is_used_up(evidence: Evidence) -> bool:
    """Whether every setting has been tried, or is near an impossible one."""
    probes = evidence.space.sample(_ALTERNATIVES, np.random.default_rng(0))
    return not is_open(probes, evidence).any() and not len(_left(evidence))


def is_open(points: Floats, evidence: Evidence) -> Bools:
    return is_new(points, evidence) & ~avoided(points, evidence)


def is_new(points: Floats, evidence: Evidence) -> Bools:
    return (
        nearest_distance(evidence.space.positions(points), _intended(evidence.tried, evidence.space)) > _SAME
    )


def can_repeat(points: Floats, evidence: Evidence) -> Bools:
    """Which of the measured points can be asked for again, at the settings that they were aimed at."""
    space, nearest = evidence.space, evidence.space.nearest(points)
    slips = np.abs(space.positions(nearest) - space.positions(points)).max(axis=1)
    return np.asarray((slips <= _SLIP) & ~avoided(nearest, evidence))


def same_settings(point: Floats, others: Floats, space: Space) -> Bools:
    """Which of the others were aimed at the same settings as the point."""
    return np.asarray(nearest_distance(_intended(others, space), _intended(point[None], space)) <= _SAME)


def avoided(points: Floats, evidence: Evidence) -> Bools:
    """Which points are in the neighbourhood of an impossible setting.

    A success pushes the neighbourhood back, down to its core. Two impossible settings with no success nearer
    stand for a whole impossible area.
    """
    space = evidence.space
    if not len(evidence.impossible):
        return np.zeros(len(points), dtype=np.bool_)
    unit = space.positions(points)
    squares = squared_distances(unit, np.unique(_intended(evidence.impossible, space), axis=0))
    first, second = np.sqrt(np.sort(np.column_stack([squares, np.full(len(unit), np.inf)]), axis=1)[:, :2]).T
    success = nearest_distance(unit, space.positions(evidence.measured))
    radius = _NEIGHBOURHOOD * np.sqrt(space.freedom)
    in_an_area = (second < np.minimum(success, 3 * radius)) & (space.size is None)
    return np.asarray((first < np.clip(success, _CORE, radius)) | in_an_area)


def _intended(points: Floats, space: Space) -> Floats:
    """The positions that were aimed at. A dial that reached 0.51 has used up its step at 0.5."""
    actual = space.positions(points)
    aimed = space.positions(space.nearest(points))
    return np.where(np.abs(aimed - actual).max(axis=1, keepdims=True) <= _SLIP, aimed, actual)


def _left(evidence: Evidence) -> Floats:
    """The open settings: all of them, if the space can be listed."""
    space, rng = evidence.space, np.random.default_rng(0)
    if space.region.rows is None:
        points = np.vstack([space.sample(_LAST_LOOK, rng), space.corners(_ALTERNATIVES, rng)])
    else:
        points = space.completed(space.region.rows)
    return np.asarray(points[is_open(points, evidence)])


def _worth_repeating(evidence: Evidence, replicate: bool) -> Floats:
    """Settings whose only run failed. After those the least tried, if a repeat can tell anything new."""
    space = evidence.space
    settings, first, runs = np.unique(
        _intended(evidence.tried, space), axis=0, return_index=True, return_counts=True
    )
    points, usable = space.nearest(evidence.tried[first]), can_repeat(evidence.tried[first], evidence)
    retries = usable & (runs == 1) & (nearest_distance(settings, _intended(evidence.failed, space)) <= _SAME)
    if retries.any() or not (replicate or space.recorded):
        return np.asarray(points[retries])
    return np.asarray(points[usable & (runs == runs[usable].min(initial=len(evidence.tried)))])


def _why_nothing_is_left(evidence: Evidence) -> str:
    space = evidence.space
    kind, unit = ("pool", "rows") if space.pool is not None else ("space", "settings")
    if space.pool is None and space.region.rules.discrete.all():
        kind = "grid"
    subject = f"all of its {unit}" if space.size is None else f"all {space.size:,} of its {unit}"
    fates = ["have been tried"]
    fates += ["are pending"] * bool(len(evidence.pending))
    fates += ["are near an impossible one"] * bool(len(evidence.impossible))
    advice = "" if space.pool is not None else " Widen a range to go on."
    return f"The {kind} is used up: {subject} {' or '.join(fates)}.{advice}"
