"""A formula as a Python module that needs only NumPy, PyTorch, JAX or SymPy."""

import keyword
import re
from collections.abc import Mapping
from typing import Any, ClassVar

import sympy
from sympy.printing.numpy import JaxPrinter, NumPyPrinter
from sympy.printing.pycode import SymPyPrinter

from eqscout.formula.export import Expression
from eqscout.formula.formula import Formula
from eqscout.formula.languages.identifiers import checked_function_name, identifiers, legend
from eqscout.formula.languages.printing import Faithful, renamed
from eqscout.formula.nodes import Node, Real, Variable, call
from eqscout.formula.printer import real_text
from eqscout.formula.sensitivity import fitted_constants

_OURS = "numpy torch jax sympy math float abs constants CONSTANTS"
_RESERVED = re.compile("|".join([*keyword.kwlist, *_OURS.split()]))


def to_numpy(formula: Formula, inputs: tuple[str, ...], name: str) -> str:
    words = identifiers(inputs, _RESERVED)
    value = _value(renamed(formula.root, words), words, _NumPy(), "numpy")
    imports = ["import math", "", "import numpy"] if "math.erf" in value else ["import numpy"]
    return _module(imports, name, words, [], _arrays(words, "numpy", "numpy.asarray({}, dtype=float)"), value)


def to_torch(formula: Formula, inputs: tuple[str, ...], name: str) -> str:
    from eqscout.formula.languages.torch_printer import TENSOR, Torch

    return _trainable(formula, inputs, name, Torch(), "torch", TENSOR, ["import torch"])


def to_jax(formula: Formula, inputs: tuple[str, ...], name: str) -> str:
    precision = 'jax.config.update("jax_enable_x64", True)  # 32 bits would lose digits.'
    heading = ["import jax", "import jax.scipy.special", "", precision]
    return _trainable(
        formula, inputs, name, _Jax(), "jax.numpy", "jax.numpy.asarray({}, dtype=float)", heading
    )


def to_sympy_source(formula: Formula, inputs: tuple[str, ...], name: str) -> str:
    words = identifiers(inputs, _RESERVED)
    expression = renamed(formula.root, words)
    statement = [f"{checked_function_name(name, _RESERVED)} = {_SymPy()._print(expression)}"]
    if expression.is_number:
        statement = [f"{name} = sympy.S({_SymPy()._print(expression)})"]
    inner_sums = expression.atoms(sympy.Add) - {expression}
    if any(total.as_coeff_Add()[0] for total in inner_sums):
        statement = [
            "with sympy.evaluate(False):  # Expanding an offset could lose digits.",
            f"    {statement[0]}",
        ]
    symbols = [f"{word} = sympy.Symbol({original!r})" for original, word in words.items()]
    return "\n".join(["import sympy", "", *symbols, *statement]) + "\n"


WRITERS = {"numpy": to_numpy, "torch": to_torch, "jax": to_jax, "sympy": to_sympy_source}


def _trainable(
    formula: Formula,
    inputs: tuple[str, ...],
    name: str,
    printer: Faithful,
    library: str,
    array: str,
    heading: list[str],
) -> str:
    """The fitted constants are an argument, so that they can be trained further."""
    words, values = identifiers(inputs, _RESERVED), fitted_constants(formula)
    slots: dict[Node, Node] = {}
    for place, constant in enumerate(values):
        slot = Variable(f"constants[{place}]")
        slots |= {Real(-constant): call("neg", slot), Real(constant): slot}
    return _module(
        [*heading, "", f"CONSTANTS = [{', '.join(map(real_text, values))}]"],
        name,
        words,
        ["constants=CONSTANTS"],
        [*_arrays(words, library, array), f"constants = {array.format('constants')}"],
        _value(renamed(formula.root, words, slots), words, printer, library),
    )


def _arrays(words: Mapping[str, str], library: str, array: str) -> list[str]:
    """Statements that give every argument one shape, so that the result has a value for each row."""
    lines = [f"{word} = {array.format(word)}" for word in words.values()]
    together, kind = ", ".join(words.values()), "tensors" if library == "torch" else "arrays"
    return [*lines, f"{together} = {library}.broadcast_{kind}({together})"] if len(words) > 1 else lines


def _value(expression: Expression, words: Mapping[str, str], printer: Faithful, library: str) -> str:
    """A constant, or a bare variable, is added to zeros to make an array of its own."""
    text, rows = printer._print(expression), next(iter(words.values()), None)
    varies = any(symbol.name in words.values() for symbol in expression.free_symbols)
    return (
        text
        if rows is None or (varies and not expression.is_Symbol)
        else f"{text} + {library}.zeros_like({rows})"
    )


def _module(
    heading: list[str], name: str, words: Mapping[str, str], options: list[str], steps: list[str], value: str
) -> str:
    signature = f"def {checked_function_name(name, _RESERVED)}({', '.join([*words.values(), *options])}):"
    body = [*legend(words, "#"), *steps, f"return {value}"]
    return "\n".join([*heading, "", "", signature, *(f"    {line}" for line in body)]) + "\n"


def _elementwise(library: str) -> dict[str, str]:
    return {
        "Max": library + ".maximum({}, {})",
        "Min": library + ".minimum({}, {})",
        "Heaviside": library + ".heaviside({}, 1.0)",
    }


class _NumPy(Faithful, NumPyPrinter):  # type: ignore[misc]
    spellings: ClassVar = _elementwise("numpy") | {
        name: f"numpy.vectorize(math.{name}, otypes=[float])({{}})" for name in ("erf", "erfc")
    }


class _Jax(Faithful, JaxPrinter):  # type: ignore[misc]
    spellings: ClassVar = _elementwise("jax.numpy") | {
        name: f"jax.scipy.special.{name}({{}})" for name in ("erf", "erfc")
    }


class _SymPy(Faithful, SymPyPrinter):  # type: ignore[misc]
    spellings: ClassVar = {
        "Pi": "sympy.pi",
        "Exp1": "sympy.E",
        "NaN": "sympy.nan",
        "Max": "sympy.Max({}, {}, evaluate=False)",
        "Min": "sympy.Min({}, {}, evaluate=False)",
        "Abs": "sympy.Abs({}, evaluate=False)",
        "Heaviside": "sympy.Heaviside({}, 1)",
    }

    def _print(self, expression: Expression, **settings: Any) -> str:
        kind = type(expression).__name__
        if isinstance(expression, sympy.Function) and kind not in self.spellings:
            return f"sympy.{kind}({', '.join(map(self._print, expression.args))})"
        return super()._print(expression, **settings)

    def _print_Rational(self, number: Expression) -> str:
        return f"sympy.Rational({number.p}, {number.q})"

    _print_Half = _print_Rational
