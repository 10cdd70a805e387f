"""What has been asked and measured so far."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.agreement import agrees
from eqscout.design.space import Space
from eqscout.formula import Formula
from eqscout.search.problem import Problem


@dataclass(frozen=True)
class Evidence:
    """Each set of points has shape (points, variables), in the order they arrived."""

    space: Space
    measured: Floats
    values: Floats
    """The finite result at each measured point."""
    failed: Floats
    pending: Floats
    error_bars: Floats | None = None
    """The standard deviation of each value, if the user gave them."""

    @property
    def tried(self) -> Floats:
        """Every point that there is no use in proposing again."""
        return np.vstack([self.failed, self.measured, self.pending])

    @property
    def problem(self) -> Problem:
        return Problem(self.space.names, self.measured, self.values, error_bars=self.error_bars)

    def first(self, count: int) -> "Evidence":
        return self.without(range(count, len(self.values)))

    def without(self, rows: Sequence[int]) -> "Evidence":
        kept = self.problem.without(rows)
        return replace(self, measured=kept.inputs, values=kept.target, error_bars=kept.error_bars)

    def table(self, points: Floats) -> dict[str, Floats]:
        return dict(zip(self.space.names, points.T, strict=True))

    def predict(self, formula: Formula, points: Floats) -> Floats:
        return formula.predict(self.table(points))

    def matches(self, formula: Formula) -> Bools:
        """Which measurements the formula gives to rounding error."""
        return agrees(self.predict(formula, self.measured), self.values)
