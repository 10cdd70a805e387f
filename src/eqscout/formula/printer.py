"""Formulas as text.

Parentheses appear only where the order of evaluation needs them. Minus signs move to the front of
a product and merge with the sum around it, which changes no bit of any value.
"""

import math
from typing import NamedTuple

import numpy as np

from eqscout.formula.nodes import Call, Integer, Node, Pi, Real, Variable
from eqscout.formula.operators import OPERATORS
from eqscout.formula.syntax import BINDINGS, INFIX_OPERATORS, INFIX_TEXT, Binding, written_name


class _Piece(NamedTuple):
    """The text of a part of a formula, with its sign kept apart."""

    text: str
    binding: Binding = Binding.ATOM
    negative: bool = False

    def unsigned(self, needed: int) -> str:
        return self.text if self.binding >= needed else f"({self.text})"

    def signed(self, needed: int) -> str:
        if not self.negative:
            return self.unsigned(needed)
        return _Piece("-" + self.unsigned(Binding.PRODUCT), Binding.PRODUCT).unsigned(needed)


def to_text(root: Node) -> str:
    return _piece(root).signed(Binding.SUM)


def real_text(value: float) -> str:
    """The fewest digits that give the same float back, in a form that is never read as an integer."""
    if value == 0 or not math.isfinite(value):
        return repr(float(value))
    plain = np.format_float_positional(value, trim="0")
    scientific = np.format_float_scientific(value, trim="-", exp_digits=1).replace("+", "")
    is_short = abs(value) < 1e6 or (abs(value) < 1e15 and len(plain) <= len(scientific))
    return plain if abs(value) >= 1e-4 and is_short else scientific


def _piece(node: Node) -> _Piece:
    match node:
        case Variable(name):
            return _Piece(written_name(name))
        case Real(value):
            return _Piece(real_text(abs(value)), negative=math.copysign(1.0, value) < 0)
        case Integer(value):
            return _Piece(str(abs(value)), negative=value < 0)
        case Pi():
            return _Piece("pi")
        case Call(name, arguments):
            return _call(name, list(map(_piece, arguments)))


def _call(name: str, arguments: list[_Piece]) -> _Piece:
    if name == "neg":
        return arguments[0]._replace(negative=not arguments[0].negative)
    template = OPERATORS[name].text if name in OPERATORS else f"{name}({', '.join(['{}'] * len(arguments))})"
    if infix := INFIX_TEXT.fullmatch(template):
        left = arguments[0] if infix["left"] == "{}" else _Piece(infix["left"])
        right = arguments[-1] if infix["right"] == "{}" else _Piece(infix["right"])
        return _infix(left, infix["symbol"], right)
    return _Piece(template.format(*(argument.signed(Binding.SUM) for argument in arguments)))


def _infix(left: _Piece, symbol: str, right: _Piece) -> _Piece:
    binding = BINDINGS[symbol]
    negative = False
    if binding == Binding.SUM:
        if right.negative:
            symbol = "+" if symbol == "-" else "-"
        operands = left.signed(binding), right.unsigned(binding + 1)
    elif binding == Binding.PRODUCT:
        negative = left.negative != right.negative
        operands = left.unsigned(binding), right.unsigned(binding + 1)
    else:
        operands = left.signed(binding + 1), right.signed(binding)
    return _Piece(INFIX_OPERATORS[symbol].text.format(*operands), binding, negative)
