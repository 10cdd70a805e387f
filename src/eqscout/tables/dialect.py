"""Split text into cells, and find out what separates them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from eqscout.errors import InputError
from eqscout.tables.guard import unguarded
from eqscout.tables.header import SAMPLE_LINES, Line, header_position

SPACES = " "
WIDE_SPACES = "  "
"""Two or more spaces, as in aligned columns whose names have spaces in them."""

_DELIMITERS = "\t;|,"
"""The comma is last, because it also occurs inside names and numbers."""

_SPACED_CELL = {
    SPACES: re.compile(r'"[^"]*"|[^\s(\[]\S*(?: [(\[][^\s)\]]*[)\]])?|\S+'),  # `T (K)` is one cell.
    WIDE_SPACES: re.compile(r"\S+(?: \S+)*"),
}
_DECLARATION = re.compile(rb'"?sep=([\t;|,:])"?[\t;, ]*(?:[\r\n]|\Z)', re.IGNORECASE)
_COMMENT = re.compile(r"\A\s*#+\s*")
_SAMPLE_BYTES = 1_000_000


def is_spaced(separator: str) -> bool:
    return separator in _SPACED_CELL


def lines_of(text: bytes, separator: str) -> Iterator[Line]:
    """The lines of UTF-8 text that are not blank. They are numbered as in a spreadsheet."""
    stream = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", errors="replace")
    number = 0
    if _DECLARATION.match(text):
        number = 1
        next(stream)
    if is_spaced(separator):
        records: Iterator[list[str]] = (_spaced_cells(line, separator) for line in stream)
    else:
        records = csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True)
    has_quotes = b"'" in text
    try:
        for record in records:
            number += 1
            cells = list(map(str.strip, record))
            if any(cells) and not cells[0].startswith("```"):
                yield Line(number, list(map(unguarded, cells)) if has_quotes else cells)
    except csv.Error as error:
        if "limit" in str(error):
            limit = csv.field_size_limit()
            cause = f"an unclosed quotation mark, or a cell of more than {limit:,} characters"
        else:
            cause = "a misplaced or unclosed quotation mark"
        raise InputError(f"line {number + 1} has {cause}") from None


def find_separator(text: bytes) -> str:
    """The one that gives the most lines as many cells as the header has."""
    if declaration := _DECLARATION.match(text):
        return declaration[1].decode()
    samples = {separator: _sample(text, separator) for separator in (*_DELIMITERS, *_SPACED_CELL)}
    # Any sentence has spaces, so they count as separators only beside numbers.
    candidates = [
        separator
        for separator, sample in samples.items()
        if any(len(line.cells) > 1 and (line.numeric or not is_spaced(separator)) for line in sample)
    ]
    best = max(candidates, key=lambda separator: _agreeing_lines(samples[separator]), default=",")
    if _agreeing_lines(samples[best]) > 1:
        return best
    # The table has one column or is ragged. In the second case, choose so that the message makes sense.
    return max([*candidates, ","], key=lambda separator: _split_lines(samples[separator], separator))


def _spaced_cells(line: str, separator: str) -> list[str]:
    """The `#` of a comment sticks to its first word, so that a header in a comment lines up with the data."""
    return [cell.strip('"') for cell in _SPACED_CELL[separator].findall(_COMMENT.sub("#", line))]


def _sample(text: bytes, separator: str) -> list[Line]:
    sample = []
    with suppress(InputError):
        for line in islice(lines_of(text[:_SAMPLE_BYTES], separator), SAMPLE_LINES):
            sample.append(line)
    return sample


def _agreeing_lines(sample: list[Line]) -> int:
    if not sample:
        return 0
    position = header_position(sample)
    width = max(sample[position].filled) + 1
    return sum(max(line.filled) < width <= len(line.cells) for line in sample[position:]) if width > 1 else 0


def _split_lines(sample: list[Line], separator: str) -> int:
    if is_spaced(separator):
        return sum(len(line.numeric) > 1 for line in sample) or -1
    return sum(len(line.cells) > 1 for line in sample)
