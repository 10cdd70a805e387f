"""Match a name that someone typed to a name in a file."""

import unicodedata
from collections.abc import Collection

from eqscout.errors import InputError, UnknownNameError
from eqscout.tables.guard import unguarded


def match_name(name: str, names: Collection[str]) -> str | None:
    """The name itself if it is among `names`, or else the one that differs only in letter case or spacing."""
    if name in names:
        return name
    for key in (_spaced_alike, lambda text: _spaced_alike(text).casefold()):
        matches = [other for other in names if key(other) == key(name)]
        if len(matches) > 1:
            raise InputError(f"{name!r} could mean {' or '.join(map(repr, matches))}; spell it exactly.")
        if matches:
            return matches[0]
    return None


def required_name(kind: str, name: str, names: Collection[str]) -> str:
    match = match_name(name, names)
    if match is None:
        raise UnknownNameError.among(kind, name, names)
    return match


def _spaced_alike(name: str) -> str:
    # Keyboards differ on which µ or bracket they type, NumPy starts its header with "# ", and a CSV sheet of
    # ours that is saved as a workbook keeps its apostrophes.
    return "".join(unicodedata.normalize("NFKC", unguarded(name)).removeprefix("# ").split())
