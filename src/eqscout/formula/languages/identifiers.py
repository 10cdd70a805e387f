"""Users' names as identifiers. A name itself reaches source text only as a quoted literal."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from eqscout.errors import InputError

_PLAIN = "[A-Za-z][A-Za-z0-9_]*"
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER ([A-Z]+)")


def identifiers(names: Iterable[str], reserved: re.Pattern[str]) -> dict[str, str]:
    """A different one for each name. A name that is already fit for it is kept."""
    names = list(names)
    chosen = {name: name for name in names if re.fullmatch(_PLAIN, name) and not reserved.fullmatch(name)}
    for name in (name for name in names if name not in chosen):
        spelt = "".join(map(_spelt, unicodedata.normalize("NFKD", name)))
        word = "_".join(re.findall("[A-Za-z0-9]+", spelt)) or "x"
        word = word if word[0].isalpha() else f"x_{word}"
        while reserved.fullmatch(word) or word in chosen.values():
            word += "_"
        chosen[name] = word
    return {name: chosen[name] for name in names}


def checked_function_name(name: object, reserved: re.Pattern[str]) -> str:
    if not isinstance(name, str) or not re.fullmatch(_PLAIN, name) or reserved.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name the function. Use letters, digits and _, and no reserved word."
        )
    return name


def legend(words: Mapping[str, str], comment: str) -> list[str]:
    """Comments that say which name each changed one stands for."""
    return [f"{comment} {word} is {name!r}" for name, word in words.items() if word != name]


def _spelt(letter: str) -> str:
    if greek := _GREEK.fullmatch(unicodedata.name(letter, "")):
        return greek[2].lower() if greek[1] == "SMALL" else greek[2].capitalize()
    return "" if unicodedata.combining(letter) else letter
