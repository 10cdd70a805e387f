"""Formulas as LaTeX, through SymPy's printer."""

import re

from sympy.printing.latex import LatexPrinter, greek_letters_set

from eqscout.formula.export import Expression, to_sympy
from eqscout.formula.nodes import Node, Real, Variable, walk
from eqscout.formula.printer import real_text

_GREEK = sorted(greek_letters_set - {"pi"})
_LETTERS = "|".join(["[A-Za-z]", *_GREEK, *map(str.capitalize, _GREEK)])
_SYMBOL = re.compile(rf"(?:{_LETTERS})(?:[0-9]+|_[A-Za-z0-9]+)?")
"""Names that read well as mathematics, such as `v`, `theta`, `x1` and `k_B`."""

_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def to_latex(root: Node) -> str:
    return str(_Printer(root).doprint(to_sympy(root, keep_divisors=True)))


class _Printer(LatexPrinter):  # type: ignore[misc]
    def __init__(self, root: Node) -> None:
        self._names = {node.name for node in walk(root) if isinstance(node, Variable)}
        self._constants = {abs(node.value) for node in walk(root) if isinstance(node, Real)}
        has_words = not all(map(_SYMBOL.fullmatch, self._names))
        super().__init__(
            {"ln_notation": True, "inv_trig_style": "full", "mul_symbol": r"\," if has_words else None}
        )

    def _print_Symbol(self, symbol: Expression, style: str = "plain") -> str:
        if _SYMBOL.fullmatch(symbol.name):
            return str(super()._print_Symbol(symbol, style))
        escaped = (_ESCAPES.get(letter, letter) if letter.isprintable() else " " for letter in symbol.name)
        return rf"\text{{{''.join(escaped)}}}"

    def _print_Float(self, number: Expression) -> str:
        """The formula's own constants keep the digits of its text. Those that SymPy derived get six."""
        value = float(number)
        if abs(value) not in self._constants:
            value = float(f"{value:.6g}")
        digits, _, exponent = real_text(value).partition("e")
        return rf"{digits} \cdot 10^{{{exponent}}}" if exponent else digits.removesuffix(".0")

    def _print_Pow(self, power: Expression) -> str:
        if power.base.is_Float and not power.exp.is_negative and "^" in (base := self._print(power.base)):
            return rf"\left({base}\right)^{{{self._print(power.exp)}}}"
        return str(super()._print_Pow(power))

    def _print_ExpBase(self, power: Expression, exp: str | None = None) -> str:
        if "e" not in self._names:
            return str(super()._print_ExpBase(power, exp))
        return str(self._do_exponent(rf"\exp\left({self._print(power.args[0])}\right)", exp))

    def _print_Exp1(self, _: Expression, exp: str | None = None) -> str:
        return r"\exp(1)" if "e" in self._names else "e"
