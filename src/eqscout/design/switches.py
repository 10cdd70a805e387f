"""Where a formula switches between two measurements, with nothing to say just where.

A search can imitate a kink or a step with a function so steep that no measurement falls on the slope. Every
measurement then matches, and so do checks elsewhere, wherever in the gap the switch is put.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.agreement import agrees, tolerance
from eqscout.formula import Formula
from eqscout.formula.nodes import jump_arguments
from eqscout.formula.sensitivity import fitted_constants, with_constants
from eqscout.search.problem import Problem
from eqscout.search.scatter import Noise

PROBES, DENSE_PROBES = 512, 16_384

_CHANGES = (0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4)
_NUDGE = 1e-6
_CLEARLY = 1e3  # tolerances
_STEPS, _STEPS_OF_A_CLIFF, _STEPS_OF_A_JUMP = 32, 8, 2
_FAINTEST_JUMP = 1e-4
_SHARE_OF_A_CLIFF = 0.8
_HARMLESS = 0.25  # the mean square, over the probes and in units of noise, of the cliffs' heights


@np.errstate(all="ignore")
def unfixed_points(formula: Formula, problem: Problem, probes: Callable[[], Floats]) -> Floats:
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


@np.errstate(all="ignore")
def beyond_cliffs(formula: Formula, names: tuple[str, ...], lines: Floats, noise: Noise | None) -> Floats:
    """The probes that a cliff parts from their nearest measurement, if that matters.

    `lines` are those of `lines_between`, from the measurements to the probes. Exact rows tell much of a
    slope that they do not lie on, so without noise only a sheer jump counts, and not one of a true step.
    """
    if noise is None and jump_arguments(formula.root):
        return lines[-1, :0]
    values = formula.predict(dict(zip(names, lines.reshape(-1, len(names)).T, strict=True)))
    values = values.reshape(len(lines), -1)
    width = _STEPS_OF_A_CLIFF if noise else _STEPS_OF_A_JUMP
    unit = noise.at(values).max(axis=0) if noise else _FAINTEST_JUMP * np.abs(values).max(axis=0)
    rises = np.diff(values, axis=0) / unit
    rises -= np.median(rises, axis=0)
    climbed = np.cumsum(np.pad(np.abs(rises), ((1, 0), (0, 0))), axis=0)
    height = (climbed[width:] - climbed[:-width]).max(axis=0)
    is_cliff = (height > _SHARE_OF_A_CLIFF * climbed[-1]) & (height > 3)
    # A law that is steepest at one end of the line is only curved. A cliff has level ground on both sides.
    ends = np.maximum(climbed[1], climbed[-1] - climbed[-2])
    is_cliff &= ends < height / _STEPS_OF_A_CLIFF
    if noise is None:  # a narrow peak is no jump, and is tested as a part of the formula
        is_cliff &= np.abs(rises.sum(axis=0)) > height / 2
    matters = np.square(height[is_cliff]).sum() > _HARMLESS * len(height)
    return np.asarray(lines[-1, is_cliff & matters])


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
    effects = np.zeros((len(sizes), problem.rows + len(sizes)))
    for effect, nudge in zip(effects, _NUDGE * np.eye(len(sizes)), strict=True):
        rise = moved(nudge).predict(problem.table) - moved(-nudge).predict(problem.table)
        effect[: problem.rows] = rise / (2 * _NUDGE * tolerance(predicted, problem.target))
    _, firmness, directions = np.linalg.svd(
        np.clip(np.nan_to_num(effects.T), -1e100, 1e100), full_matrices=False
    )
    for place, sign in product(np.flatnonzero(firmness < _CLEARLY), (1, -1)):
        for change in _CHANGES:
            copy = moved(sign * change * directions[place])
            if agrees(copy.predict(problem.table), predicted, problem.target).all():
                yield copy, float(np.clip(_CLEARLY * change * firmness[place], 3, _CLEARLY))
                break
