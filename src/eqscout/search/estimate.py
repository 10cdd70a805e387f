"""The uncertainty of a formula's constants and of its predictions, if its form is right."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from eqscout.arrays import Floats
from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.prediction import Table, blocks, numeric_columns
from eqscout.formula.sensitivity import fitted_constants, slopes
from eqscout.search.all_rows import AllRows
from eqscout.search.noise import root_mean_square
from eqscout.search.problem import Problem
from eqscout.search.region import Region
from eqscout.search.residuals import Residuals, Tangent
from eqscout.search.scatter import Noise, deviations_of, learn_noise
from eqscout.search.spread import as_fitted

if TYPE_CHECKING:
    import pandas as pd

_PREDICTED = ["prediction", "low", "high", "measurement_low", "measurement_high"]
_MOST_RELATIVE_ERROR = 1e6
_GIVEN = ("error bars", "rounded")


@dataclass(frozen=True)
class Constant:
    """A fitted constant as the formula shows it, with its standard error and its 95% interval."""

    value: float
    error: float
    low: float
    high: float
    unit: str | None = None
    """None if no units were given, and empty for a pure number."""
    name: str | None = None
    """That which a template gives it."""

    def __str__(self) -> str:
        return self.labelled(self.with_error())

    @property
    def is_determined(self) -> bool:
        """False also for a constant that another can stand in for, whose error is only nearly infinite."""
        return 0 < self.error < (_MOST_RELATIVE_ERROR * abs(self.value) or math.inf)

    def labelled(self, number: str) -> str:
        return " ".join(filter(None, [self.name and f"{self.name} =", number, self.unit]))

    def with_error(self) -> str:
        """The error to two digits, and the value to the same place."""
        if not self.is_determined:
            return f"{self.value:g}" + (" (not determined)" if self.error else "")
        place = math.floor(math.log10(float(f"{self.error:.1e}"))) - 1
        power = math.floor(math.log10(max(abs(self.value), self.error)))
        if place <= 0 and -4 < power < 6:
            return f"{self.value:.{-place}f} ± {self.error:.{-place}f}"
        value, error = (f"{x / 10.0**power:.{max(power - place, 0)}f}" for x in (self.value, self.error))
        return f"({value} ± {error})e{power}"


@dataclass(frozen=True, eq=False)
class Estimate:
    formula: Formula
    noise: Noise
    spread: Floats
    """The covariance of the constants is `spread @ spread.T`."""
    freedom: float
    """The degrees of freedom behind the size of the noise. Infinite if that was given."""
    names: tuple[str, ...]
    region: Region

    @classmethod
    def of(
        cls, formula: Formula, problem: Problem, tangent: Tangent, noise: Noise, residuals: Residuals
    ) -> "Estimate":
        """Error bars are widened if the scatter is larger than they say, and never narrowed."""
        is_given = noise.kind in _GIVEN
        widening = max(residuals.scale, 1.0) if is_given else 1.0
        return cls(
            formula,
            Noise(noise.kind, noise.floor * widening, noise.share * widening),
            as_fitted(formula, tangent, residuals).spread * widening,
            math.inf if is_given and widening == 1 else residuals.freedom,
            problem.names,
            Region.around(problem.inputs),
        )

    @np.errstate(all="ignore")
    def on_all_rows(self, problem: Problem, tangent: Tangent, noise: Noise, sample: Residuals) -> "Estimate":
        """For constants that were fitted on the whole of a long table. The rest are of its sample."""
        predicted = self.formula.predict(problem.table)
        deviations, freedom = (
            deviations_of(predicted, problem.error_bars, noise, sample),
            problem.rows - len(self.spread),
        )
        scale = root_mean_square((problem.target - predicted) / deviations * problem.emphasis)
        scale *= math.sqrt(problem.rows / freedom)
        is_given = noise.kind in _GIVEN and scale <= 1
        scale = 1.0 if is_given else scale
        spread = AllRows.of(problem, deviations).spread(self.formula, deviations) * scale
        # A threshold has no slope, and keeps the play that the sample leaves it.
        is_smooth = np.asarray(tangent.slopes.any(axis=0))[:, None]
        both = np.hstack([np.where(is_smooth, spread, 0.0), np.where(is_smooth, 0.0, self.spread)])
        return replace(
            self,
            noise=Noise(noise.kind, noise.floor * scale, noise.share * scale),
            spread=spread if is_smooth.all() else both,
            freedom=math.inf if is_given else freedom,
        )

    def for_formula(self, formula: Formula, problem: Problem) -> "Estimate":
        """The same for another formula. `problem` holds the rows that this one was fitted on."""
        defined = problem.take(np.flatnonzero(np.isfinite(formula.predict(problem.table))))
        tangent = Tangent.of(formula, defined)
        other = Estimate.of(formula, defined, tangent, *learn_noise(tangent))
        return replace(other, region=self.region)

    @property
    def constants(self) -> tuple[Constant, ...]:
        errors = np.hypot.reduce(self.spread, axis=1, initial=0.0)
        if not self.freedom or self.spread.shape[1] < len(errors):
            errors[:] = math.inf
        reach = self._reach(0.95)
        return tuple(
            Constant(value, error, value - reach * error, value + reach * error)
            for value, error in zip(fitted_constants(self.formula), errors.tolist(), strict=True)
        )

    def deviation(self, table: Table) -> Floats:
        """The standard error of the formula's value on each row."""
        with np.errstate(all="ignore"):
            return np.asarray(np.hypot.reduce(slopes(self.formula, table) @ self.spread, axis=1, initial=0.0))

    def predict(self, table: Table, level: float = 0.95) -> "pd.DataFrame":
        """For each row: `prediction`; `low` and `high`, an interval for the law; `measurement_low` and
        `measurement_high`, one for a new measurement; and whether the row is `outside` the measured region.
        """
        import pandas as pd

        if not (isinstance(level, float) and 0 < level < 1):
            raise InputError(f"The level must be between 0 and 1, such as 0.95, not {level!r}.")
        columns, rows = numeric_columns(table, self.formula.variables, optional=self.names)
        numbers, outside = np.empty((len(_PREDICTED), rows)), np.empty(rows, dtype=bool)
        with np.errstate(all="ignore"):
            for span, block in blocks(columns, rows):
                points = self._points(block, span.stop - span.start)
                numbers[:, span] = self._bounds(
                    dict(zip(self.names, points.T, strict=True)), self._reach(level)
                )
                outside[span] = self.region.excludes(points)
        index = table.index if isinstance(table, pd.DataFrame) else None
        return pd.DataFrame(numbers.T, index, _PREDICTED, copy=False).assign(outside=outside)

    def _bounds(self, table: Table, reach: float) -> list[Floats]:
        predicted = self.formula.predict(table)
        law = reach * self.deviation(table) if self.freedom else np.inf
        measurement = np.hypot(law, reach * self.noise.at(predicted))
        return [predicted, predicted - law, predicted + law, predicted - measurement, predicted + measurement]

    def _reach(self, level: float) -> float:
        return float(special.stdtrit(self.freedom, (1 + level) / 2)) if self.freedom else math.inf

    def _points(self, columns: dict[str, Floats], rows: int) -> Floats:
        """A variable that the formula does not use may be missing from the table."""
        points = np.empty((rows, len(self.names)), order="F")
        for place, name in enumerate(self.names):
            points[:, place] = columns.get(name, self.region.centre[place])
        missing = np.array([name not in columns for name in self.names])
        return self.region.completed(points, missing) if missing.any() else points
