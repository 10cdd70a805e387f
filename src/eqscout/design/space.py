"""The settings that an experiment can take.

Distances are measured in the unit cube, where each variable runs from 0 to 1 on its own scale, between the
ends that the constraints let it reach. Strategies take their candidates from `Space`, so that only it has to
know which points can be set.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.design import declarations, space_format
from eqscout.design.candidate_pool import read_pool
from eqscout.design.constraints import Constraint, read_constraints
from eqscout.design.regions import Region, Rules, region_of
from eqscout.design.variables import Listed, Recorded, Settable, Variable, from_unit, takes, to_unit
from eqscout.errors import EqscoutError, InputError, UnknownNameError

Ranges: TypeAlias = "declarations.Declarations | Space | None"
"""For each name, a range such as `(low, high)`, a set of values, "recorded" or "pool"."""

_NO_WIDTH = 1e-11


class UsedUpError(EqscoutError):
    """There is no setting left to propose."""


@dataclass(frozen=True)
class Space:
    """Points are arrays in the user's units, with the variables along the last axis.

    In a point that the space gives out, each recorded variable has its typical value.
    """

    variables: tuple[Variable, ...]
    constraints: tuple[Constraint, ...] = ()
    pool: tuple[tuple[float, ...], ...] | None = field(default=None, repr=False)
    """The rows to choose from, with a column for each settable variable."""
    _declared: "Space | None" = field(default=None, repr=False, compare=False)
    """The space before any readings, whose region this one shares."""

    def __post_init__(self) -> None:
        if not self.variables:
            raise InputError("There are no variables: give at least one, with its range.")
        if not self.settable:
            raise InputError("Every variable is only recorded: give at least one that can be set.")

    @classmethod
    def from_ranges(cls, ranges: Ranges, constraints: Iterable[str] | None = (), pool: Any = None) -> "Space":
        """Read a user's declarations, and check that some setting meets them all."""
        if isinstance(ranges, Space):
            if constraints or pool is not None:
                raise InputError("A Space has its own constraints and pool: give them when it is made.")
            return ranges
        pairs = [] if ranges is None and pool is not None else declarations.named_pairs(ranges)
        if pool is None:
            space = cls(tuple(declarations.read_variable(*pair) for pair in pairs))
        else:
            variables, rows = read_pool(pool, pairs)
            space = cls(variables, pool=tuple(map(tuple, rows.tolist())))
        return space._with(constraints)._checked()

    @classmethod
    def from_dict(cls, data: Any) -> "Space":
        variables, constraints, pool = space_format.decode(data)
        return cls(variables, pool=pool)._with(constraints)

    def to_dict(self) -> dict[str, Any]:
        return space_format.encode(self.variables, [each.text for each in self.constraints], self.pool)

    def widened(self, ranges: declarations.Declarations) -> "Space":
        """The space with new ranges for some variables, each of which must include its old one."""
        new = {
            n: declarations.widened(self._variable(n), kind) for n, kind in declarations.named_pairs(ranges)
        }
        return self._replacing(new)

    def holding(self, values: Mapping[str, Any]) -> "Space":
        """The part of the space in which some variables have the given values."""
        new: dict[str, Variable] = {}
        for name, given in values.items():
            old, value = self._variable(name), declarations.finite(given, f"The value of {name!r}")
            if not isinstance(old, Recorded) and not takes(old, np.array([value]))[0]:
                raise InputError(f"{name!r} cannot be held at {value:.15g}: it is {old}.")
            new[name] = replace(old, typical=value) if isinstance(old, Recorded) else Listed(name, (value,))
        return self._replacing(new) if new else self

    def observed(self, measured: Floats) -> "Space":
        """The space in which each recorded variable has the range and the median of its readings."""
        if not self.recorded or not len(measured):
            return self
        variables = tuple(
            Recorded(each.name, float(readings.min()), float(readings.max()), float(np.median(readings)))
            if isinstance(each, Recorded)
            else each
            for each, readings in zip(self.variables, measured.T, strict=True)
        )
        return replace(self, variables=variables, _declared=self._declared or self)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def settable(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self._settable)

    @property
    def recorded(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables if isinstance(variable, Recorded))

    @cached_property
    def is_settable(self) -> Bools:
        return np.array([not isinstance(variable, Recorded) for variable in self.variables])

    @property
    def dimension(self) -> int:
        return len(self.variables)

    @property
    def freedom(self) -> int:
        """In how many independent directions the settings can move, or 1 if they cannot."""
        return max(1, int(self._movable.sum() - self.region.rules.having("=").sum()))

    @property
    def size(self) -> int | None:
        """How many settings there are, if they can be listed."""
        return None if self.region.rows is None else len(self.region.rows)

    @cached_property
    def region(self) -> Region:
        """The allowed values of the settable variables."""
        if self._declared:
            return self._declared.region
        return region_of(self._settable, self.constraints, None if self.pool is None else np.array(self.pool))

    def describe(self) -> list[str]:
        lines = [f"{variable.name}: {variable}" for variable in self.variables]
        lines += [f"subject to {constraint.text}" for constraint in self.constraints]
        return lines if self.pool is None else [*lines, f"chosen from a pool of {len(self.pool):,} rows"]

    def settings(self, point: Sequence[float] | Floats) -> dict[str, float]:
        """What to set, by name. A variable that takes only whole numbers gets an `int`."""
        return {
            each.name: int(value) if each.is_whole and value % 1 == 0 and abs(value) < 2**53 else float(value)
            for each, value in zip(self.variables, point, strict=True)
            if not isinstance(each, Recorded)
        }

    def read_point(
        self, given: Mapping[str, Any], asked: Sequence[float] | None = None, complete: bool = True
    ) -> tuple[float, ...]:
        """Where a result was measured: the `given` values, and for other settings those `asked` for.

        The point need not be one that could be proposed. Unless it must be `complete`, a recorded variable
        that has no reading is NaN.
        """
        if not hasattr(given, "items"):
            raise InputError(f"The settings must map names to values, such as {{'m': 2}}, not {given!r}.")
        values = {} if asked is None else self.settings(asked)
        for name, value in given.items():
            values[self._variable(name).name] = declarations.finite(value, f"The value of {name!r}")
        for name in self.names:
            if name not in values and name in self.settable:
                raise InputError(f"The value of {name!r} is missing.")
            if name not in values and complete:
                raise InputError(f"The reading of {name!r} is missing: it is recorded with each result.")
        return tuple(float(values.get(name, math.nan)) for name in self.names)

    def objection(self, point: Sequence[float] | Floats) -> str | None:
        """Why this point would never be proposed, if it would not."""
        values = np.array([point], dtype=np.float64)[:, self.is_settable]
        for variable, value in zip(self._settable, values.T, strict=True):
            if not takes(variable, value)[0]:
                return f"{variable.name} = {value[0]:.15g} is not among its settings ({variable})"
        for constraint in self.constraints:
            if not Rules(self._settable, (constraint,)).hold(values)[0]:
                return f"it does not meet {constraint.text}"
        return None if self.pool is None or tuple(values[0]) in self.pool else "it is not a row of the pool"

    def filled(self, points: Floats) -> Floats:
        """The points with typical values in place of missing readings."""
        return np.where(np.isnan(points), self._typical, points)

    def completed(self, settings: Floats) -> Floats:
        """Whole points, from the values of the settable variables."""
        points = np.tile(self._typical, (len(settings), 1))
        points[:, self.is_settable] = settings
        return points

    def to_unit(self, points: Floats) -> Floats:
        start, width = self._frame
        return np.asarray((to_unit(self.variables, points) - start) / width)

    def from_unit(self, shares: Floats) -> Floats:
        """The points at those shares. `nearest` turns them into points that can be set."""
        start, width = self._frame
        return from_unit(self.variables, start + shares * width)

    def positions(self, points: Floats) -> Floats:
        """Where the settings lie in the unit cube, whatever was recorded with them."""
        return self.to_unit(points)[:, self.is_settable]

    def ends(self, points: Floats, within: float) -> Bools:
        """For each point, which variables are at their low end, followed by which are at their high end.

        A variable that cannot be moved is at both.
        """
        unit = self.to_unit(points)
        return np.hstack([(unit <= within) | ~self._movable, (unit >= 1 - within) | ~self._movable])

    def sample(self, count: int, rng: np.random.Generator, margin: float = 0.0) -> Floats:
        """Up to `count` uniform points that try to keep `margin`, a share of each range, from its ends."""
        return self.completed(self.region.sample(count, rng, margin))

    def near(self, points: Floats, count: int, rng: np.random.Generator, reach: float) -> Floats:
        """Points within about `reach`, a share of each range, of one of the given points."""
        centres = np.clip(self.to_unit(points), 0, 1)[rng.integers(len(points), size=count)]
        shares = rng.uniform(np.maximum(centres - reach, 0), np.minimum(centres + reach, 1))
        return self.nearest(self.from_unit(shares))

    def corners(self, count: int, rng: np.random.Generator) -> Floats:
        """Up to `count` points just inside random corners."""
        return self.completed(self.region.corners(count, rng))

    def nearest(self, points: Floats) -> Floats:
        """For each point, the same settings if they are allowed, or else allowed ones close by."""
        return self.completed(self.region.nearest(points[:, self.is_settable]))

    @cached_property
    def _settable(self) -> tuple[Settable, ...]:
        return tuple(variable for variable in self.variables if not isinstance(variable, Recorded))

    @cached_property
    def _typical(self) -> Floats:
        return np.array([each.typical if isinstance(each, Recorded) else math.nan for each in self.variables])

    @cached_property
    def _movable(self) -> Bools:
        low, high = self.region.reach
        movable = self.is_settable.copy()
        movable[self.is_settable] = high - low > _NO_WIDTH
        return movable

    @cached_property
    def _frame(self) -> tuple[Floats, Floats]:
        """Where each variable's reach starts on its own scale, and how wide it is."""
        low, high = np.zeros(self.dimension), np.ones(self.dimension)
        low[self.is_settable], high[self.is_settable] = self.region.reach
        return np.where(self._movable, low, (low + high - 1) / 2), np.where(self._movable, high - low, 1.0)

    def _variable(self, name: str) -> Variable:
        if name not in self.names:
            raise UnknownNameError.among("variable", name, self.names)
        return self.variables[self.names.index(name)]

    def _with(self, constraints: object) -> "Space":
        return replace(self, constraints=read_constraints(constraints, self.settable, self.recorded))

    def _replacing(self, new: Mapping[str, Variable]) -> "Space":
        variables = tuple(new.get(each.name, each) for each in self.variables)
        return Space(variables, self.constraints, self.pool)._checked()

    def _checked(self) -> "Space":
        """Refuse a space with no settings, naming only the constraints that are to blame."""
        if not self.region.is_empty:
            return self
        blamed = self.constraints
        for constraint in self.constraints:
            others = tuple(each for each in blamed if each is not constraint)
            if Space(self.variables, others, self.pool).region.is_empty:
                blamed = others
        subject = "No setting" if self.pool is None else "No row of the pool"
        if not blamed:
            raise InputError(f"{subject} is within the variables' ranges.")
        listing = " together with ".join(repr(each.text) for each in blamed)
        raise InputError(f"{subject} within the variables' ranges satisfies {listing}.")
