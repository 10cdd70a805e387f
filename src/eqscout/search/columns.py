"""The columns that formulas are built from."""

import math
from dataclasses import dataclass

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.algebra import POSITIVE, SIGNED, Base, Sum, add, atom, constant

_FAR = 12.0  # a variable this many times its own range from zero also appears as its distance from an origin
_ORIGIN_BITS = 6.0


@dataclass(frozen=True)
class Columns:
    """The variables, then each one that is far from zero again, measured from a round number near it."""

    names: tuple[str, ...]
    origins: tuple[tuple[int, float], ...]
    bases: tuple[Base, ...]
    varying: tuple[int, ...]
    bits: list[float]
    """What one mention of each column costs."""

    @classmethod
    def of(cls, names: tuple[str, ...], inputs: Floats) -> "Columns":
        lows, highs = inputs.min(axis=0).tolist(), inputs.max(axis=0).tolist()
        origins = tuple(
            (index, _round_origin(low, high))
            for index, (low, high) in enumerate(zip(lows, highs, strict=True))
            if 0 < _FAR * (high - low) < min(abs(low), abs(high))
        )
        signed = [low < 0 for low in lows] + [False] * len(origins)
        bases = tuple((SIGNED if negative else POSITIVE, index) for index, negative in enumerate(signed))
        varying = tuple(
            index for index in range(len(bases)) if index >= len(names) or lows[index] < highs[index]
        )
        choice = 1.0 + math.log2(max(len(varying), 1))
        return cls(
            names, origins, bases, varying, [choice] * len(names) + [choice + _ORIGIN_BITS] * len(origins)
        )

    @property
    def spellings(self) -> list[tuple[str, float]]:
        """Each column's variable, and the origin that it is measured from."""
        return [(name, 0.0) for name in self.names] + [(self.names[i], origin) for i, origin in self.origins]

    def values(self, inputs: Floats) -> Floats:
        return np.column_stack([inputs, *(inputs[:, index] - origin for index, origin in self.origins)])

    def from_zero(self, base: Base) -> Sum:
        """A column in terms of the user's variables."""
        if base[1] < len(self.names):
            return atom(base)
        index, origin = self.origins[base[1] - len(self.names)]
        return add(atom(self.bases[index]), constant(-origin))

    def from_origin(self, base: Base) -> Sum:
        """A column in terms of the distance from its origin, if it has one."""
        for place, (index, origin) in enumerate(self.origins, len(self.names)):
            if index == base[1]:
                return add(atom(self.bases[place]), constant(origin))
        return atom(base)


def _round_origin(low: float, high: float) -> float:
    """The number with the fewest digits that lies at or a little below the range."""
    digits = -math.ceil(math.log10(abs(low)))
    while low - (origin := round(math.floor(low * 10.0**digits) / 10.0**digits, digits)) > high - low:
        digits += 1
    return min(origin, low)
