"""How the campaign commands speak of runs, and of each other."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from eqscout.cli.output import print_json, print_lines

if TYPE_CHECKING:
    from eqscout.campaign import Proposal

_IDS_LISTED = 12


def answer(value: Any, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        print_lines(list(lines))


def command_line(*words: object) -> str:
    """Ready to be pasted into the user's shell."""
    texts = ["eqscout", *map(str, words)]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def runs(ids: Sequence[int]) -> str:
    listing = ", ".join(map(str, ids[:_IDS_LISTED]))
    others = f" and {len(ids) - _IDS_LISTED:,} more" if len(ids) > _IDS_LISTED else ""
    return f"run {listing}" if len(ids) == 1 else f"runs {listing}{others}"


def proposal_values(proposals: Iterable["Proposal"]) -> list[dict[str, Any]]:
    return [
        {"id": each.id, "point": each.point} | ({"repeats": each.repeats} if each.repeats else {})
        for each in proposals
    ]


def proposal_lines(proposals: Sequence["Proposal"]) -> list[str]:
    """Every digit is shown, since the result will be recorded at exactly these settings."""
    cells = [
        [str(each.id), *(f"{name}={value!r}" for name, value in each.point.items())] for each in proposals
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            [*map(str.ljust, row, widths), f"(repeats run {each.repeats})" * bool(each.repeats)]
        ).rstrip()
        for each, row in zip(proposals, cells, strict=True)
    ]
