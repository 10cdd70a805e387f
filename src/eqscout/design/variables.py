"""The kinds of variable, each with its own scale from 0 to 1."""

import math
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import TypeAlias

import numpy as np

from eqscout.arrays import Bools, Floats
from eqscout.errors import InputError

_ROUNDING = 1e-14
_MOST_STEPS = 1e12
_VALUES_SHOWN = 8


@dataclass(frozen=True)
class Range:
    """A variable that takes any value between two ends, or those that are whole steps above the low end."""

    name: str
    low: float
    high: float
    log: bool = False
    step: float | None = None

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
        if self.step is None:
            return
        if not self.step > 0:
            raise InputError(f"The step of {self.name!r} must be above zero, not {self.step:.15g}.")
        if (self.high - self.low) / self.step > _MOST_STEPS:
            raise InputError(
                f"The {subject} has more than 10^12 steps of {self.step:.15g}: leave the step out."
            )
        if self.count < 2:
            raise InputError(f"The {subject} is shorter than its step of {self.step:.15g}.")

    @property
    def count(self) -> float:
        """How many values it can take."""
        return math.inf if self.step is None else math.floor((self.high - self.low) / self.step + 1e-9) + 1

    @property
    def levels(self) -> Floats:
        return self._after_steps(np.arange(self.count, dtype=np.float64))

    @property
    def is_whole(self) -> bool:
        return self.step is not None and self.step % 1 == self.low % 1 == 0

    def to_unit(self, values: Floats) -> Floats:
        low, high = self._straight_ends
        if not self.log:
            return np.asarray((values - low) / (high - low))
        # Zero, as in a blank, is infinitely far off on this scale. It counts as one range beyond the end.
        has_logarithm = np.sign(values) == np.sign(self.low)
        shares = (np.log(np.abs(np.where(has_logarithm, values, 1.0))) - low) / (high - low)
        return np.where(has_logarithm, shares, -1.0 if self.low > 0 else 2.0)

    def from_unit(self, shares: Floats) -> Floats:
        """The values at those shares of the range, which may lie between steps."""
        low, high = self._straight_ends
        values = low + shares * (high - low)
        if self.log:
            values = np.copysign(np.exp(values), self.low)
        return np.asarray(np.clip(values, self.low, self._top))

    def nearest(self, values: Floats) -> Floats:
        if self.step is not None:
            return self._after_steps(np.clip(np.round((values - self.low) / self.step), 0, self.count - 1))
        shares = self.to_unit(values)
        return np.where(shares < _ROUNDING, self.low, np.where(shares > 1 - _ROUNDING, self.high, values))

    def __str__(self) -> str:
        steps = "" if self.step is None else f" in steps of {self.step:.15g}"
        return f"{self.low:.15g} to {self._top:.15g}{steps}" + (" on a log scale" if self.log else "")

    @cached_property
    def _top(self) -> float:
        return self.high if self.step is None else float(self._after_steps(np.array(self.count - 1.0)))

    @cached_property
    def _straight_ends(self) -> Floats:
        ends = np.array([self.low, self._top])
        return np.log(np.abs(ends)) if self.log else ends

    def _after_steps(self, steps: Floats) -> Floats:
        """Rounded to the decimals that the user wrote, so that three steps of 0.1 make 0.3."""
        assert self.step is not None
        decimals = max(-int(Decimal(repr(number)).as_tuple().exponent) for number in (self.low, self.step))
        values = np.round(self.low + steps * self.step, min(max(decimals, 0), 300))
        return np.asarray(np.clip(values, self.low, self.high) + 0.0)


@dataclass(frozen=True)
class Listed:
    """A variable that takes one of some values. They are evenly spaced on its scale, whatever their gaps."""

    name: str
    values: tuple[float, ...]
    """Distinct, in rising order."""

    @property
    def low(self) -> float:
        return self.values[0]

    @property
    def high(self) -> float:
        return self.values[-1]

    @property
    def count(self) -> float:
        return len(self.values)

    @cached_property
    def levels(self) -> Floats:
        return np.array(self.values)

    @cached_property
    def is_whole(self) -> bool:
        return bool(np.all(self.levels % 1 == 0))

    def to_unit(self, values: Floats) -> Floats:
        beyond = (values - np.clip(values, self.low, self.high)) / (
            self.high - self.low or abs(self.low) or 1
        )
        return np.asarray(np.interp(values, self.levels, self._shares) + beyond)

    def from_unit(self, shares: Floats) -> Floats:
        return np.asarray(np.interp(shares, self._shares, self.levels))

    def nearest(self, values: Floats) -> Floats:
        return np.asarray(self.levels[np.searchsorted(self.levels[:-1] + np.diff(self.levels) / 2, values)])

    def __str__(self) -> str:
        if self.count > _VALUES_SHOWN:
            return f"one of {self.count:,} values from {self.low:.15g} to {self.high:.15g}"
        return ("one of " if self.count > 1 else "only ") + ", ".join(f"{x:.15g}" for x in self.values)

    @cached_property
    def _shares(self) -> Floats:
        return np.linspace(0, 1, len(self.values)) if self.count > 1 else np.array([0.5])


@dataclass(frozen=True)
class Recorded:
    """A variable that is read with each result but cannot be set. Its numbers come from the readings."""

    name: str
    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0

    def to_unit(self, values: Floats) -> Floats:
        return np.asarray(0.5 + (values - (self.low + self.high) / 2) / (self.high - self.low or math.inf))

    def from_unit(self, shares: Floats) -> Floats:
        return np.asarray(self.low + np.clip(shares, 0, 1) * (self.high - self.low))

    def __str__(self) -> str:
        return "recorded with each result, not set"


Settable: TypeAlias = Range | Listed
Variable: TypeAlias = Range | Listed | Recorded


def takes(variable: Settable, values: Floats) -> Bools:
    """Which values the variable can be set to, give or take rounding."""
    return np.asarray(np.abs(variable.to_unit(variable.nearest(values)) - variable.to_unit(values)) <= 1e-9)


def to_unit(variables: tuple[Variable, ...], points: Floats) -> Floats:
    return np.stack([each.to_unit(points[..., i]) for i, each in enumerate(variables)], axis=-1)


def from_unit(variables: tuple[Variable, ...], shares: Floats) -> Floats:
    return np.stack([each.from_unit(shares[..., i]) for i, each in enumerate(variables)], axis=-1)
