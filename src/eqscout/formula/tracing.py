"""Trace a Python function into the text of a formula, by calling it once on stand-ins for numbers."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from itertools import islice
from numbers import Real as Number
from types import CellType, FunctionType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from eqscout.errors import InputError
from eqscout.formula.definitions import LARGEST_TREE
from eqscout.formula.nodes import Integer, Node, Pi, Real, Variable, call, walk
from eqscout.formula.operators import OPERATORS
from eqscout.formula.prediction import predict
from eqscout.formula.printer import to_text

_CHECKS = 24


class _UntraceableError(Exception):
    """Says what the function does, and what to write instead."""


def _built_in(name: str, reflected: bool = False) -> Callable[..., "_Traced"]:
    return lambda *arguments: _Traced(call(name, *map(_node, arguments[:: -1 if reflected else 1])))


def _refusal(reason: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise _UntraceableError(reason)

    return refuse


class _Traced:
    """A comparison gives 1 or 0, as NumPy's does in arithmetic."""

    def __init__(self, node: Node) -> None:
        if next(islice(walk(node), LARGEST_TREE, None), None):
            raise _UntraceableError("it takes too many steps. Give a shorter form of it")
        self.node = node

    __add__, __radd__ = _built_in("add"), _built_in("add", reflected=True)
    __sub__, __rsub__ = _built_in("sub"), _built_in("sub", reflected=True)
    __mul__, __rmul__ = _built_in("mul"), _built_in("mul", reflected=True)
    __truediv__, __rtruediv__ = _built_in("div"), _built_in("div", reflected=True)
    __pow__, __rpow__ = _built_in("pow"), _built_in("pow", reflected=True)
    __neg__, __abs__ = _built_in("neg"), _built_in("abs")
    __bool__ = _refusal("it branches on a value. Use max, min, abs or numpy.where in the place of `if`")
    __eq__ = __ne__ = _refusal("it tests for equality, which a fit cannot use. Use <, <=, > or >=")
    __float__ = __int__ = __index__ = __array__ = _refusal(
        "it turns its argument into a plain number or array. Use arithmetic and NumPy's functions on it"
    )

    def __pos__(self) -> "_Traced":
        return self

    def __ge__(self, other: Any) -> Any:
        return _BY_NAME["step"](self if isinstance(other, Number) and other == 0 else self - other)

    def __le__(self, other: Any) -> Any:
        return _BY_NAME["step"](-self if isinstance(other, Number) and other == 0 else other - self)

    def __gt__(self, other: Any) -> Any:
        return 1 - (self <= other)

    def __lt__(self, other: Any) -> Any:
        return 1 - (self >= other)

    def __array_ufunc__(self, function: Any, *given: Any) -> Any:
        return _traced_call(function.__name__, *given[1:])

    def __array_function__(self, function: Any, _: object, arguments: Any, options: Any) -> Any:
        return _traced_call(function.__name__, *arguments, *options.values())


def _node(value: object) -> Node:
    if isinstance(value, _Traced):
        return value.node
    if not (isinstance(value, Number) and math.isfinite(number := float(value))):
        raise _UntraceableError(f"it works with {value!r:.40}, which is not one finite number")
    if number == math.pi:
        return Pi()
    return Integer(int(number)) if number.is_integer() and abs(number) < 1e6 else Real(number)


_ALIASES = {
    "subtract": "sub", "multiply": "mul", "divide": "div", "power": "pow", "float_power": "pow",
    "negative": "neg", "reciprocal": "inv", "absolute": "abs", "fabs": "abs", "maximum": "max", "fmax": "max",
    "minimum": "min", "fmin": "min", "arcsin": "asin", "arccos": "acos", "arctan": "atan", "arcsinh": "asinh",
}  # fmt: skip
_BY_NAME: dict[str, Callable[..., Any]] = {
    **{name: _built_in(name) for name in OPERATORS},
    **{alias: _built_in(name) for alias, name in _ALIASES.items()},
    **dict.fromkeys(["arccosh", "acosh"], lambda a: np.log(a + np.sqrt(a**2 - 1))),
    **dict.fromkeys(["arctanh", "atanh"], lambda a: np.log((1 + a) / (1 - a)) / 2),
    "log": lambda a, base=None: _built_in("log")(a) if base is None else np.log(a) / _built_in("log")(base),
    "log10": lambda a: _BY_NAME["log"](a, 10),
    "log2": lambda a: _BY_NAME["log"](a, 2),
    "log1p": lambda a: np.log(1 + a),
    "expm1": lambda a: np.exp(a) - 1,
    "exp2": lambda a: 2**a,
    "expit": lambda a: 1 / (1 + np.exp(-a)),
    "cbrt": lambda a: np.sign(a) * abs(a) ** _built_in("div")(1, 3),
    "hypot": lambda a, b: np.sqrt(a**2 + b**2),
    "sinc": lambda a: np.sin(math.pi * a) / (math.pi * a),
    "heaviside": lambda a, at_zero: (
        a >= 0 if at_zero == 1 else a > 0 if at_zero == 0 else (1 + np.sign(a)) / 2
    ),
    "clip": lambda a, low, high: _BY_NAME["min"](_BY_NAME["max"](a, low), high),
    "where": lambda holds, a, b: holds * a + (1 - holds) * b,
}


def _traced_call(name: str, *arguments: Any) -> Any:
    if name not in _BY_NAME:
        raise _UntraceableError(
            f"it calls {name}, which eqscout lacks. Write that with the built-in operators"
        )
    return _BY_NAME[name](*arguments)


def _accepting_stand_ins(value: Any) -> Any:
    """`math` and Python's `max` and `min` take only plain numbers, so the traced copy sees others."""

    def either(*arguments: Any) -> Any:
        if not any(isinstance(argument, _Traced) for argument in arguments):
            return value(*arguments)
        if value in (max, min):
            return reduce(_BY_NAME[value.__name__], arguments)
        return _traced_call(value.__name__, *arguments)

    if value is math:
        return SimpleNamespace(**{name: _accepting_stand_ins(each) for name, each in vars(math).items()})
    is_plain = inspect.isbuiltin(value) and (value.__module__ == "math" or value in (max, min))
    return either if is_plain else value


def _copy_for_tracing(function: Callable[..., Any]) -> Callable[..., Any]:
    if not isinstance(function, FunctionType):
        return function
    names = {"max": max, "min": min} | function.__globals__
    cells = (CellType(_accepting_stand_ins(cell.cell_contents)) for cell in function.__closure__ or ())
    scope = {name: _accepting_stand_ins(value) for name, value in names.items()}
    copy = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, tuple(cells))
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def traced(name: str, function: Callable[..., Any]) -> str:
    """Text like `hill(x, K) = x/(K + x)`. A parameter with a default keeps that value, and is no argument."""
    try:
        parameters = _parameters(function)
        body = _node(_copy_for_tracing(function)(*(_Traced(Variable(each)) for each in parameters)))
        _compare(function, parameters, body)
    except _UntraceableError as error:
        raise InputError(f"Cannot trace {name}: {error}.") from None
    except Exception as error:
        raise InputError(
            f"Cannot trace {name}: it raised {type(error).__name__} ({error}). Use only arithmetic and "
            f"NumPy's functions on its arguments, or give it as text, like '{name}(x) = x/(1 + x)'."
        ) from error
    return f"{name}({', '.join(parameters)}) = {to_text(body)}"


def _parameters(function: Callable[..., Any]) -> list[str]:
    if isinstance(function, np.ufunc):
        return ["x", "y"][: function.nin]
    needed = [each for each in inspect.signature(function).parameters.values() if each.default is each.empty]
    if not needed or any(
        each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD) for each in needed
    ):
        raise _UntraceableError("it needs one or more plain arguments, and no *args or **kwargs")
    return [each.name for each in needed]


@np.errstate(all="ignore")
def _compare(function: Callable[..., Any], parameters: list[str], body: Node) -> None:
    """A function that draws random numbers, or asks for its argument's type, traces to something else."""
    generator = np.random.default_rng(0)
    points = np.exp(generator.normal(size=(_CHECKS, len(parameters))))
    points[::2] *= generator.choice([-1, 1], points[::2].shape)
    values = predict(body, parameters, dict(zip(parameters, points.T, strict=True)))
    for point, value in zip(points.tolist(), values.tolist(), strict=True):
        with suppress(ArithmeticError, ValueError, TypeError):  # Outside its domain.
            own = float(function(*point))
            if math.isfinite(own) and not math.isclose(own, value, rel_tol=1e-7, abs_tol=1e-12):
                at = ", ".join(f"{number:.4g}" for number in point)
                raise _UntraceableError(
                    f"at {at} it gives {own:.6g}, but its trace gives {value:.6g}. It must depend on its "
                    "arguments alone, and both sides of a numpy.where must have a value everywhere"
                )
