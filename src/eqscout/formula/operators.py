"""The one operator table.

`value` and `slopes` are written with NumPy's functions. They run as they are on arrays, and the kernels
trace the same functions into vector instructions. Outside its domain an operator gives NaN.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from eqscout.errors import InputError, UnknownNameError


@dataclass(frozen=True)
class Operator:
    name: str
    value: Callable[..., Any]
    slopes: tuple[Callable[..., Any], ...]
    """The derivative by each argument, given the arguments and then the value."""
    cost: float
    """Bits that one use adds to a formula's description."""
    text: str
    """How it is printed, with `{}` for each argument."""
    sympy: Callable[..., Any]
    """Builds the SymPy form, given the `sympy` module and the arguments. SymPy prints that as LaTeX."""
    parity: Literal[-1, 0, 1] = 0
    """1 if f(-x) = f(x), and -1 if f(-x) = -f(x)."""

    @property
    def arity(self) -> int:
        return len(self.slopes)


def _function(
    name: str,
    value: Callable[..., Any],
    slope: Callable[..., Any],
    cost: float,
    parity: Literal[-1, 0, 1] = 0,
) -> Operator:
    """A function of one argument that has the same name in our text and in SymPy."""
    return Operator(name, value, (slope,), cost, name + "({})", lambda s, a: getattr(s, name)(a), parity)


_TABLE = (
    Operator("add", np.add, (lambda a, b, v: 1.0, lambda a, b, v: 1.0), 2, "{} + {}", lambda s, a, b: a + b),
    Operator(
        "sub", np.subtract, (lambda a, b, v: 1.0, lambda a, b, v: -1.0), 2, "{} - {}", lambda s, a, b: a - b
    ),
    Operator("mul", np.multiply, (lambda a, b, v: b, lambda a, b, v: a), 1, "{}*{}", lambda s, a, b: a * b),
    Operator(
        "div", np.divide, (lambda a, b, v: 1.0 / b, lambda a, b, v: -v / b), 1, "{}/{}", lambda s, a, b: a / b
    ),
    Operator(
        "pow",
        np.power,
        (lambda a, b, v: b * a ** (b - 1.0), lambda a, b, v: v * np.log(a)),
        3,
        "{}**{}",
        lambda s, a, b: a**b,
    ),
    Operator("neg", np.negative, (lambda a, v: -1.0,), 0, "-{}", lambda s, a: -a, -1),
    Operator("inv", lambda a: 1.0 / a, (lambda a, v: -v * v,), 1, "1/{}", lambda s, a: 1 / a, -1),
    Operator("square", lambda a: a * a, (lambda a, v: a + a,), 2, "{}**2", lambda s, a: a**2, 1),
    _function("sqrt", np.sqrt, lambda a, v: 0.5 / v, 3),
    _function("exp", np.exp, lambda a, v: v, 3),
    _function("log", np.log, lambda a, v: 1.0 / a, 4),
    _function("sin", np.sin, lambda a, v: np.cos(a), 5, -1),
    _function("cos", np.cos, lambda a, v: -np.sin(a), 5, 1),
    _function("tan", np.tan, lambda a, v: 1.0 + v * v, 8, -1),
    _function("sinh", np.sinh, lambda a, v: np.cosh(a), 7, -1),
    _function("cosh", np.cosh, lambda a, v: np.sinh(a), 7, 1),
    _function("tanh", np.tanh, lambda a, v: 1.0 - v * v, 6, -1),
    _function("asin", np.arcsin, lambda a, v: 1.0 / np.sqrt(1.0 - a * a), 8, -1),
    _function("acos", np.arccos, lambda a, v: -1.0 / np.sqrt(1.0 - a * a), 8),
    _function("atan", np.arctan, lambda a, v: 1.0 / (1.0 + a * a), 7, -1),
    _function("asinh", np.arcsinh, lambda a, v: 1.0 / np.sqrt(1.0 + a * a), 9, -1),
)

OPERATORS = {operator.name: operator for operator in _TABLE}
FUNCTIONS = tuple(name for name, operator in OPERATORS.items() if operator.text.startswith(name + "("))
"""Those that are written by name, unlike arithmetic and powers."""


def checked_operators(names: Iterable[str]) -> tuple[str, ...]:
    """The names in the table's order, so that the order they were given in changes no result."""
    if isinstance(names, str):
        raise InputError(f"operators must be a list of names, such as ['add', 'mul'], not {names!r}.")
    wanted = list(names)
    for name in wanted:
        if name not in OPERATORS:
            raise UnknownNameError.among("operator", name, OPERATORS)
    if not wanted:
        raise InputError("The list of operators is empty.")
    return tuple(name for name in OPERATORS if name in wanted)
