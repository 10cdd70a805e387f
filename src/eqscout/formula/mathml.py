"""Formulas as MathML, which a browser typesets without a script or a download.

Browsers never break a `<math>` element, so a formula is a row of them, between which a line may end. A
fraction, root or bracket that would be too wide to stay whole is written along the line instead.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from html import escape
from typing import NamedTuple

from eqscout.formula.nodes import Call, Integer, Node, Pi, Real, Variable, walk
from eqscout.formula.printer import real_text
from eqscout.formula.syntax import Binding

_WIDEST = 38
"""In characters. A telephone shows that many at a size that can be read."""

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau phi chi psi omega"
)
_GREEK = {
    spelt: unicodedata.lookup(f"greek {case} letter {name.replace('lambda', 'lamda')}")
    for name in _GREEK_NAMES.split()
    for spelt, case in ((name, "small"), (name.capitalize(), "capital"))
}
_SYMBOL = re.compile(rf"({'|'.join(_GREEK)}|[A-Za-z\u0391-\u03bf\u03c1-\u03c9])(?:([0-9]+)|_([A-Za-z0-9]+))?")
_INDEXED = re.compile(r"<msub>(.*)</msub>")
_FUNCTIONS = {"log": "ln", "asin": "arcsin", "acos": "arccos", "atan": "arctan", "asinh": "arsinh"}


class Piece(NamedTuple):
    """Markup that stays on one line."""

    markup: str
    width: float
    tall: bool = False


class _Part(NamedTuple):
    """A part of a formula, with its sign kept apart."""

    pieces: Sequence[Piece]
    binding: Binding = Binding.ATOM
    negative: bool = False


_MINUS = Piece('<mo form="prefix" lspace="0" rspace="0">\N{MINUS SIGN}</mo>', 1.4)
_THIN_SPACE = Piece('<mspace width="0.17em"></mspace>', 0.3)
_SLASH = Piece('<mo stretchy="false" lspace="0.1em" rspace="0.1em">/</mo>', 1.2)


def to_mathml(root: Node, target: str | None = None) -> str:
    """HTML for the formula, or with a `target` for the equation."""
    return to_html(typeset(root, target))


def typeset(root: Node, target: str | None = None) -> list[Piece]:
    has_words = any(isinstance(node, Variable) and not _SYMBOL.fullmatch(node.name) for node in walk(root))
    pieces = _signed(_Setter(has_words).part(root), Binding.SUM)
    return pieces if target is None else [_joined([*_name(target).pieces, _infix("=")]), *pieces]


def to_html(pieces: Sequence[Piece]) -> str:
    return "<wbr>".join(f'<math displaystyle="true">{piece.markup}</math>' for piece in pieces)


class _Setter:
    def __init__(self, has_words: bool) -> None:
        self._has_words = has_words

    def part(self, node: Node) -> _Part:
        match node:
            case Variable(name):
                return _name(name)
            case Real(value):
                return _number(real_text(abs(value)), value < 0)
            case Integer(value):
                return _number(str(abs(value)), value < 0)
            case Pi():
                return _Part([Piece("<mi>π</mi>", 1)])
            case Call("neg", (argument,)):
                part = self.part(argument)
                return part._replace(negative=not part.negative)
            case Call("add" | "sub", (left, right)):
                return _sum(self.part(left), self.part(right), subtract=node.operator == "sub")
            case Call("mul" | "div" | "inv"):
                return self._quotient(node)
            case Call("square", (base,)):
                return _power(self.part(base), self._exponent(Integer(2)))
            case Call("pow", (base, exponent)):
                return _power(self.part(base), self._exponent(exponent))
            case Call("sqrt", (argument,)):
                return _root(self.part(argument))
            case Call("abs", (argument,)):
                return _Part(_bracketed(_signed(self.part(argument), Binding.SUM), "||"))
            case Call(name, arguments):
                return _function(name, [self.part(argument) for argument in arguments])

    def _exponent(self, node: Node) -> list[Piece]:
        match node:
            case Call("div", (Integer() as above, Integer() as below)):
                top, bottom = (_signed(self.part(number), Binding.PRODUCT) for number in (above, below))
                return [*top, _SLASH, *bottom]
        return _signed(self.part(node), Binding.SUM)

    def _quotient(self, node: Node) -> _Part:
        factors = [(self.part(factor), is_above) for factor, is_above in _factors(node, True)]
        negative = sum(part.negative for part, _ in factors) % 2 == 1
        above, below = (self._product([part for part, up in factors if up == side]) for side in (True, False))
        if all(is_above for _, is_above in factors):
            return above._replace(negative=negative)
        top, bottom = _joined(above.pieces), _joined(below.pieces)
        if (width := max(top.width, bottom.width)) <= _WIDEST:
            pieces = [Piece(f"<mfrac>{top.markup}{bottom.markup}</mfrac>", width + 0.5, tall=True)]
        else:
            pieces = [*_unsigned(above, Binding.PRODUCT), *_led_by(_SLASH, _unsigned(below, Binding.POWER))]
        return _Part(pieces, Binding.PRODUCT, negative)

    def _product(self, factors: list[_Part]) -> _Part:
        if len(factors) < 2:
            return factors[0] if factors else _number("1", False)
        first, *others = (_unsigned(factor, Binding.PRODUCT) for factor in factors)
        pieces = list(first)
        for factor in others:
            is_number = re.match(r"(<\w+>)*<mn>", factor[0].markup)
            pieces += _led_by(_infix("·") if is_number or self._has_words else _THIN_SPACE, factor)
        return _Part(_whole_if_short(pieces), Binding.PRODUCT)


def _factors(node: Node, is_above: bool) -> Iterator[tuple[Node, bool]]:
    match node:
        case Call("mul" | "div", (left, right)):
            yield from _factors(left, is_above)
            yield from _factors(right, is_above == (node.operator == "mul"))
        case Call("inv", (argument,)):
            yield from _factors(argument, not is_above)
        case Integer(1):
            pass
        case _:
            yield node, is_above


def _name(name: str) -> _Part:
    if symbol := _SYMBOL.fullmatch(name):
        letter, index = f"<mi>{_GREEK.get(symbol[1], symbol[1])}</mi>", symbol[2] or symbol[3] or ""
        markup = f"<msub>{letter}<mtext>{index}</mtext></msub>" if index else letter
        return _Part([Piece(markup, 1.3 + 0.7 * len(index))])
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    # A name such as `1/T` or `flow rate` is bracketed wherever it could be read as arithmetic.
    binding = Binding.ATOM if name.isidentifier() else Binding.PRODUCT
    if re.search(r"^[\d.]|[-+*/^]", re.sub(r"\(.*\)|\[.*\]", "", name)):
        binding = Binding.SUM
    return _Part([Piece(f'<mi mathvariant="normal">{escape(text)}</mi>', len(text))], binding)


def _number(text: str, negative: bool) -> _Part:
    digits, _, exponent = text.removesuffix(".0").partition("e")
    mantissa = Piece(f"<mn>{digits}</mn>", len(digits))
    if not exponent:
        return _Part([mantissa], negative=negative)
    order = _signed(_number(exponent.lstrip("-"), exponent.startswith("-")), Binding.SUM)
    power = _power(_number("10", False), order).pieces
    return _Part([_joined([mantissa, _infix("\N{MULTIPLICATION SIGN}"), *power])], Binding.PRODUCT, negative)


def _sum(left: _Part, right: _Part, *, subtract: bool) -> _Part:
    is_minus = subtract != right.negative
    term = _unsigned(right, Binding.PRODUCT if is_minus else Binding.SUM)
    sign = _infix("\N{MINUS SIGN}" if is_minus else "+")
    return _Part([*_signed(left, Binding.SUM), *_led_by(sign, term)], Binding.SUM)


def _power(base: _Part, exponent: list[Piece]) -> _Part:
    *start, end = _signed(base, Binding.ATOM)
    raised = _joined(exponent)
    if raised.width > _WIDEST:
        return _Part([*start, end, *_led_by(_infix("^"), _bracketed(exponent))], Binding.POWER)
    markup = f"<msup><mrow>{end.markup}</mrow>{raised.markup}</msup>"
    if indexed := _INDEXED.fullmatch(end.markup):
        markup = f"<msubsup>{indexed[1]}{raised.markup}</msubsup>"
    return _Part([*start, Piece(markup, end.width + 0.7 * raised.width, end.tall)], Binding.POWER)


def _root(argument: _Part) -> _Part:
    inside = _joined(_signed(argument, Binding.SUM))
    if inside.width > _WIDEST:
        return _power(argument, [*_number("1", False).pieces, _SLASH, *_number("2", False).pieces])
    return _Part([Piece(f"<msqrt>{inside.markup}</msqrt>", inside.width + 2, inside.tall)], Binding.POWER)


def _function(name: str, arguments: list[_Part]) -> _Part:
    first, *others = (_signed(argument, Binding.SUM) for argument in arguments)
    inside = [*first, *(piece for other in others for piece in _led_by(Piece("<mo>,</mo>", 1), other))]
    word = _FUNCTIONS.get(name, name)
    return _Part(_led_by(Piece(f"<mi>{escape(word)}</mi>", len(word)), _bracketed(inside)))


def _signed(part: _Part, needed: Binding) -> list[Piece]:
    if part.negative:
        part = _Part(_led_by(_MINUS, _unsigned(part, Binding.PRODUCT)), Binding.PRODUCT)
    return _unsigned(part, needed)


def _unsigned(part: _Part, needed: Binding) -> list[Piece]:
    return list(part.pieces) if part.binding >= needed else _bracketed(part.pieces)


def _bracketed(pieces: Sequence[Piece], signs: str = "()") -> list[Piece]:
    *start, end = inside = _whole_if_short(pieces)
    stretches = "true" if len(inside) == 1 and end.tall else "false"
    opening, closing = (
        Piece(f'<mo stretchy="{stretches}" lspace="0" rspace="0">{sign}</mo>', 0.8) for sign in signs
    )
    if not start:
        return [_joined([opening, end, closing])]
    return _led_by(opening, [*start, _joined([end, closing])])


def _infix(sign: str) -> Piece:
    """The spacing is spelt out, since a sign at the end of a piece would otherwise lose it."""
    space = 0.22 if sign in "+=\N{MINUS SIGN}" else 0.12
    return Piece(f'<mo lspace="{space}em" rspace="{space}em">{sign}</mo>', 1.4 + 4 * space)


def _led_by(first: Piece, pieces: Sequence[Piece]) -> list[Piece]:
    return [_joined([first, pieces[0]]), *pieces[1:]]


def _whole_if_short(pieces: Sequence[Piece]) -> list[Piece]:
    whole = _joined(pieces)
    return [whole] if whole.width <= _WIDEST else list(pieces)


def _joined(pieces: Sequence[Piece]) -> Piece:
    if len(pieces) == 1:
        return pieces[0]
    markups, widths, talls = zip(*pieces, strict=True)
    return Piece(f"<mrow>{''.join(markups)}</mrow>", sum(widths), any(talls))
