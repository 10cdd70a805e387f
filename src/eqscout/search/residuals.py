"""What a formula leaves over, once its constants have had their say."""

from dataclasses import dataclass

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula import Formula
from eqscout.formula.sensitivity import slopes
from eqscout.search.noise import root_mean_square
from eqscout.search.problem import Problem

_DEPENDENT = 1e-13


@dataclass(frozen=True, eq=False)
class Tangent:
    """A formula as a linear function of its constants, near their fitted values."""

    problem: Problem
    predicted: Floats
    slopes: Floats

    @classmethod
    def of(cls, formula: Formula, problem: Problem) -> "Tangent":
        return cls(problem, formula.predict(problem.table), slopes(formula, problem.table))

    @np.errstate(all="ignore")
    def weighed(self, deviations: Floats) -> "Residuals":
        """Least squares, with these standard deviations for rows of average weight."""
        own = deviations / self.problem.emphasis
        unit = own.max()
        design = np.nan_to_num(self.slopes / (own / unit)[:, None])
        basis, spread, log_volume = decomposed(design, unit)
        gaps = (self.problem.target - self.predicted) / own
        return Residuals(gaps - basis @ (basis.T @ gaps), deviations, basis, spread, log_volume)


def decomposed(design: Floats, unit: float = 1.0) -> tuple[Floats, Floats, float]:
    """The `basis`, `spread` and `log_volume` of `Residuals`, from slopes in `unit`s of the noise."""
    scales = _column_sizes(design)
    basis, sizes, turn = np.linalg.svd(design / scales, full_matrices=False)
    sizes = np.maximum(sizes, _DEPENDENT)
    log_volume = float(np.log(sizes).sum() + (np.log(scales) - np.log(unit)).sum())
    return basis, turn.T / sizes * (unit / scales[:, None]), log_volume


def least_squares(design: Floats, gaps: Floats) -> Floats:
    """The shortest step that closes the gaps best, whatever the scales of the columns."""
    scales = _column_sizes(design)
    return np.asarray(np.linalg.lstsq(design / scales, gaps, rcond=1e3 * _DEPENDENT)[0] / scales)


def _column_sizes(design: Floats) -> Floats:
    sizes = np.abs(design).max(axis=0, initial=0.0)
    return np.where(sizes == 0, 1.0, sizes)


@dataclass(frozen=True, eq=False)
class Residuals:
    gaps: Floats
    """In units of `deviations`."""
    deviations: Floats
    basis: Floats
    """Orthonormal columns that span what the constants can change."""
    spread: Floats
    """The constants' covariance is `spread @ spread.T`."""
    log_volume: float

    @property
    def freedom(self) -> int:
        return len(self.gaps) - len(self.basis.T)

    @property
    def scale(self) -> float:
        """How many times larger the scatter is than `deviations`."""
        return root_mean_square(self.gaps) * float(np.sqrt(len(self.gaps) / max(self.freedom, 1)))

    @property
    def leverage(self) -> Floats:
        return np.asarray(np.square(self.basis).sum(axis=1))

    @property
    def bits(self) -> float:
        """The restricted likelihood of the shape of `deviations`, whatever their size. Less is likelier."""
        nats = np.log(self.deviations).sum() + self.log_volume + self.freedom * np.log(self.scale + 1e-300)
        return float(nats / np.log(2))
