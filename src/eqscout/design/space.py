"""The settings that an experiment can take.

Distances are measured in the unit cube, where each variable runs from 0 to 1 on its own scale. Strategies
take their candidates from `Space`, so that only it has to know which points can be set.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.values import real_number
from eqscout.errors import InputError, UnknownNameError

Ranges: TypeAlias = Mapping[str, Sequence[Any]] | Iterable[tuple[str, Sequence[Any]]]
"""For each name, `(low, high)` or `(low, high, "log")`."""

_SCALES = ("linear", "log")
_CORNER_INSET = (2e-4, 2e-3)


@dataclass(frozen=True)
class Range:
    """A variable that can take any value between two ends."""

    name: str
    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        subject = f"range of {self.name!r}, {self.low:.15g} to {self.high:.15g},"
        if not math.isfinite(self.high - self.low):
            raise InputError(f"The {subject} is not finite.")
        if self.low == self.high:
            raise InputError(f"The {subject} is empty: the low end must be below the high end.")
        if self.low > self.high:
            raise InputError(f"The {subject} is reversed: give the low end first.")
        if self.log and self.low <= 0 <= self.high:
            raise InputError(f"The log {subject} touches zero: both ends must be on one side of it.")

    @classmethod
    def read(cls, name: object, bounds: object) -> "Range":
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"A variable's name must be text that is not empty, not {name!r}.")
        parts = list(bounds) if isinstance(bounds, tuple | list) or np.ndim(bounds) == 1 else []  # type: ignore[arg-type, call-overload]
        ends = [end for end in map(real_number, parts[:2]) if end is not None]
        if len(ends) != 2 or len(parts) > 3:
            raise InputError(
                f"The range of {name!r} must be (low, high) or (low, high, 'log'), not {bounds!r}."
            )
        scale = parts[2] if len(parts) == 3 else "linear"
        if scale not in _SCALES:
            raise UnknownNameError.among(f"scale of {name!r}:", scale, _SCALES)
        return cls(name, ends[0], ends[1], scale == "log")

    def to_unit(self, values: Floats) -> Floats:
        low, high = self._straightened(np.array([self.low, self.high]))
        return np.asarray((self._straightened(values) - low) / (high - low))

    def from_unit(self, shares: Floats) -> Floats:
        low, high = self._straightened(np.array([self.low, self.high]))
        values = low + shares * (high - low)
        if self.log:
            values = np.copysign(np.exp(values), self.low)
        return np.asarray(np.clip(values, self.low, self.high))

    def _straightened(self, values: Floats) -> Floats:
        return np.log(np.abs(values)) if self.log else values


@dataclass(frozen=True)
class Space:
    """Points are arrays in the user's units, with the variables along the last axis."""

    variables: tuple[Range, ...]

    def __post_init__(self) -> None:
        if not self.variables:
            raise InputError("There are no variables: give at least one, with its range.")
        for index, name in enumerate(self.names):
            if name in self.names[:index]:
                raise InputError(f"The variable name {name!r} is repeated.")

    @classmethod
    def from_ranges(cls, ranges: Ranges) -> "Space":
        try:
            pairs = [
                (name, ends) for name, ends in (ranges.items() if isinstance(ranges, Mapping) else ranges)
            ]
        except (TypeError, ValueError):
            raise InputError(
                f"The variables must map names to ranges, such as {{'m': (1, 5)}}, not {ranges!r}."
            ) from None
        return cls(tuple(Range.read(name, ends) for name, ends in pairs))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def dimension(self) -> int:
        return len(self.variables)

    def to_unit(self, points: Floats) -> Floats:
        return np.stack([each.to_unit(points[..., i]) for i, each in enumerate(self.variables)], axis=-1)

    def from_unit(self, shares: Floats) -> Floats:
        return np.stack([each.from_unit(shares[..., i]) for i, each in enumerate(self.variables)], axis=-1)

    def sample(self, count: int, rng: np.random.Generator, margin: float = 0.0) -> Floats:
        """Uniform points that keep `margin`, a share of each range, away from its ends."""
        return self.from_unit(rng.uniform(margin, 1 - margin, (count, self.dimension)))

    def near(self, points: Floats, count: int, rng: np.random.Generator, reach: float) -> Floats:
        """Points within `reach`, a share of each range, of one of the given points."""
        centres = self.to_unit(points)[rng.integers(len(points), size=count)]
        return self.from_unit(rng.uniform(np.maximum(centres - reach, 0), np.minimum(centres + reach, 1)))

    def corners(self, count: int, rng: np.random.Generator) -> Floats:
        """Points just inside random corners. On round bounds, different formulas often agree."""
        inset = rng.uniform(*_CORNER_INSET, (count, self.dimension))
        return self.from_unit(np.where(rng.random(inset.shape) < 0.5, inset, 1 - inset))
