"""Where a formula switches between two measurements, with nothing to say just where.

A search can imitate a kink or a step with a function so steep that no measurement falls on the slope. Every
measurement then matches, and so do checks elsewhere, wherever in the gap the switch is put.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.agreement import tolerance
from eqscout.formula import Formula
from eqscout.formula.nodes import jump_arguments
from eqscout.formula.sensitivity import fitted_constants, with_constants
from eqscout.search.problem import Problem
from eqscout.search.scatter import Noise

_PROBES, _DENSE_PROBES = 512, 16_384
_CHANGES = (0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4)
_NUDGE = 1e-6
_CLEARLY = 1e3  # tolerances
_STEPS, _STEPS_OF_A_CLIFF, _STEPS_OF_A_JUMP = 32, 8, 2
_FAINTEST_JUMP = 1e-4
_SHARE_OF_A_CLIFF = 0.8
_HARMLESS = 0.25  # the mean square, over the probes and in units of noise, of the cliffs' heights


@np.errstate(all="ignore")
def switches_between(
    formula: Formula,
    problem: Problem,
    noise: Noise | None,
    probes: Callable[[int], Floats],
    lines: Callable[[int], Floats],
) -> Floats:
    """Points whose value depends on just where, between two measurements, the formula switches.

    `probes` draws so many points of the space, and `lines` those of `lines_between`, from the nearest
    measurements to so many points. `noise` is None if the measurements are exact.
    """
    if noise is None:
        points = _unfixed_points(formula, problem, lambda: probes(_DENSE_PROBES))
        if len(points) or jump_arguments(formula.root):  # A true step is meant to jump.
            return points
    steps = lines(_PROBES)
    table = dict(zip(problem.names, steps.reshape(-1, len(problem.names)).T, strict=True))
    values = formula.predict(table).reshape(len(steps), -1)
    return _beyond_jumps(steps, values) if noise is None else _beyond_cliffs(steps, values, noise)


def _unfixed_points(formula: Formula, problem: Problem, probes: Callable[[], Floats]) -> Floats:
    """For exact rows: the probes at which other constants, that match the rows as well, give other values."""
    copies, steps = list(_loose_copies(formula, problem)), jump_arguments(formula.root)
    if not (copies or steps):
        return problem.inputs[:0]
    points = probes()
    table = dict(zip(problem.names, points.T, strict=True))
    predicted = formula.predict(table)
    allowed = tolerance(predicted, problem.target)
    doubts = [np.abs(copy.predict(table) - predicted) > clear * allowed for copy, clear in copies]
    # The place of a true step may have been written as an exact number, which no copy moves.
    for argument in map(Formula, steps):
        measured, levels = argument.predict(problem.table), argument.predict(table)
        below = measured.max(where=measured < 0, initial=-np.inf)
        above = measured.min(where=measured >= 0, initial=np.inf)
        doubts.append((below < levels) & (levels < above))
    return np.asarray(points[np.any(doubts, axis=0)])


def _beyond_jumps(lines: Floats, values: Floats) -> Floats:
    """Exact rows tell much of a slope that they do not lie on, so only a sheer jump counts."""
    rises = _rises(values, _FAINTEST_JUMP * np.abs(values).max(axis=0))
    heights = _cliff_heights(rises, _STEPS_OF_A_JUMP)
    # A narrow peak is no jump, and is tested as a part of the formula.
    return _if_they_matter(lines[-1], heights * (np.abs(rises.sum(axis=0)) > heights / 2))


def _beyond_cliffs(lines: Floats, values: Floats, noise: Noise) -> Floats:
    rises = _rises(values, noise.at(values).max(axis=0))
    return _if_they_matter(lines[-1], _cliff_heights(rises, _STEPS_OF_A_CLIFF))


def _rises(values: Floats, unit: Floats) -> Floats:
    """From each step of each line to the next, beyond the line's usual slope."""
    rises = np.diff(values, axis=0) / unit
    return np.asarray(rises - np.median(rises, axis=0))


def _cliff_heights(rises: Floats, width: int) -> Floats:
    """For each line, the climb within `width` steps if that is most of its climb, and otherwise 0."""
    climbed = np.cumsum(np.pad(np.abs(rises), ((1, 0), (0, 0))), axis=0)
    height = (climbed[width:] - climbed[:-width]).max(axis=0)
    is_cliff = (height > _SHARE_OF_A_CLIFF * climbed[-1]) & (height > 3)
    # A law that is steepest at one end of the line is only curved. A cliff has level ground on both sides.
    ends = np.maximum(climbed[1], climbed[-1] - climbed[-2])
    return np.where(is_cliff & (ends < height / _STEPS_OF_A_CLIFF), height, 0.0)


def _if_they_matter(probes: Floats, heights: Floats) -> Floats:
    return np.asarray(probes[(heights > 0) & (np.square(heights).mean() > _HARMLESS)])


def lines_between(starts: Floats, ends: Floats) -> Floats:
    """Points along each straight line, with shape (steps, lines, variables)."""
    return np.linspace(starts, ends, _STEPS + 1)


def _loose_copies(formula: Formula, problem: Problem) -> Iterator[tuple[Formula, float]]:
    """Copies that still match the rows, with the constants moved far along each weakly fixed direction.

    With each comes the number of tolerances by which it must differ. That is less where the rows would let
    the constants move much further, but along a curve.
    """
    sizes, predicted = np.abs(fitted_constants(formula)), formula.predict(problem.table)

    def moved(logarithms: Floats) -> Formula:
        values = dict(zip(sizes.tolist(), (sizes * np.exp(logarithms)).tolist(), strict=True))
        return Formula(with_constants(formula.root, values))

    # By differences, because the exact derivatives of so steep a function overflow.
    effects, allowed = np.zeros((len(sizes), problem.rows + len(sizes))), tolerance(predicted, problem.target)
    for effect, nudge in zip(effects, _NUDGE * np.eye(len(sizes)), strict=True):
        rise = moved(nudge).predict(problem.table) - moved(-nudge).predict(problem.table)
        effect[: problem.rows] = rise / (2 * _NUDGE * allowed)
    _, firmness, directions = np.linalg.svd(
        np.clip(np.nan_to_num(effects.T), -1e100, 1e100), full_matrices=False
    )
    for place, sign in product(np.flatnonzero(firmness < _CLEARLY), (1, -1)):
        for change in _CHANGES:
            copy = moved(sign * change * directions[place])
            if (np.abs(copy.predict(problem.table) - predicted) <= allowed).all():
                yield copy, float(np.clip(_CLEARLY * change * firmness[place], 3, _CLEARLY))
                break
