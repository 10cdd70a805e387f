"""Read-outs: ways to look at the target in which a law is linear in a few small trees."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.algebra import Sum, function, power


@dataclass(frozen=True)
class ReadOut:
    """`transform(y)` is a sum of trees, some of which may be special."""

    name: str
    transform: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    """Of y against its transform. It turns the read-out's errors into the target's."""
    invert: Callable[[Sum], Sum]
    needs: str
    """The operators that its formulas use."""
    prior: float
    """Its share of the effort, while no read-out is ahead."""
    applies: Callable[[Floats], bool] = lambda y: True
    """Given the target, with its sign turned if it is never positive."""
    special: float = 0.0
    """The share of trees that are special. Unless one of the next two is set, they form a denominator."""
    upside_down: bool = False
    """It sees the target's denominator, once the numerator is divided out."""
    logarithmic: bool = False
    """A special tree, like each variable, is a factor with a fitted exponent."""
    quadratic: bool = False
    """A special tree multiplies y, so that y is the root of a quadratic equation."""


def _log_size(y: Floats) -> Floats:
    return np.log(np.abs(y))


def _positive(y: Floats) -> bool:
    return bool(y.min() >= 0)


def _is_moderate(y: Floats) -> bool:
    return bool(0.3 < np.ptp(y) < 20 and np.abs(y).max() < 50)


def _root(degree: float) -> Callable[[Sum], Sum]:
    return partial(power, exponent=1 / degree)


READ_OUTS = (
    ReadOut("product", _log_size, np.abs, tuple, "mul", 3, special=0.7, logarithmic=True),
    ReadOut("sum", np.positive, np.ones_like, tuple, "", 3),
    ReadOut("ratio", np.positive, np.ones_like, tuple, "add div", 1, special=0.5),
    ReadOut("reciprocal", np.reciprocal, np.square, _root(-1), "div", 1.5, upside_down=True),
    ReadOut("square", np.square, lambda y: 0.5 / y, _root(2), "sqrt", 1.5, _positive),
    ReadOut(
        "inverse square",
        lambda y: y**-2,
        lambda y: 0.5 * y**3,
        _root(-2),
        "sqrt div",
        0.7,
        _positive,
        upside_down=True,
    ),
    ReadOut("quadratic", np.square, lambda y: 0.5 / y, tuple, "add sqrt", 0.5, special=0.4, quadratic=True),
    ReadOut("exponential", _log_size, np.abs, partial(function, "exp"), "exp", 0.4, _positive, special=0.3),
    ReadOut("logarithm", np.exp, lambda y: np.exp(-y), partial(function, "log"), "log", 0.3, _is_moderate),
)
