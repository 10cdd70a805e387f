"""What has been asked and measured so far."""

from dataclasses import dataclass

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.agreement import agrees
from eqscout.design.space import Space
from eqscout.formula import Formula


@dataclass(frozen=True)
class Evidence:
    """Each set of points has shape (points, variables), in the order they arrived."""

    space: Space
    measured: Floats
    values: Floats
    """The finite result at each measured point."""
    failed: Floats
    pending: Floats

    @property
    def tried(self) -> Floats:
        """Every point that there is no use in proposing again."""
        return np.vstack([self.failed, self.measured, self.pending])

    def predict(self, formula: Formula, points: Floats) -> Floats:
        return formula.predict(dict(zip(self.space.names, points.T, strict=True)))

    def matches(self, formula: Formula) -> Bools:
        """Which measurements the formula gives to rounding error."""
        return agrees(self.predict(formula, self.measured), self.values)
