"""Find and check the shape of a CSV text. pandas would pad short rows and rename repeated columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from eqscout.errors import InputError
from eqscout.tables.numbers import NUMBER

_SEPARATORS = "\t;|,"
"""The comma is last, because it also occurs inside names and numbers."""

_SAMPLE_ROWS = 20


class Layout(NamedTuple):
    separator: str
    names: list[str]
    rows: int
    skipped_rows: list[int]
    """The header and the blank rows, counted from 0."""


class _Row(NamedTuple):
    number: int
    line: int
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()


def find_layout(text: str) -> Layout:
    separator = max(_SEPARATORS, key=lambda candidate: _rows_split_by(candidate, text))
    if not _rows_split_by(separator, text):
        separator = ","
    header = None
    skipped, data_rows = [], 0
    for row in _rows(text, separator):
        if row.is_blank:
            skipped.append(row.number)
        elif header is None:
            header = row
            skipped.append(row.number)
        else:
            _check_width(row, header, separator)
            data_rows += 1
    if header is None:
        raise InputError("it is empty")
    names = _names(header)
    if not data_rows:
        raise InputError("it has a header but no rows")
    return Layout(separator, names, len(skipped) + data_rows, skipped)


def _rows(text: str, separator: str, strict: bool = True) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for number, cells in enumerate(reader):
            yield _Row(number, line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} has a misplaced or unclosed quotation mark ({error})") from None


def _rows_split_by(separator: str, text: str) -> int:
    filled = (row for row in _rows(text[:100_000], separator, strict=False) if not row.is_blank)
    return sum(len(row.cells) > 1 for row in islice(filled, _SAMPLE_ROWS))


def _check_width(row: _Row, header: _Row, separator: str) -> None:
    found, expected = len(row.cells), len(header.cells)
    if found == expected == 1 and len(words := row.cells[0].split()) > 1 and all(map(_is_number, words)):
        raise InputError(f"line {row.line} separates its numbers with spaces; use commas, semicolons or tabs")
    if found == expected:
        return
    advice = ""
    if expected == 1:
        advice = "; the first line must name the columns, so remove any title above them"
    elif found > expected and separator == ",":
        advice = "; if its numbers have decimal commas, separate the cells with semicolons"
    cells = "1 cell" if found == 1 else f"{found} cells"
    raise InputError(
        f"line {row.line} has {cells}, but the header on line {header.line} has {expected}{advice}"
    )


def _names(header: _Row) -> list[str]:
    names = [cell.strip() for cell in header.cells]
    given = list(filter(None, names))
    if all(map(_is_number, given)):
        raise InputError(f"line {header.line} holds numbers, but the first line must name the columns")
    name, count = Counter(given).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} columns are named {name!r}")
    return names


def _is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell) is not None
