"""The exceptions that eqscout raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

_LONGEST_NAME = 200


class EqscoutError(Exception):
    """A failure whose message is one line, meant for the user."""

    points: Any = None
    """If it ended a run of `discover`, a DataFrame of the measurements taken until then."""


class InputError(EqscoutError, ValueError):
    """Something that the user gave cannot be used."""


class UnknownNameError(InputError):
    """A name is not among the known ones. The message suggests the nearest."""

    @classmethod
    def among(cls, kind: str, name: object, known: Iterable[str]) -> "UnknownNameError":
        choices = list(known)
        by_lower_case = {choice.lower(): choice for choice in choices}
        nearest = get_close_matches(str(name)[:_LONGEST_NAME].lower(), by_lower_case, n=1, cutoff=0.5)
        hint = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
        listing = ", ".join(map(_quoted, choices[:30])) + (", ..." if len(choices) > 30 else "")
        return cls(f"Unknown {kind} {_quoted(name)}.{hint} The choices are {listing}.")


def _quoted(name: object) -> str:
    return repr(name[:_LONGEST_NAME] + "..." if isinstance(name, str) and len(name) > _LONGEST_NAME else name)
