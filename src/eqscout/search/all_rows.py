"""Least squares on every row of a long table, block by block, so that it takes little memory."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eqscout.arrays import Floats, Ints
from eqscout.formula import Formula
from eqscout.formula.sensitivity import fitted_constants, slopes, with_constants
from eqscout.search.noise import noise_shapes
from eqscout.search.problem import Problem
from eqscout.search.residuals import decomposed, least_squares

_BLOCK = 16_384
_PASSES = 8
_SETTLED = 1.0  # a step that gains no more chi-square than this is too short to need checking
_CENTRAL = 0.1


class Fit(NamedTuple):
    formula: Formula
    loss: float
    """The mean square of the weighted gaps, or under the absolute loss the square of their mean size."""
    triangle: Floats
    """Moving the constants by `step` adds `|triangle @ step|**2` to chi-square."""


@dataclass(frozen=True, eq=False)
class AllRows:
    problem: Problem
    deviations: Floats
    """The noise that the fit assumes of each row, up to a common factor."""

    @classmethod
    def of(cls, problem: Problem, noise: Floats) -> "AllRows":
        """Weighted by the `noise` of each row, unless the user chose a loss."""
        if problem.knowledge.loss:
            return cls(problem, problem.emphasis / noise_shapes(problem)[0].weights)
        return cls(problem, noise)

    def take(self, rows: Ints) -> "AllRows":
        return AllRows(self.problem.take(rows), self.deviations[rows])

    @np.errstate(all="ignore")
    def fitted(self, formula: Formula, hurry: Callable[[], bool] = bool) -> Fit:
        """Gauss-Newton, from constants that fit a sample. Even in a hurry, it takes one step."""
        gaps, loss = self._gaps(formula)
        triangle = np.zeros((0, 0))
        for _ in range(_PASSES if fitted_constants(formula) and 0 < loss < math.inf else 0):
            both = self._triangle(formula, self._pull(gaps) / math.sqrt(loss), 1 / math.sqrt(loss))
            triangle, pull = both[:-1, :-1], both[:-1, -1]
            step = least_squares(triangle, pull)
            for share in 1.0, 0.25, 0.05:
                trial = moved(formula, share * step)
                if (found := self._gaps(trial))[1] < loss:
                    formula, (gaps, loss) = trial, found
                    break
            if formula is not trial or np.square(triangle @ step).sum() < _SETTLED or hurry() or not loss:
                break
        return Fit(formula, loss, triangle)

    def loss(self, formula: Formula) -> float:
        return self._gaps(formula)[1]

    @np.errstate(all="ignore")
    def spread(self, formula: Formula, noise: Floats) -> Floats:
        """As in `Residuals`, for rows with this `noise`. Under the user's loss, the sandwich estimate."""
        unused = np.zeros(self.problem.rows)
        spread = decomposed(self._triangle(formula, unused, 1.0)[:-1, :-1])[1]
        if not self.problem.knowledge.loss:
            return spread
        mixing = self._triangle(formula, unused, noise / self.deviations)[:-1, :-1]
        return np.asarray(spread @ (mixing @ spread).T * inefficiency(self.problem))

    @np.errstate(all="ignore")
    def _gaps(self, formula: Formula) -> tuple[Floats, float]:
        problem = self.problem
        gaps = (problem.target - formula.predict(problem.table)) / self.deviations * problem.emphasis
        is_absolute = problem.knowledge.loss == "absolute"
        loss = np.mean(np.abs(gaps) * problem.emphasis) ** 2 if is_absolute else gaps @ gaps / len(gaps)
        return gaps, float(np.nan_to_num(loss, nan=np.inf, posinf=np.inf))

    def _pull(self, gaps: Floats) -> Floats:
        """Newton's step for the absolute loss takes each gap's sign, over the density of gaps at zero."""
        if self.problem.knowledge.loss != "absolute":
            return gaps
        reach = np.quantile(np.abs(gaps / self.problem.emphasis), _CENTRAL) / _CENTRAL
        return np.asarray(np.sign(gaps) * reach * self.problem.emphasis)

    def _triangle(self, formula: Formula, gaps: Floats, factor: Floats | float) -> Floats:
        """R of the QR decomposition of the weighted slopes, times `factor`, with `gaps` for a last column."""
        table, weights = self.problem.table, factor * self.problem.emphasis / self.deviations
        width = len(fitted_constants(formula)) + 1
        triangle = np.zeros((width, width))
        for span in (slice(start, start + _BLOCK) for start in range(0, len(gaps), _BLOCK)):
            block = np.empty((width + len(gaps[span]), width), order="F")
            design = slopes(formula, {name: column[span] for name, column in table.items()})
            block[:width], block[width:, -1] = triangle, gaps[span]
            block[width:, :-1] = np.clip(design * weights[span, None], -1e300, 1e300)
            triangle = np.asarray(np.linalg.qr(block, mode="r"))
        return np.nan_to_num(triangle)


def inefficiency(problem: Problem) -> float:
    """A median varies more than a mean, by this much if the noise is Gaussian."""
    return math.sqrt(math.pi / 2) if problem.knowledge.loss == "absolute" else 1.0


def moved(formula: Formula, step: Floats) -> Formula:
    return with_values(formula, np.add(fitted_constants(formula), step))


def with_values(formula: Formula, values: Floats) -> Formula:
    """`values` take the places of `fitted_constants(formula)`."""
    pairs = zip(fitted_constants(formula), values.tolist(), strict=True)
    sizes = {abs(old): math.copysign(1.0, old) * new for old, new in pairs}
    return Formula(with_constants(formula.root, sizes))
