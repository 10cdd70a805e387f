"""Tell the line that names the columns from the titles above it and the data below."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from eqscout.errors import InputError
from eqscout.tables.numbers import MISSING, Raw, as_text, is_number

SAMPLE_LINES = 200
"""The header is looked for among this many lines that are not blank."""

_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")


class Line(NamedTuple):
    number: int
    cells: Sequence[Raw]

    @property
    def filled(self) -> set[int]:
        return {position for position, cell in enumerate(self.cells) if cell != ""}

    @property
    def numeric(self) -> set[int]:
        return {position for position, cell in enumerate(self.cells) if is_number(cell)}

    @property
    def is_comment(self) -> bool:
        """Whether it starts with a `#` that is not that of a spreadsheet's error, such as `#N/A`."""
        return _COMMENT.match(as_text(self.cells[0])) is not None


class Header(NamedTuple):
    line: int
    names: list[str]
    """With "" for a column that has no name."""
    last_line: int
    """The data come after this line, which differs from `line` if there is a row of units."""
    notes: list[str]

    @property
    def width(self) -> int:
        """The number of columns up to the last one that has a name."""
        return max(position for position, name in enumerate(self.names, 1) if name)


def header_position(sample: Sequence[Line]) -> int:
    """The line of words that best covers the columns of the first full line of numbers."""
    numeric = [set() if line.is_comment else line.numeric for line in sample]
    first_full = max(range(len(sample)), key=lambda position: len(numeric[position]))
    if not numeric[first_full]:
        return max(range(len(sample)), key=lambda position: len(sample[position].filled))
    data = sample[first_full]
    best, best_fit = 0, (0, False, False)
    for position, line in enumerate(sample[: first_full + 1]):
        starts_with_number = min(line.filled) in numeric[position]
        if starts_with_number and 2 * len(line.filled) >= len(data.filled) and best_fit[0]:
            break
        if line is data and best_fit[0] > 1:
            break
        names = len((line.filled - numeric[position]) & data.filled)
        fit = (names, len(line.cells) == len(data.cells), not line.is_comment)
        # Of two that fit alike, the later wins only if it is set apart, as from the details of an export.
        set_apart = line.number > sample[position - 1].number + 1 or sample[best].is_comment
        if fit > best_fit or (fit == best_fit and set_apart and not numeric[position]):
            best, best_fit = position, fit
    return best


def find_header(sample: Sequence[Line], unit: str) -> Header:
    """`sample` holds the first lines that are not blank, and `unit` is what messages call one."""
    if not sample:
        raise InputError("it is empty")
    position = header_position(sample)
    line = sample[position]
    below = [other for other in sample[position + 1 :] if not other.is_comment]
    names = [as_text(cell) for cell in line.cells]
    if line.filled == line.numeric:
        raise InputError(f"{unit} {line.number} holds numbers, but a {unit} above must name the columns")
    notes = [f"Skipped what is above the column names in {unit} {line.number}."] if position else []
    last_line = line.number
    if _is_second_header(below):
        last_line = below[0].number
        words = [as_text(cell) for cell in below[0].cells if cell != ""]
        if not all(map(_BRACKETED.fullmatch, words)):
            raise InputError(
                f"{unit}s {line.number} and {last_line} both hold words above the numbers, such as "
                f"{words[-1]!r}; keep one {unit} of column names, and put any units in brackets"
            )
        notes.append(f"Skipped the units in {unit} {last_line}.")
    check_distinct(names)
    return Header(line.number, names, last_line, notes)


def check_distinct(names: Sequence[str]) -> None:
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}")


def _is_second_header(lines: Sequence[Line]) -> bool:
    if len(lines) < 2 or lines[0].numeric:
        return False
    words = {position: as_text(cell) for position, cell in enumerate(lines[0].cells) if cell not in MISSING}
    above_numbers = [words[position] for position in lines[1].numeric & words.keys()]
    return len(above_numbers) > 1 or any(map(_BRACKETED.fullmatch, above_numbers))
