"""Moving points of the unit cube within the constraints. A dial's steps are ignored until the rounding."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TypeAlias

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.regions.rules import ROUNDING, Rules

Cost: TypeAlias = Callable[[Floats], Floats]
"""One number for each point."""

_NEWTON_STEPS = 40
_DESCENT_STEPS = 100
_DIFFERENCE = 1e-6
_TOUCHING = 1e-6
_AT_A_BOUND = 1e-11
_STALLED = 1e-8
_UNDEFINED = 1e30


class _StalledError(Exception):
    """At the limit of rounding, SLSQP would spend all of its remaining steps on the spot."""


def restored(rules: Rules, shares: Floats, free: Bools | None = None) -> Floats:
    """The points after the shortest Newton steps of their `free` variables towards meeting the constraints.

    Some may not get there. Inequalities are met with a little to spare, so that they hold however the user
    adds up their terms.
    """
    shares = np.clip(shares, 0, 1)
    equal = rules.having("=")
    spare = np.where(equal, 0.0, np.where(rules.having("<"), 1e3 * ROUNDING, ROUNDING / 4))
    rows = np.arange(len(shares))
    for _ in range(_NEWTON_STEPS):
        gaps, sizes = rules.gaps(rules.from_unit(shares[rows]))
        with np.errstate(all="ignore"):
            gaps = gaps + spare * sizes
            unmet = np.where(equal, np.abs(gaps), gaps) > ROUNDING / 100 * sizes
        going = unmet.any(axis=1) & np.isfinite(gaps).all(axis=1)
        if not going.any():
            break
        rows, gaps = rows[going], gaps[going]
        # A constraint that has only just been met stays met, or two of them would undo each other in turn.
        active = equal | (gaps > -_TOUCHING * sizes[going])
        before = shares[rows]
        slopes = _slopes(lambda at: rules.gaps(rules.from_unit(at))[0], before) * active[:, :, None]
        slopes *= True if free is None else free
        step = _shortest_step(slopes, gaps)
        blocked = ((before <= 0) & (step < 0)) | ((before >= 1) & (step > 0))
        if blocked.any():
            step = _shortest_step(slopes * ~blocked[:, None, :], gaps)
        shares[rows] = np.clip(before + step, 0, 1)
        rows = rows[np.any(shares[rows] != before, axis=1)]
    return shares


def settled(rules: Rules, shares: Floats) -> Floats:
    """Points near these that can be set, mostly. Coarse variables are rounded first, and the rest make up."""
    shares, free = restored(rules, shares), np.ones(len(rules.variables), dtype=np.bool_)
    for column in np.argsort(rules.counts, kind="stable")[: rules.discrete.sum()]:
        variable = rules.variables[column]
        shares[:, column] = variable.to_unit(variable.nearest(variable.from_unit(shares[:, column])))
        free[column] = False
        shares = restored(rules, shares, free)
    return rules.rounded(rules.from_unit(shares))


def descended(rules: Rules, cost: Cost, start: Floats, tolerance: float, free: Bools | None = None) -> Floats:
    """A local minimum of a cost of shares, by SLSQP, moving only the `free` variables."""
    from scipy.optimize import minimize

    def everything(shares: Floats) -> Floats:
        return np.column_stack([cost(shares), -rules.gaps(rules.from_unit(shares))[0]])

    start = np.clip(start, 0, 1)
    # SLSQP gives up on more equalities than variables, and in SciPy 1.17 it corrupts memory as it does so.
    if rules.having("=").sum() > len(start):
        return start
    # Each function is scaled to a slope of 1, so that one tolerance suits any units.
    scales = np.abs(_slopes(everything, start[None])[0]).max(axis=1)
    scales[scales == 0] = 1.0
    worst = np.array([_UNDEFINED, *[-_UNDEFINED] * len(rules.comparisons)])

    @cache
    def values(at: tuple[float, ...]) -> Floats:
        scaled = everything(np.array([at]))[0] / scales
        return np.where(np.isfinite(scaled), scaled, worst)

    @cache
    def slopes(at: tuple[float, ...]) -> Floats:
        return np.asarray(_slopes(everything, np.array([at]))[0] / scales[:, None])

    def condition(kind: str, which: Bools) -> dict[str, object]:
        return {
            "type": kind,
            "fun": lambda at: values(tuple(at))[1:][which],
            "jac": lambda at: slopes(tuple(at))[1:][which],
        }

    path = [start]

    def stop_if_stalled(at: Floats) -> None:
        path.append(at.copy())
        if len(path) > 2 and np.ptp(path[-3:], axis=0).max() < _STALLED:
            raise _StalledError

    moves = True if free is None else free
    kinds = {"eq": rules.having("="), "ineq": ~rules.having("=")}
    with warnings.catch_warnings(), np.errstate(all="ignore"), suppress(_StalledError):
        warnings.filterwarnings("ignore", "Values in x were outside bounds")
        found = minimize(
            lambda at: values(tuple(at))[0],
            start,
            jac=lambda at: slopes(tuple(at))[0].copy(),
            method="SLSQP",
            callback=stop_if_stalled,
            bounds=np.column_stack([np.where(moves, 0.0, start), np.where(moves, 1.0, start)]),
            constraints=[condition(kind, which) for kind, which in kinds.items() if which.any()],
            options={"maxiter": _DESCENT_STEPS, "ftol": tolerance},
        )
        path.append(found.x)
    end = np.clip(path[-1], 0, 1) if np.isfinite(path[-1]).all() else start
    return np.where(np.minimum(end, 1 - end) < _AT_A_BOUND, np.round(end), end)


def _slopes(function: Callable[[Floats], Floats], shares: Floats) -> Floats:
    """Central differences within the cube, with shape (points, outputs, variables). Zero where undefined."""
    count, dimension = shares.shape
    offsets = _DIFFERENCE * np.array([np.eye(dimension), -np.eye(dimension)])
    around = np.clip(shares[None, :, None, :] + offsets[:, None], 0, 1)
    above, below = function(around.reshape(-1, dimension)).reshape(2, count, dimension, -1)
    with np.errstate(all="ignore"):
        slopes = (above - below) / (around[0] - around[1]).sum(axis=2, keepdims=True)
    return np.where(np.isfinite(slopes), slopes, 0.0).transpose(0, 2, 1)


def _shortest_step(slopes: Floats, gaps: Floats) -> Floats:
    """The least move that closes the gaps if the constraints are straight."""
    lengths = np.abs(slopes).max(axis=2, keepdims=True)
    lengths[lengths == 0] = np.inf
    normals = slopes / lengths
    overlaps = normals @ normals.transpose(0, 2, 1) + 1e-10 * np.eye(gaps.shape[1])
    with np.errstate(all="ignore"):
        step = -normals.transpose(0, 2, 1) @ np.linalg.solve(overlaps, gaps[:, :, None] / lengths)
    return np.asarray(np.nan_to_num(step[:, :, 0]))
