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
from eqscout.tables.limits import COLUMNS, LINE_LENGTH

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
    stream = _short_lines(text)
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
            if len(record) > COLUMNS:
                raise InputError(f"line {number} has more than the limit of {COLUMNS:,} columns")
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
    spaced = max(
        _SPACED_CELL, key=lambda spaces: (_lead(samples[spaces]), _share_of_numbers(samples[spaces]))
    )
    # Any sentence has spaces, so they count as separators only beside numbers.
    candidates = [*_DELIMITERS, spaced] if _share_of_numbers(samples[spaced]) else list(_DELIMITERS)
    if plausible := [separator for separator in candidates if sum(_agreement(samples[separator])) > 1]:
        return max(plausible, key=lambda separator: _lead(samples[separator]))
    # The table has one column, has no rows or is ragged. In the last case, the message should make sense.
    best = max(candidates, key=lambda separator: _split_lines(samples[separator], separator))
    return best if _split_lines(samples[best], best) else ","


def _short_lines(text: bytes) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", errors="replace")
    for number, line in enumerate(iter(lambda: stream.readline(LINE_LENGTH + 1), ""), 1):
        if len(line) > LINE_LENGTH:
            raise InputError(f"line {number} is longer than the limit of {LINE_LENGTH:,} characters")
        yield line


def _spaced_cells(line: str, separator: str) -> list[str]:
    """The `#` of a comment sticks to its first word, so that a header in a comment lines up with the data."""
    return [cell.strip('"') for cell in _SPACED_CELL[separator].findall(_COMMENT.sub("#", line))]


def _sample(text: bytes, separator: str) -> list[Line]:
    sample = []
    with suppress(InputError):
        for line in islice(lines_of(text[:_SAMPLE_BYTES], separator), SAMPLE_LINES):
            sample.append(line)
    return sample


def _agreement(sample: list[Line]) -> list[bool]:
    """For the header and each line below it, whether it has the header's columns and they are several."""
    if not sample:
        return []
    position = header_position(sample)
    width = max(sample[position].filled) + 1
    return [width > 1 and max(line.filled) < width <= len(line.cells) for line in sample[position:]]


def _lead(sample: list[Line]) -> int:
    return sum(1 if agrees else -1 for agrees in _agreement(sample))


def _share_of_numbers(sample: list[Line]) -> float:
    split = [line for line in sample if len(line.cells) > 1]
    return sum(len(line.numeric) for line in split) / max(sum(len(line.cells) for line in split), 1)


def _split_lines(sample: list[Line], separator: str) -> int:
    return sum(len(line.numeric if is_spaced(separator) else line.cells) > 1 for line in sample)
