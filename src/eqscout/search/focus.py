"""Which rows of a long table to search next, given the formulas found so far."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Ints
from eqscout.formula import Formula
from eqscout.search.noise import root_mean_square
from eqscout.search.patterns import compared_rows, find_pattern, nearest_others, ranks
from eqscout.search.problem import FITTED_ROWS, Focus, Problem
from eqscout.search.residuals import Tangent
from eqscout.search.scatter import learn_noise
from eqscout.search.smoothing import smoothed

_RIVALS = 8
_NEIGHBOURS = 4
_FAINT = 1e-3  # noise below this share of the target's spread does not hinder a search
_QUIET_ROWS = 48
_QUIET_ROWS_FOR_A_CONSTANT = 10


class Review(NamedTuple):
    focus: Focus = Focus()
    leaves_only_noise: bool = False
    quiet: Problem | None = None
    """A few rows with smoothed values, on which a search is both quicker and less blinded by noise."""


@np.errstate(all="ignore")
def review_rows(formulas: Sequence[Formula], problem: Problem) -> Review:
    """`formulas` are the best so far, the leader first."""
    sampled = problem.sampled_rows(FITTED_ROWS)
    tangent = Tangent.of(formulas[0], problem.take(sampled))
    noise, residuals = learn_noise(tangent)
    if noise.kind == "none" or not np.isfinite(residuals.gaps).all():
        return Review()
    focus = Focus(_misfit_share(tangent.problem.inputs, residuals.gaps))
    if not focus.is_noisy:
        return Review(focus)
    predictions = np.array([formula.predict(tangent.problem.table) for formula in formulas[: 1 + _RIVALS]])
    telling = _by_interest(predictions / residuals.deviations)
    order = np.r_[sampled[telling], np.delete(np.arange(problem.rows), sampled)]
    review = Review(replace(focus, order=order), find_pattern(tangent, residuals) is None)
    signal = (tangent.predicted - np.median(tangent.predicted)) / residuals.deviations
    if residuals.scale < _FAINT * root_mean_square(signal):
        return review
    half = max(_QUIET_ROWS, _QUIET_ROWS_FOR_A_CONSTANT * tangent.slopes.shape[1]) // 2
    smooth = replace(tangent.problem, target=smoothed(tangent, residuals), error_bars=None, focus=focus)
    return review._replace(quiet=smooth.take(np.union1d(smooth.sampled_rows(half), telling[:half])))


def _misfit_share(inputs: Floats, gaps: Floats) -> float:
    """The share of the residuals' variance that neighbouring rows have in common, which noise is not."""
    rows = compared_rows(inputs)
    gaps = gaps[rows]
    around = gaps[nearest_others(ranks(inputs[rows]), np.arange(len(rows)), _NEIGHBOURS)].mean(axis=1)
    return float(np.clip(np.nan_to_num(gaps @ around / (gaps @ gaps)), 0.0, 1.0))


def _by_interest(signals: Floats) -> Ints:
    """A random order that favours rows where the signal is strong, or where the formulas disagree.

    `signals` has a row for each formula, in units of the noise. The measured values have no say, so the
    noise on the chosen rows is like that on the others.
    """
    leader, *rivals = np.clip(np.nan_to_num(signals), -1e100, 1e100)
    strength = _shares(leader - np.median(leader))
    disagreement = np.mean([_shares(rival - leader) for rival in rivals] or [strength], axis=0)
    interest = (0.2 + 0.4 * strength + 0.4 * disagreement) ** 2
    return np.argsort(np.random.default_rng(0).exponential(size=len(leader)) / interest)


def _shares(values: Floats) -> Floats:
    squares = np.square(values)
    return np.asarray(squares / (squares.mean() or 1.0))
