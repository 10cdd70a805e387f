"""Formulas as SymPy expressions.

SymPy rewrites whatever it builds. It would spread `0.3*(x - 1e9)` over the sum, which loses digits, and
pull `exp(-1.7e9)` out of `exp(t - 1.7e9)`, which no float can hold. So such parts are hidden behind
placeholders while SymPy builds the rest, and are put back without evaluation.
"""

import math
import sys
from functools import cmp_to_key
from typing import Any, TypeAlias

import sympy

from eqscout.formula.definitions import names_in
from eqscout.formula.nodes import Call, Integer, Node, Pi, Real, Variable
from eqscout.formula.operators import OPERATORS
from eqscout.formula.prediction import predict

Expression: TypeAlias = Any

_LARGE_OFFSET = 1e6
_LARGE_EXPONENT = 64


def to_sympy(root: Node, *, keep_divisors: bool = False) -> Expression:
    """With `keep_divisors`, `t/3600.0` does not become `0.000277...*t`."""
    builder = _Builder(keep_divisors)
    return builder.reveal(builder.build(root))


class _Builder:
    def __init__(self, keep_divisors: bool) -> None:
        self._keep_divisors = keep_divisors
        self._placeholders: dict[Expression, Expression] = {}
        self._hidden: dict[Expression, Expression] = {}

    def build(self, node: Node) -> Expression:
        match node:
            case Variable(name):
                return sympy.Symbol(name)
            case Real(value):
                return _float(value)
            case Integer(value):
                return sympy.Integer(value)
            case Pi():
                return sympy.pi
            case Call(_, arguments) if not names_in(node) and math.isinf(_value(arguments[-1])):
                return sympy.Float(_value(node))  # SymPy would try to work out exp(exp(exp(exp(9)))).
            case Call(name, arguments):
                return self._apply(name, list(map(self.build, arguments)))

    def reveal(self, expression: Expression) -> Expression:
        if not expression.has(sympy.Dummy):
            return expression
        if expression in self._hidden:
            return self._hidden[expression]
        arguments = list(map(self.reveal, expression.args))
        if expression.is_Add or expression.is_Mul:
            # SymPy's own order, so that the result equals the same expression written by hand.
            arguments.sort(key=cmp_to_key(sympy.Basic.compare))
        return expression.func(*arguments, evaluate=False)

    def _apply(self, name: str, arguments: list[Expression]) -> Expression:
        is_sum = name in ("add", "sub")
        arguments = [
            self._hide(part) if part.is_Add and (not is_sum or _has_large_offset(part)) else part
            for part in arguments
        ]
        last = arguments[-1]
        if name == "pow" and last.is_Rational and abs(last) > _LARGE_EXPONENT:
            arguments[0] = self._hide(arguments[0])  # SymPy would work out every digit of 9**9**9.
        if name == "div" and self._keep_divisors and last.as_coeff_Mul()[0].is_Float:
            number, rest = last.as_coeff_Mul()
            arguments[1] = self._hide(abs(number)) * (-rest if number < 0 else rest)
        result = OPERATORS[name].sympy(sympy, *arguments)
        if all(map(_fits_a_float, result.atoms(sympy.Float, sympy.Rational))):
            return result
        return OPERATORS[name].sympy(sympy, *map(self._hide, arguments))

    def _hide(self, expression: Expression) -> Expression:
        """Equal parts share a placeholder, so that SymPy still merges and cancels them."""
        if expression not in self._placeholders:
            placeholder = self._placeholders[expression] = sympy.Dummy()
            self._hidden[placeholder] = self.reveal(expression)
        return self._placeholders[expression]


def _value(constant: Node) -> float:
    return float(predict(constant, (), {})[0])


def _float(value: float) -> Expression:
    """SymPy prints 15 digits by default, and some floats need 17."""
    return sympy.Float(value, 15 if float(f"{value:.15g}") == value else 17)


def _has_large_offset(total: Expression) -> bool:
    offset = total.as_coeff_Add()[0]
    return bool(offset.is_finite and abs(offset) >= _LARGE_OFFSET)


def _fits_a_float(number: Expression) -> bool:
    return bool(number.is_zero or sys.float_info.min <= abs(number) <= sys.float_info.max)
