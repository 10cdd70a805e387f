"""The uncertainty of constants that least squares under the learned noise did not find."""

import math
from dataclasses import replace

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula import Formula
from eqscout.formula.nodes import jump_arguments
from eqscout.formula.sensitivity import fitted_constants, with_constants
from eqscout.search.all_rows import inefficiency
from eqscout.search.noise import noise_shapes
from eqscout.search.residuals import Residuals, Tangent

_NORMAL_REACH = 1.96
_HALVINGS = 16


def as_fitted(formula: Formula, tangent: Tangent, residuals: Residuals) -> Residuals:
    """With the spread that the constants have under the user's loss, and that of each threshold."""
    smooth = np.asarray(tangent.slopes.any(axis=0) | (not jump_arguments(formula.root)))
    if residuals.freedom < 1 or not len(smooth) or (smooth.all() and not tangent.problem.knowledge.loss):
        return residuals
    spread = np.zeros((len(smooth), len(smooth)))
    if smooth.any():
        part = replace(tangent, slopes=tangent.slopes[:, smooth])
        spread[np.ix_(smooth, smooth)] = _under_the_loss(part, residuals.deviations)
    for place in np.flatnonzero(~smooth).tolist():
        spread[place, place] = _play(formula, place, tangent, residuals.deviations) / _NORMAL_REACH
    return replace(residuals, spread=spread)


def _under_the_loss(tangent: Tangent, deviations: Floats) -> Floats:
    """The sandwich estimate: each row's pull on the constants under the loss, times its noise."""
    problem = tangent.problem
    if not problem.knowledge.loss:
        return tangent.weighed(deviations).spread
    assumed = problem.emphasis / noise_shapes(problem)[0].weights
    fitted = tangent.weighed(assumed)
    mixing = np.linalg.qr(fitted.basis * (deviations / assumed)[:, None]).R.T
    return np.asarray(fitted.spread @ mixing * inefficiency(problem))


@np.errstate(all="ignore")
def _play(formula: Formula, place: int, tangent: Tangent, deviations: Floats) -> float:
    """How far a threshold can move, in the freer direction, before the fit is clearly worse."""
    problem, sizes = tangent.problem, {abs(value): abs(value) for value in fitted_constants(formula)}
    size = list(sizes)[place]

    def misfit(shift: float) -> float:
        moved = Formula(with_constants(formula.root, sizes | {size: size + shift})).predict(problem.table)
        return float(np.square((problem.target - moved) / deviations * problem.emphasis).sum())

    bar, plays = misfit(0.0) + _NORMAL_REACH**2, []
    for direction in -1, 1:
        low, high = 1e-12 * (size or 1.0), 1e6 * (size or 1.0)
        for _ in range(_HALVINGS):
            middle = math.sqrt(low) * math.sqrt(high)
            low, high = (middle, high) if misfit(direction * middle) <= bar else (low, middle)
        plays.append(high)
    return max(plays)
