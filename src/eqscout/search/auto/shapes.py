"""The ways in which a part of a formula may be bent or replaced, each with a grid of starting constants.

The texts use the placeholders of `splicing.PLACEHOLDERS`.
"""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from eqscout.search.editor import BUILT_IN_TEMPLATES, Template, Templates


class Shape(NamedTuple):
    template: Template
    with_fitted_level: Template
    """For a part that has no coefficient outside it."""
    starts: list[tuple[float, float]]
    stretch: float
    """As in `screening.VARIANT`."""


class Family:
    """Shapes that are tried in the same places, and whose starts are in the same unit."""

    def __init__(self, *shapes: Shape) -> None:
        self.shapes = shapes


def shape(
    text: str,
    constants: int,
    bits: float,
    firsts: Iterable[float] = (0,),
    seconds: Iterable[float] = (0,),
    stretch: float = 2.5,
    table: Templates = BUILT_IN_TEMPLATES,
) -> Shape:
    fitted_level = table.declare("K" + text[1:] if text[0] == "k" else text, constants, bits)
    return Shape(table.declare(text, constants, bits), fitted_level, list(product(firsts, seconds)), stretch)


_RATES = (0.35, 0.95, 2.2, 6.0)
_SIGNED_RATES = (-6.0, -2.2, -0.9, -0.3, 0.3, 0.9, 3.0, 12.0)

BENDS = Family(
    shape("k*(exp(p*u) - 1)", 1, 9, _SIGNED_RATES[:-1]),
    shape("k*log(1 + p*u)", 1, 8, _SIGNED_RATES[2:]),
    shape("k*u/(1 + p*u)", 1, 9, _SIGNED_RATES[2:]),
    shape("k*u/sqrt(1 + p*u)", 1, 13, _SIGNED_RATES[2:]),
    shape("k*(sqrt(1 + p*u) - 1)", 1, 13, _SIGNED_RATES[2:]),
    shape("k*u*u/(exp(p*u) - 1)", 1, 14, _SIGNED_RATES[:-1]),
    shape("k*exp(p*u)", 1, 3, (-3.0, -1.0, 1.0, 3.0)),
    shape("k*u/sqrt(1 + (p*u)**2)", 1, 15, _RATES),
    shape("k*tanh(p*u)", 1, 7, _RATES),
    shape("k*sin(p*u)", 1, 6, (0.5, 1.0, 1.6, 2.4, 3.2)),
    shape("k*atan(p*u)", 1, 8, _RATES),
    shape("k*sinh(p*u)", 1, 8, _RATES[:3]),
    shape("k*asinh(p*u)", 1, 10, (*_RATES, 30.0)),
    shape("k*asin(p*u)", 1, 9, (0.4, 0.8, 0.97)),
    shape("k*tan(p*u)", 1, 9, (0.5, 1.0, 1.4)),
    shape("k*(1 - cos(sqrt(p*u)))", 1, 9, (2.0, 5.0, 9.0, 15.0, 24.0, 36.0)),
    shape("k*u/(1 + exp(q*log(p*u)))", 2, 12, (1.0, 3.0, 10.0), (0.6, 1.6)),
    shape("k*u*exp(-log(1 + exp(q*log(p*u)))/q)", 2, 14, (1.0, 3.0, 10.0, 40.0), (0.5, 2.5)),
)
"""Functions of a part u that are linear in it while it is small. Starts are in units of 1/max|u|."""

_SIZES = (0.6, 1.2, 2.0, 3.0, 4.5, 6.0)


def _profiles(function: str, *, vanishes: bool, symmetric: bool) -> Family:
    """A function to a small power, also over its argument if it `vanishes` with it.

    The argument of a `symmetric` one first shows as its square, so it is tried on a root too.
    """
    squares = [sign * size**2 for size in _SIZES for sign in (1, -1)]
    arguments: dict[str, Iterable[float]] = (
        {"p*g": _SIZES, "sqrt(p*g)": squares} if symmetric else {"p*g": _SIGNED_RATES}
    )
    shapes = []
    for argument, starts in arguments.items():
        applied = function.format(argument)
        forms = {applied: 0, f"({applied}/({argument}))": 3} if vanishes else {applied: 0}
        powers = {"k*{}": 0, "k/{}": 0, "k*{}**2": 2, "k/{}**2": 2}
        for (form, bits), (power, more) in product(forms.items(), powers.items()):
            shapes.append(shape(power.format(form), 0, bits + more, starts))
    return Family(*shapes)


PROFILES = [
    *(_profiles(text, vanishes=True, symmetric=False) for text in ("(exp({}) - 1)", "log(1 + {})")),
    *(
        _profiles(name + "({})", vanishes=True, symmetric=True)
        for name in ("tanh", "sinh", "sin", "atan", "asinh")
    ),
    *(
        _profiles(text, vanishes=False, symmetric=False)
        for text in ("exp({})", "(1 + {})", "sqrt(1 + {})", "(exp({}) + 1)")
    ),
    *(_profiles(name + "({})", vanishes=False, symmetric=True) for name in ("cosh", "cos")),
]
"""What a factor may turn out to be, as a function of a term g that it depends on. In units of 1/max|g|."""

SHIFTS = Family(shape("u + p", 1, 5, (-0.9, -0.4, -0.05, 0.05, 0.5, 4.0)))
"""In units of the part's least size."""

EXPONENTS = Family(
    *(shape("k*g**r", 0, 1, [times], stretch=1) for times in (-1.0, 0.5, 2.0)),
    shape("k*u*g", 0, 2, stretch=1),
    shape("k*u/g", 0, -1, stretch=1),
)
"""Of a factor u with base g. Starts are in units of its exponent."""

POWERS = Family(shape("k*exp(p*log(s*g))", 1, 2, (0.6, 0.9, 1.1, 1.6), (1.0, -1.0)))
"""Likewise, for an exponent that becomes a fitted one."""

COMPOUNDS = Family(shape("exp(-p*log(1 - g/p))", 1, 6, (-4.0, -1.0, -0.3, 1.2, 4.0)))
"""exp(g) is the limit of (1 + g/n)**n. In units of max|g|."""

_TURNS = [1.5 + 1.1 * step for step in range(45)]
WAVES = Family(
    *(shape(f"u + q*{wave}(p*g)", 2, 14, _TURNS, [0.01], stretch=0) for wave in ("sin", "cos")),
    shape("u*(1 + q*cos(p*g))", 2, 18, _TURNS[:24], [0.01], stretch=0),
    *(shape(f"k*u*{wave}(p*g)", 1, 12, _TURNS[:24], stretch=1) for wave in ("sin", "cos")),
)
"""Of any feature g, in units of 1/max|g|. A frequency has no slope to climb, so each one is tried."""

PRODUCTS = Family(shape("k*u*g", 0, 4, stretch=1), shape("k*u/g", 0, 4, stretch=1))
SWAPS = Family(shape("k*g", 0, 0, stretch=1))

FAMILIES = (BENDS, *PROFILES, SHIFTS, EXPONENTS, POWERS, COMPOUNDS, WAVES, PRODUCTS, SWAPS)
