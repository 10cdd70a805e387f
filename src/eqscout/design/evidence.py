"""What has been asked and measured so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.agreement import agrees
from eqscout.design.space import Space
from eqscout.formula import Formula
from eqscout.search.knowledge import Knowledge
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
    impossible: Floats = field(default_factory=lambda: np.empty(0))
    """Settings that cannot be run. Those in `failed` might work another time."""
    knowledge: Knowledge = field(default_factory=Knowledge)

    def __post_init__(self) -> None:
        """Recorded variables take their scale from the readings, and a typical value where they have none."""
        space = self.space.observed(self.measured)
        object.__setattr__(self, "space", space)
        for name in ("failed", "pending", "impossible"):
            object.__setattr__(self, name, space.filled(getattr(self, name).reshape(-1, space.dimension)))

    @property
    def tried(self) -> Floats:
        """Every point that there is no use in proposing again."""
        return np.vstack([self.impossible, self.failed, self.measured, self.pending])

    @property
    def problem(self) -> Problem:
        return Problem(
            self.space.names, self.measured, self.values, error_bars=self.error_bars, knowledge=self.knowledge
        )

    def first(self, count: int) -> "Evidence":
        return self.without(range(count, len(self.values)))

    def without_pending(self) -> "Evidence":
        return replace(self, pending=self.pending[:0])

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
