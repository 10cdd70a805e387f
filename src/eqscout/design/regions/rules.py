"""Which settings are allowed: the values of each variable, and the constraints between them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design.constraints import Comparison, Constraint
from eqscout.design.variables import Settable, from_unit, takes, to_unit

MAX_ROWS = 200_000
"""The most settings that are ever listed one by one."""

ROUNDING = 1e-12
"""The share of a constraint's terms by which it may be off, so that 0.1 + 0.2 <= 0.3."""


@dataclass(frozen=True)
class Rules:
    """Points have shape (points, settable variables). Shares are the same in the unit cube."""

    variables: tuple[Settable, ...]
    constraints: tuple[Constraint, ...]

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        return tuple(each for constraint in self.constraints for each in constraint.comparisons)

    @cached_property
    def counts(self) -> Floats:
        """How many values each variable can take."""
        return np.array([variable.count for variable in self.variables], dtype=np.float64)

    @property
    def discrete(self) -> Bools:
        return np.isfinite(self.counts)

    @cached_property
    def equalities(self) -> "Rules":
        """The same rules without the inequalities."""
        kept = tuple(each for each in self.comparisons if each.relation == "=")
        return Rules(self.variables, (Constraint("", kept),))

    def having(self, relation: str) -> Bools:
        """Which comparisons have this relation."""
        return np.array([each.relation == relation for each in self.comparisons], dtype=np.bool_)

    def to_unit(self, points: Floats) -> Floats:
        return to_unit(self.variables, points)

    def from_unit(self, shares: Floats) -> Floats:
        return from_unit(self.variables, shares)

    def rounded(self, points: Floats) -> Floats:
        """Each variable at the nearest value that it can take, whatever the constraints say."""
        return np.column_stack([each.nearest(points[:, i]) for i, each in enumerate(self.variables)])

    def gaps(self, points: Floats) -> tuple[Floats, Floats]:
        """Each comparison's sum and the size of its terms, with shape (points, comparisons)."""
        columns = {each.name: points[:, i] for i, each in enumerate(self.variables)}
        both = np.array([each.gap(columns) for each in self.comparisons])
        gaps, sizes = both.reshape(len(self.comparisons), 2, len(points)).transpose(1, 2, 0)
        return gaps, sizes

    def hold(self, points: Floats) -> Bools:
        """Which points meet every constraint."""
        gaps, sizes = self.gaps(points)
        excess = np.where(self.having("="), np.abs(gaps), gaps)
        met = np.where(self.having("<"), excess < -ROUNDING * sizes, excess <= ROUNDING * sizes)
        return np.asarray(np.all(met & np.isfinite(gaps), axis=1))

    def allow(self, points: Floats) -> Bools:
        taken = [takes(each, points[:, i]) for i, each in enumerate(self.variables)]
        return np.asarray(np.all(taken, axis=0) & self.hold(points))

    def grid(self) -> Floats | None:
        """Every combination of the variables' values, unless there are too many."""
        if math.prod(self.counts.tolist()) > MAX_ROWS:
            return None
        rows = np.empty((1, 0))
        for levels in (variable.levels for variable in self.variables):
            rows = np.column_stack([np.repeat(rows, len(levels), axis=0), np.tile(levels, len(rows))])
        return rows
