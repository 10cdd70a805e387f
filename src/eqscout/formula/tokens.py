"""Cut the text of a formula into numbers, names and symbols."""

import re
from typing import NamedTuple

from eqscout.errors import InputError
from eqscout.formula.syntax import BARE_NAME, QUOTED_NAME

_TOKEN = re.compile(
    rf"""
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<name>{BARE_NAME})
    | (?P<quoted>{QUOTED_NAME})
    | (?P<symbol>\*\*|[-+*/^(),])
    | (?P<stray>\S)
    """,
    re.VERBOSE | re.DOTALL,
)

_ADVICE = {
    "`": "this backtick is never closed",
    "=": "'=' is not arithmetic; give only the right-hand side",
    ".": "'.' is not arithmetic; write functions without a module, as in exp(x)",
}


class Token(NamedTuple):
    kind: str
    """One of number, name, quoted, symbol and end."""
    text: str
    position: int
    """Of its first character, counted from 1."""

    def error(self, cause: str) -> InputError:
        return InputError(f"Cannot read the formula at character {self.position}: {cause}.")


def tokenize(text: str) -> list[Token]:
    """The tokens in order, with one of kind `end` after them."""
    tokens = [Token(str(match.lastgroup), match[0], match.start() + 1) for match in _TOKEN.finditer(text)]
    for token in tokens:
        if token.kind == "stray":
            general = f"{token.text!r} is not arithmetic; if it is part of a name, put the name in backticks"
            raise token.error(_ADVICE.get(token.text, general))
    return [*tokens, Token("end", "", len(text) + 1)]
