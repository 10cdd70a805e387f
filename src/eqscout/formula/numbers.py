"""Exact numbers: small integers and fractions, their multiples of pi, and the square roots of those.

The search carries every number as a float. One is exact if it is in this table, and fitted otherwise.
"""

import math
from bisect import bisect_left
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

_ROUNDING = 4e-15


class Exact(NamedTuple):
    """`fraction * pi**pi_power`, or the square root of that."""

    value: float
    bits: float
    fraction: Fraction
    pi_power: int
    root: bool

    @property
    def rational(self) -> bool:
        return not self.pi_power and not self.root


def _table() -> list[Exact]:
    fractions = {Fraction(p, q) for p in range(1, 10) for q in (1, 2, 3, 4, 6, 7, 8, 9) if p * q <= 30}
    # Other fifths and tenths read better as decimals.
    fractions |= {Fraction(n) for n in range(1, 33)} | {Fraction(1, n) for n in (5, 12, 16, 24, 32)}
    forms = [(f, 0, False) for f in fractions]
    short = sorted(f for f in fractions if f.numerator * f.denominator <= 32 and f.numerator < 10)
    forms += [(f, power, False) for f in [*short, Fraction(3, 20)] for power in (1, -1, 2, -2)]
    forms += [(Fraction(1, q), -3, False) for q in (1, 2, 4, 8)]
    forms += [(Fraction(n) ** e, power, True) for n in (1, 2, 3, 8) for e in (1, -1) for power in (0, 1, -1)]
    cheapest: dict[float, Exact] = {}
    for fraction, power, root in forms:
        value = (float(fraction) * math.pi**power) ** (0.5 if root else 1)
        bits = 2 * math.log2(fraction.numerator * fraction.denominator) + 6 * root
        bits += (fraction.denominator > 1) + (4 + 2 * abs(power) if power else 0)
        key = round(value, 12)
        if key not in cheapest or bits < cheapest[key].bits:
            cheapest[key] = Exact(value, bits, fraction, power, root)
    return sorted(cheapest.values())


_ALL = _table()
_RATIONAL = [number for number in _ALL if number.rational and number.fraction.denominator <= 7]


@lru_cache(maxsize=4096)
def exact(value: float) -> Exact | None:
    """The exact number whose magnitude `value` has, to rounding error."""
    size = abs(value)
    index = bisect_left(_ALL, (size * (1 - _ROUNDING),))
    return _ALL[index] if index < len(_ALL) and _ALL[index].value <= size * (1 + _ROUNDING) else None


def without_rounding_error(value: float) -> float:
    number = exact(value)
    return math.copysign(number.value, value) if number else value


def nearby(value: float, within: float, bits: float, *, rational: bool = False) -> list[float]:
    """Exact numbers within a share `within` of `value` that cost at most `bits`, the likeliest first."""
    size, table = abs(value), _RATIONAL if rational else _ALL
    close = table[bisect_left(table, (size * (1 - within),)) : bisect_left(table, (size * (1 + within),))]
    ranked = sorted(
        (number.bits + 3 * math.log2(abs(number.value / size - 1) + 0.05 * within), number.value)
        for number in close
        if number.bits <= bits
    )
    return [math.copysign(number, value) for _, number in ranked]


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits - 1}e}")


@lru_cache(maxsize=4096)
def apparent_digits(value: float) -> int:
    """The significant digits that a number fitted to exact data seems to have; 8 for any more."""
    return next((n for n in range(1, 8) if abs(rounded(value, n) - value) <= 1e-10 * abs(value)), 8)
