"""What SymPy's code printers need, to give the values that `predict` gives."""

from collections.abc import Mapping
from typing import Any, ClassVar

import sympy

from eqscout.formula.export import Expression, to_sympy
from eqscout.formula.nodes import Node, Variable, substituted
from eqscout.formula.printer import real_text

_EXACT_IN_A_FLOAT = 2**53


def renamed(root: Node, words: Mapping[str, str], others: Mapping[Node, Node] | None = None) -> Expression:
    names: dict[Node, Node] = {Variable(name): Variable(word) for name, word in words.items()}
    return to_sympy(substituted(root, names | dict(others or {})), keep_divisors=True)


class Faithful:
    """Goes before a SymPy printer among a class's bases."""

    spellings: ClassVar[Mapping[str, str]] = {}
    """Templates by SymPy's name for a function. One of two arguments is folded over any more."""

    def _print(self, expression: Expression, **settings: Any) -> str:
        kind = type(expression).__name__
        if kind in self.spellings:
            arguments = expression.args[:1] if kind == "Heaviside" else expression.args
            texts = [self._argument(argument) for argument in arguments]
            while len(texts) > 2:
                texts[:2] = [self.spellings[kind].format(*texts)]
            return self.spellings[kind].format(*texts)
        return str(super()._print(expression, **settings))  # type: ignore[misc]

    def _argument(self, expression: Expression) -> str:
        return self._print(expression)

    def _print_Symbol(self, symbol: Expression) -> str:
        return str(symbol.name)

    def _print_Float(self, number: Expression) -> str:
        return real_text(float(number))

    def _print_Integer(self, number: Expression) -> str:
        return str(number) if abs(number) < _EXACT_IN_A_FLOAT else self._print_Float(number)

    def _print_ComplexInfinity(self, _: Expression) -> str:
        return self._print(sympy.nan)

    _print_ImaginaryUnit = _print_ComplexInfinity
