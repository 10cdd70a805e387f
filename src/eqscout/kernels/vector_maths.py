"""The elementary functions on `Lanes`, free of branches and good to a few units in the last place."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from eqscout.formula.operators import erf, erfc
from eqscout.kernels.lanes import Lanes

LARGEST_ANGLE = 1e8
"""From here on a sine is NaN. A search would otherwise use it as a source of random numbers.

A wave in Unix time stays below this, as its variable is measured from an origin (`search/columns.py`).
"""

# Adding this leaves a number's nearest integer in its lowest bits.
_ROUNDER = 1.5 * 2.0**52
_SIGN = 1 << 63


def _pieces(digits: str, count: int) -> list[float]:
    """Split a number into pieces whose products with a small integer are exact (Cody and Waite)."""
    rest, pieces = Fraction(digits), []
    for _ in range(count - 1):
        mantissa, exponent = math.frexp(rest)
        pieces.append(math.ldexp(int(mantissa * 2**26), exponent - 26))
        rest -= Fraction(pieces[-1])
    return [*pieces, float(rest)]


_LOG_TWO = _pieces("0.693147180559945309417232121458176568", 2)
_PI = _pieces("3.14159265358979323846264338327950288419716939937510", 4)


def _polynomial(x: Lanes, coefficients: Sequence[Lanes | float]) -> Lanes:
    """Estrin's scheme, whose chain of dependent steps is shorter than Horner's."""
    if len(coefficients) == 1:
        return x.like(coefficients[0])
    pairs = [x * high + low for low, high in zip(coefficients[::2], coefficients[1::2], strict=False)]
    return _polynomial(x * x, [*pairs, *coefficients[2 * len(pairs) :]])


def _nearest_integer(x: Lanes) -> Lanes:
    return (x + _ROUNDER) - _ROUNDER


def _remainder(x: Lanes, times: Lanes, pieces: Sequence[float]) -> Lanes:
    for piece in pieces:
        x = x - times * piece
    return x


def _with_sign_of(x: Lanes, magnitude: Lanes) -> Lanes:
    return magnitude ^ (x & _SIGN)


def _two_to(integer: Lanes) -> Lanes:
    return (integer + (_ROUNDER + 1023)) << 52


def _split_exp(x: Lanes) -> tuple[Lanes, Lanes]:
    """k and m, where exp(x) = 2**k * (1 + m)."""
    k = _nearest_integer(x * (1 / math.log(2)))
    r = _remainder(x, k, _LOG_TWO)
    return k, r + r * r * _polynomial(r, [1 / math.factorial(n) for n in range(2, 14)])


def exp(x: Lanes) -> Lanes:
    x = (x < -746).choose(-746, x)
    k, m = _split_exp((x > 710).choose(710, x))
    half = _nearest_integer(k * 0.5)  # in two steps, since 2**k itself may be out of range
    first = _two_to(half)
    return (m * first + first) * _two_to(k - half)


def _exp_minus_one(x: Lanes) -> Lanes:
    """For x >= 0."""
    k, m = _split_exp((x > 710).choose(710, x))
    half_scale = _two_to(k - 1.0)
    return (half_scale * m + (half_scale - 0.5)) * 2.0


def log(x: Lanes) -> Lanes:
    subnormal = x < 2.0**-1022
    normal = subnormal.choose(x * 2.0**54, x)
    mantissa = (normal & ((1 << 52) - 1)) | x.like(1.0)
    high = mantissa > math.sqrt(2)
    exponent = ((normal >> 52) | x.like(2.0**52)) - subnormal.choose(2.0**52 + 1077, 2.0**52 + 1023)
    exponent, mantissa = high.choose(exponent + 1.0, exponent), high.choose(mantissa * 0.5, mantissa)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    series = s * s * s * _polynomial(s * s, [2 / n for n in range(3, 23, 2)]) + (s + s)
    value = exponent * _LOG_TWO[0] + (exponent * _LOG_TWO[1] + series)
    return (x > 0).choose((x < math.inf).choose(value, x), x.equals(0).choose(-math.inf, math.nan))


def _sine(x: Lanes, lead: float) -> Lanes:
    """sin(x + lead*pi)."""
    half_turns = (x * (1 / math.pi) + lead) + _ROUNDER
    r = _remainder(x, (half_turns - _ROUNDER) - lead, _PI)
    value = r + r * r * r * _polynomial(r * r, [(-1) ** n / math.factorial(2 * n + 1) for n in range(1, 11)])
    return (abs(x) < LARGEST_ANGLE).choose(value ^ (half_turns << 63), math.nan)


def atan(x: Lanes) -> Lanes:
    size = abs(x)
    steep, middle = size > math.tan(3 * math.pi / 8), size > math.tan(math.pi / 8)
    r = steep.choose(-1, middle.choose(size - 1.0, size)) / steep.choose(size, middle.choose(size + 1.0, 1))
    value = r + r * r * r * _polynomial(r * r, [(-1) ** n / (2 * n + 1) for n in range(1, 20)])
    return _with_sign_of(x, value + steep.choose(math.pi / 2, middle.choose(math.pi / 4, 0)))


def sinh(x: Lanes) -> Lanes:
    grown = _exp_minus_one(abs(x))
    return _with_sign_of(x, 0.5 * (grown + (grown > 1e17).choose(1, grown / (grown + 1.0))))


def cosh(x: Lanes) -> Lanes:
    grown = exp(abs(x))
    return 0.5 * (grown + 1.0 / grown)


def tanh(x: Lanes) -> Lanes:
    grown = _exp_minus_one(2.0 * abs(x))
    return _with_sign_of(x, (grown > 1e17).choose(1, grown / (grown + 2.0)))


def asinh(x: Lanes) -> Lanes:
    inverse = 1.0 / abs(x)
    excess = abs(x) + abs(x) / (inverse + (inverse * inverse + 1.0).sqrt())
    rounded = excess + 1.0
    lost = (rounded < 1e15).choose((excess - (rounded - 1.0)) / rounded, 0)
    return _with_sign_of(x, log(rounded) + lost)


def power(base: Lanes, exponent: Lanes) -> Lanes:
    return power_from_log(log_of_power(base, exponent), base, exponent)


def log_of_power(base: Lanes, exponent: Lanes) -> Lanes:
    return exponent * log(abs(base))


def power_from_log(logarithm: Lanes, base: Lanes, exponent: Lanes) -> Lanes:
    size = exponent.equals(0).choose(1, exp(logarithm))
    negated = (
        _nearest_integer(exponent).equals(exponent).choose(size ^ ((exponent + _ROUNDER) << 63), math.nan)
    )
    return (base < 0).choose(negated, size)


# (1 + 2*x)*exp(x**2)*erfc(x) for x from 0 to 28, in powers of (x - 3.75)/(x + 3.75): a Chebyshev fit.
_SCALED_ERFC = (
    1.2375126308378277, -0.14024059858554663, 0.003585415485439576, 0.08227673849010006,
    -0.10880393014045761, 0.09230432116225044, -0.05869339861557158, 0.028362277383047398,
    -0.009746579295257933, 0.0017556262284450098, 0.0002937121574245422, -0.00029015641208476314,
    5.165421548248807e-05, 2.23931981882943e-05, -1.1454173186951395e-05, -9.950701048660069e-07,
    1.7612484630167294e-06, -2.5767825896065014e-08, -2.5877777061012165e-07, -2.4939883909341244e-09,
    3.0765786106553526e-08, 5.575698000886232e-09,
)  # fmt: skip


def _tail(x: Lanes) -> Lanes:
    """erfc(|x|)."""
    size = (abs(x) > 28).choose(28, abs(x))
    return _polynomial((size - 3.75) / (size + 3.75), _SCALED_ERFC) / (size + size + 1.0) * exp(-size * size)


@erfc.register
def _erfc(x: Lanes) -> Lanes:
    tail = _tail(x)
    return (x < 0).choose(2.0 - tail, tail)


@erf.register
def _erf(x: Lanes) -> Lanes:
    terms = [2 / math.sqrt(math.pi) * (-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(15)]
    return (abs(x) < 0.75).choose(x * _polynomial(x * x, terms), _with_sign_of(x, 1.0 - _tail(x)))


def _by_order(a: Lanes, b: Lanes, below: Lanes | float, equal: Lanes | float, above: Lanes | float) -> Lanes:
    """NaN if either is."""
    return (a < b).choose(below, (a > b).choose(above, a.equals(b).choose(equal, math.nan)))


_UFUNCS: dict[np.ufunc, Callable[..., Lanes]] = {
    np.add: lambda a, b: a + b,
    np.subtract: lambda a, b: a - b,
    np.multiply: lambda a, b: a * b,
    np.divide: lambda a, b: a / b,
    np.negative: lambda a: -a,
    np.sqrt: Lanes.sqrt,
    np.power: power,
    np.exp: exp,
    np.log: log,
    np.sin: lambda x: _sine(x, 0.0),
    np.cos: lambda x: _sine(x, 0.5),
    np.tan: lambda x: _sine(x, 0.0) / _sine(x, 0.5),
    np.sinh: sinh,
    np.cosh: cosh,
    np.tanh: tanh,
    np.arcsin: lambda x: atan(x / ((1.0 - x) * (1.0 + x)).sqrt()),
    np.arccos: lambda x: 2.0 * atan(((1.0 - x) / (1.0 + x)).sqrt()),
    np.arctan: atan,
    np.arcsinh: asinh,
    np.absolute: abs,
    np.sign: lambda x: _by_order(x, x.like(0), -1, 0, 1),
    np.heaviside: lambda x, at_zero: _by_order(x, x.like(0), 0, at_zero, 1),
    np.maximum: lambda a, b: _by_order(a, b, b, a, a),
    np.minimum: lambda a, b: _by_order(a, b, a, a, b),
}


class NumPyLanes(Lanes):
    """Lanes that NumPy's functions accept, so that the operator table can be traced as it is written."""

    __pow__ = power

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *arguments: Any) -> Lanes:
        return _UFUNCS[ufunc](*map(self.like, arguments))
