"""CSV, TSV and text with spaces between the cells."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

from eqscout.errors import InputError
from eqscout.tables.dialect import find_separator, is_spaced, lines_of
from eqscout.tables.grid import Grid, grid_of, split_header
from eqscout.tables.header import Header, Line, check_distinct

_GUESSED_ENCODINGS = ("windows-1252", "iso-8859-1")
"""A table has too few words for a detector to tell 8-bit encodings apart, or even one from UTF-8."""

_EXCEL_BLOCK = 16
"""Excel may drop the last separators from a block of this many lines, if its last columns are empty."""


class Text:
    """A table in text, with its header found."""

    def __init__(self, data: bytes) -> None:
        text, self.encoding = _decoded(data)
        self.utf8 = text.removeprefix("\ufeff").rstrip("\r\n\x1a").encode()
        self.separator = find_separator(self.utf8)
        # Files have semicolons because their decimal mark is the comma.
        self.usual_mark = "," if self.separator == ";" else "."
        self.header = self._header()
        if self.encoding in _GUESSED_ENCODINGS:
            self.header.notes.append(
                f"Read as {self.encoding} text. If names look wrong, save it as 'CSV UTF-8'."
            )

    def body(self) -> Iterator[Line]:
        """The lines of data, each checked to have a cell for every column."""
        width, spaced = self.header.width, is_spaced(self.separator)
        lines = (line for line in lines_of(self.utf8, self.separator) if line.number > self.header.last_line)
        for block_number, group in groupby(lines, key=lambda line: (line.number - 1) // _EXCEL_BLOCK):
            block = [line for line in group if not self._is_comment(line)]
            trimmed = block_number > 0 and not spaced and len({len(line.cells) for line in block}) == 1
            for line in block:
                if (len(line.cells) < width and not trimmed) or any(line.cells[len(self.header.names) :]):
                    raise self._ragged(line)
            yield from block

    def grid(self, rows: int | None = None) -> Grid:
        return replace(grid_of(self.header, islice(self.body(), rows), "line"), usual_mark=self.usual_mark)

    def _header(self) -> Header:
        header, _ = split_header(lines_of(self.utf8, self.separator), "line")
        if is_spaced(self.separator):
            header.names[0] = header.names[0].removeprefix("#")
            check_distinct(header.names)
        return header

    def _is_comment(self, line: Line) -> bool:
        """Among full lines of a CSV file, a `#` starts a sample's label."""
        return line.is_comment and (is_spaced(self.separator) or len(line.cells) < self.header.width)

    def _ragged(self, line: Line) -> InputError:
        found, expected = len(line.cells), len(self.header.names)
        advice = ""
        if is_spaced(self.separator):
            advice = "; where spaces separate cells, write NA in an empty one and quote a name with spaces"
        elif found > expected and self.separator == ",":
            advice = "; if its numbers have decimal commas, separate the cells with semicolons"
        cells = "1 cell" if found == 1 else f"{found} cells"
        header = f"the header on line {self.header.line}"
        return InputError(f"line {line.number} has {cells}, but {header} has {expected}{advice}")


def _decoded(data: bytes) -> tuple[str, str]:
    """The text and its encoding: the one that a byte-order mark gives, or else the first that fits."""
    from bs4 import UnicodeDammit

    if data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):  # The library would log these as undecodable.
        raise InputError("it is empty")
    decoded = UnicodeDammit(data, user_encodings=["utf-8", *_GUESSED_ENCODINGS])
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise InputError("it is not text in a known encoding; save it as 'CSV UTF-8' or .xlsx")
    return text, decoded.original_encoding or "utf-8"
