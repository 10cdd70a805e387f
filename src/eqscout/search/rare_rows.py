"""The few rows of a table that show something which the leading formula lacks."""

from typing import NamedTuple

import numpy as np
from scipy import special

from eqscout.arrays import Floats, Ints
from eqscout.formula import Formula
from eqscout.formula.prediction import blocks
from eqscout.search.all_rows import AllRows
from eqscout.search.crowding import FEWEST_IN_A_CROWD, crowded
from eqscout.search.patches import Patch, find_patch, inside
from eqscout.search.patterns import find_pattern, leading_columns, misfit_share
from eqscout.search.problem import MOST_RARE, Problem
from eqscout.search.residuals import Residuals, Tangent
from eqscout.search.scatter import Noise, deviations_of, learn_noise

_FAR_BY_CHANCE = 1e-3
_ARITHMETIC = 1e-10
_TRIMMINGS = 3
_MOST_FAR = 4096
_GLARING = 50.0
_RARE = 0.05
_MOST_MISFIT = 0.25
_FLANK = 0.5
_CORE = 30


class Misses(NamedTuple):
    """How a formula does on every row, once it is fitted to the bulk of them."""

    problem: Problem
    formula: Formula
    gaps: Floats
    """In units of the bulk's noise."""
    bulk: Tangent
    noise: Noise
    residuals: Residuals

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, formula: Formula, problem: Problem) -> "Misses":
        bulk = problem.sample(problem.fitted_rows)
        bulk = bulk.take(np.flatnonzero(np.isfinite(formula.predict(bulk.table))))
        for left in reversed(range(_TRIMMINGS + 1)):
            tangent = Tangent.of(formula, bulk)
            noise, residuals = learn_noise(tangent)
            scale = 1.0 if noise.kind == "none" else _robust_scale(residuals.gaps)
            kept = np.flatnonzero(np.abs(residuals.gaps) <= far_reach(problem) * scale)
            if noise.kind == "none" or len(kept) == bulk.rows or not left:
                break
            rest = AllRows(bulk, residuals.deviations).take(kept)
            formula, bulk = rest.fitted(formula).formula, rest.problem
        gaps, typical = np.empty(problem.rows), np.median(np.abs(tangent.predicted))
        for span, block in blocks(problem.table, problem.rows):
            predicted, bars = (
                formula.predict(block),
                None if problem.error_bars is None else problem.error_bars[span],
            )
            deviations = deviations_of(predicted, bars, noise, residuals) * max(scale, residuals.scale)
            rounding = _ARITHMETIC * (np.abs(predicted) + typical) + 1e-300
            gaps[span] = (problem.target[span] - predicted) / np.maximum(deviations, rounding)
        gaps *= problem.emphasis
        gaps[~np.isfinite(gaps)] = np.finfo(np.float32).max
        return cls(problem, formula, gaps, tangent, noise, residuals)

    def patch(self) -> Patch | None:
        # Neighbouring readings are all rounded the same way.
        if self.noise.kind == "rounded" and np.abs(self.gaps).max() <= far_reach(self.problem):
            return None
        return find_patch(leading_columns(self.problem, self.formula), self.gaps, self.problem.fitted_rows)

    def rare_rows(self, patch: Patch | None) -> Ints:
        """Those that are far off and lie together, then those of the patch. The most telling come first."""
        rng, sizes, table = np.random.default_rng(0), np.abs(self.gaps), self.problem.table
        far = np.flatnonzero(sizes > far_reach(self.problem))
        rows = far[np.argsort(-sizes[far], kind="stable")[:_MOST_FAR]]
        if len(rows) >= FEWEST_IN_A_CROWD:
            rows = rows[crowded(rows, list(leading_columns(self.problem, self.formula).values()))]
        # Both the top of a feature and its foot, however long that is.
        rows = rows[np.argsort(rng.exponential(size=len(rows)) * (_CORE + np.arange(len(rows))))]
        if patch and patch.rows < _RARE * len(sizes):
            around = rng.permutation(np.flatnonzero(inside(patch.box, table, _FLANK)))
            rows = np.r_[rows, around[~np.isin(around, rows)]]
        return rows[:MOST_RARE] if len(rows) and self._is_good_elsewhere(sizes[rows].max()) else rows[:0]

    def _is_good_elsewhere(self, largest: float) -> bool:
        """The worst rows of a rough formula are no feature, and any sample shows what it lacks."""
        if self.noise.kind == "none":
            return True
        if not self.problem.is_long:
            return find_pattern(self.bulk, self.residuals) is None
        return (
            largest > _GLARING
            or misfit_share(self.bulk, self.residuals, self.formula.variables) < _MOST_MISFIT
        )


def far_reach(problem: Problem) -> float:
    """The standard deviations that noise reaches on none of the rows."""
    return float(-special.ndtri(_FAR_BY_CHANCE / problem.rows))


def _robust_scale(gaps: Floats) -> float:
    return float(np.quantile(np.abs(gaps), 0.8) / special.ndtri(0.9))
