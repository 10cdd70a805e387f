"""The one operator table.

`value` and `slopes` are written with NumPy's functions. They run as they are on arrays, and the kernels
trace the same functions into vector instructions. Outside its domain an operator gives NaN.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import singledispatch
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


@singledispatch
def erf(a: Any) -> Any:
    """NumPy lacks it, so the kernels register their own."""
    from scipy import special

    return special.erf(a)


@singledispatch
def erfc(a: Any) -> Any:
    from scipy import special

    return special.erfc(a)


def _step(a: Any) -> Any:
    return np.heaviside(a, 1.0)


def _bell(a: Any) -> Any:
    return np.exp(-a * a) * (2 / np.pi**0.5)


def _piecewise(
    name: str,
    value: Callable[..., Any],
    slopes: tuple[Callable[..., Any], ...],
    cost: float,
    sympy: str,
    parity: Literal[-1, 0, 1] = 0,
) -> Operator:
    """SymPy takes our symbols to be complex, and would rewrite these in real and imaginary parts."""
    at_zero = (1,) if name == "step" else ()
    text = f"{name}({', '.join(['{}'] * len(slopes))})"

    def build(module: Any, *arguments: Any) -> Any:
        return getattr(module, sympy)(*arguments, *at_zero, evaluate=all(a.is_Number for a in arguments))

    return Operator(name, value, slopes, cost, text, build, parity)


_USUAL = (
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
_ON_REQUEST = (
    _function("erf", erf, lambda a, v: _bell(a), 5, -1),
    _function("erfc", erfc, lambda a, v: -_bell(a), 5),
    _piecewise("abs", np.absolute, (lambda a, v: np.sign(a),), 3, "Abs", 1),
    _piecewise("sign", np.sign, (lambda a, v: 0.0,), 4, "sign", -1),
    _piecewise("step", _step, (lambda a, v: 0.0,), 4, "Heaviside"),
    _piecewise(
        "max", np.maximum, (lambda a, b, v: _step(a - b), lambda a, b, v: 1.0 - _step(a - b)), 3, "Max"
    ),
    _piecewise(
        "min", np.minimum, (lambda a, b, v: _step(b - a), lambda a, b, v: 1.0 - _step(b - a)), 3, "Min"
    ),
)

OPERATORS = {operator.name: operator for operator in (*_USUAL, *_ON_REQUEST)}
USUAL = tuple(operator.name for operator in _USUAL)
"""A search uses the others only if it is asked to."""
DEFAULT = "default"
"""In a list of operators, it stands for the engine's own."""
FUNCTIONS = tuple(name for name, operator in OPERATORS.items() if operator.text.startswith(name + "("))
"""Those that are written by name, unlike arithmetic and powers."""


def checked_operators(names: Iterable[str], default: Iterable[str] = (DEFAULT,)) -> tuple[str, ...]:
    """The names in the table's order, so that the order they were given in changes no result."""
    if isinstance(names, str):
        raise InputError(f"operators must be a list of names, such as ['add', 'mul'], not {names!r}.")
    wanted = list(names)
    for name in wanted:
        if not isinstance(name, str) or "=" in name:
            raise InputError(
                "operators takes names only. Give one of your own as Knowledge(own_operators=[...])."
            )
        if name not in OPERATORS and name != DEFAULT:
            raise UnknownNameError.among("operator", name, OPERATORS)
    if not wanted:
        raise InputError("The list of operators is empty.")
    chosen = {*wanted} - {DEFAULT} | {*(default if DEFAULT in wanted else ())}
    return tuple(name for name in (DEFAULT, *OPERATORS) if name in chosen)
