"""The ways in which a part of a formula may be bent or replaced, each with a grid of starting constants."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from eqscout.search.editor import Template, template


class Shape(NamedTuple):
    template: Template
    with_fitted_level: Template
    """For a part that has no coefficient outside it."""
    starts: list[tuple[float, float]]


def _shape(
    text: str, constants: int, bits: float, firsts: Iterable[float] = (0,), seconds: Iterable[float] = (0,)
) -> Shape:
    fitted = template(text.replace("k*", "K*", 1), constants, bits)
    return Shape(template(text, constants, bits), fitted, list(product(firsts, seconds)))


_RATES = (0.35, 0.95, 2.2, 6.0)
_SIGNED_RATES = (-6.0, -2.2, -0.9, -0.3, 0.3, 0.9, 3.0, 12.0)

BENDS = [
    _shape("k*(exp(p*u) - 1)", 1, 9, _SIGNED_RATES[:-1]),
    _shape("k*log(1 + p*u)", 1, 8, _SIGNED_RATES[2:]),
    _shape("k*u/(1 + p*u)", 1, 9, _SIGNED_RATES[2:]),
    _shape("k*u/sqrt(1 + p*u)", 1, 13, _SIGNED_RATES[2:]),
    _shape("k*(sqrt(1 + p*u) - 1)", 1, 13, _SIGNED_RATES[2:]),
    _shape("k*u*u/(exp(p*u) - 1)", 1, 14, _SIGNED_RATES[:-1]),
    _shape("k*exp(p*u)", 1, 3, (-3.0, -1.0, 1.0, 3.0)),
    _shape("k*u/sqrt(1 + (p*u)**2)", 1, 15, _RATES),
    _shape("k*tanh(p*u)", 1, 7, _RATES),
    _shape("k*sin(p*u)", 1, 6, (0.5, 1.0, 1.6, 2.4, 3.2)),
    _shape("k*atan(p*u)", 1, 8, _RATES),
    _shape("k*sinh(p*u)", 1, 8, _RATES[:3]),
    _shape("k*asinh(p*u)", 1, 10, (*_RATES, 30.0)),
    _shape("k*asin(p*u)", 1, 9, (0.4, 0.8, 0.97)),
    _shape("k*tan(p*u)", 1, 9, (0.5, 1.0, 1.4)),
    _shape("k*(1 - cos(sqrt(p*u)))", 1, 9, (2.0, 5.0, 9.0, 15.0, 24.0, 36.0)),
    _shape("k*u/(1 + exp(q*log(p*u)))", 2, 12, (1.0, 3.0, 10.0), (0.6, 1.6)),
    _shape("k*u*exp(-log(1 + exp(q*log(p*u)))/q)", 2, 14, (1.0, 3.0, 10.0, 40.0), (0.5, 2.5)),
]
"""Of a part u. Starts are in units of 1/max|u|."""

PROFILES = [
    *(
        _shape(f"k*({text})", 0, bits, _SIGNED_RATES)
        for text, bits in [
            ("exp(p*g)", -3),
            ("1 + p*g", -2),
            ("1/(1 + p*g)", -2),
            ("sqrt(1 + p*g)", 1),
            ("1/sqrt(1 + p*g)", 1),
            ("exp(p*g) - 1", 2),
            ("(exp(p*g) - 1)/g", 5),
            ("1/(exp(p*g) - 1)", 2),
            ("g/(exp(p*g) - 1)", 5),
            ("1/(exp(p*g) + 1)", 2),
            ("log(1 + p*g)", 1),
            ("log(1 + p*g)/g", 4),
        ]
    ),
    *(
        _shape(f"k*({text})", 0, bits, (0.6, 1.4, 3.0, 6.0, 14.0))
        for text, bits in [
            ("tanh(p*g)", 0),
            ("tanh(p*g)/g", 3),
            ("cosh(p*g)", 1),
            ("1/cosh(p*g)", 1),
            ("sinh(p*g)", 1),
            ("(g/sinh(p*g))**2", 8),
            ("(g/cosh(p*g))**2", 8),
            ("log(cosh(p*g))", 6),
            ("1/tanh(p*g) - 1/(p*g)", 10),
            ("atan(p*g)", 2),
            ("asinh(p*g)", 4),
        ]
    ),
    *(
        _shape(f"k*{text}", 0, 1, (0.6, 1.2, 2.0, 3.0, 4.5, 6.0))
        for text in ("sin(p*g)", "cos(p*g)", "sin(p*g)/g")
    ),
    # Even functions, whose argument first shows as its square.
    *(
        _shape(
            f"k*{text}",
            0,
            bits,
            [sign * size for size in (1.0, 3.0, 8.0, 18.0, 36.0, 64.0) for sign in (1, -1)],
        )
        for text, bits in [
            ("cos(sqrt(p*g))", 1),
            ("sin(sqrt(p*g))**2/g", 6),
            ("tanh(sqrt(p*g))/sqrt(p*g)", 7),
            ("1/cosh(sqrt(p*g))", 3),
        ]
    ),
]
"""What a factor may turn out to be, as a function of a term g that it depends on. In units of 1/max|g|."""

SHIFTS = [_shape("u + p", 1, 5, (-0.9, -0.4, -0.05, 0.05, 0.5, 4.0))]
"""In units of the part's least size."""

EXPONENTS = [
    *(_shape("k*g**r", 0, 1, [step]) for step in (-1.0, 0.5, 2.0)),
    _shape("k*u*g", 0, 2),
    _shape("k*u/g", 0, -1),
]
"""Of a factor u with base g. Starts are in units of its exponent."""

POWERS = [_shape("k*exp(p*log(s*g))", 1, 2, (0.6, 0.9, 1.1, 1.6), (1.0, -1.0))]
"""Likewise, for an exponent that becomes a fitted one."""

COMPOUNDS = [_shape("exp(-p*log(1 - g/p))", 1, 6, (-4.0, -1.0, -0.3, 1.2, 4.0))]
"""exp(g) is the limit of (1 + g/n)**n. In units of max|g|."""

_TURNS = [1.5 + 1.1 * step for step in range(45)]
WAVES = [
    *(_shape(f"u + q*{wave}(p*g)", 2, 14, _TURNS, [0.01]) for wave in ("sin", "cos")),
    _shape("u*(1 + q*cos(p*g))", 2, 18, _TURNS[:24], [0.01]),
    *(_shape(f"k*u*{wave}(p*g)", 1, 12, _TURNS[:24]) for wave in ("sin", "cos")),
]
"""Of any feature g, in units of 1/max|g|. A frequency has no slope to climb, so each one is tried."""

PRODUCTS = [_shape("k*u*g", 0, 4), _shape("k*u/g", 0, 4)]
SWAPS = [_shape("k*g", 0, 0)]
