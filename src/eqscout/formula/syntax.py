"""What the parser and the printer agree on: infix symbols, how tightly they bind, and quoted names."""

import re
from enum import IntEnum

from eqscout.formula.operators import OPERATORS


class Binding(IntEnum):
    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


BINDINGS = {
    "+": Binding.SUM,
    "-": Binding.SUM,
    "*": Binding.PRODUCT,
    "/": Binding.PRODUCT,
    "**": Binding.POWER,
}

INFIX_TEXT = re.compile(r"(?P<left>\{\}|\d+) ?(?P<symbol>\*\*|[-+*/]) ?(?P<right>\{\}|\d+)")
"""An operator's text when it is written with a symbol, such as `{} + {}` or `{}**2`."""

INFIX_OPERATORS = {
    match["symbol"]: operator
    for operator in OPERATORS.values()
    if operator.arity == 2 and (match := INFIX_TEXT.fullmatch(operator.text))
}

BARE_NAME = r"[^\W\d]\w*"
QUOTED_NAME = r"`(?:[^`\\]|\\.)*`"

_ESCAPE = re.compile(r"\\([`\\]|[nrt]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})")


def written_name(name: str) -> str:
    """A variable's name as a formula shows it: in backticks, unless it is a plain identifier."""
    if name != "pi" and name.isidentifier() and re.fullmatch(BARE_NAME, name):
        return name
    return "`" + "".join(map(_escaped, name)) + "`"


def unquoted_name(quoted: str) -> str:
    """The name inside backticks. A backslash that starts no escape stands for itself."""
    return _ESCAPE.sub(_unescaped, quoted[1:-1])


def _escaped(character: str) -> str:
    if character in "`\\":
        return "\\" + character
    return character if character.isprintable() else character.encode("unicode_escape").decode()


def _unescaped(escape: re.Match[str]) -> str:
    return "`" if escape[1] == "`" else escape[0].encode().decode("unicode_escape")
