"""A table cell by cell, with its words and gaps kept, for callers that give those a meaning."""

import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from eqscout.errors import InputError
from eqscout.tables.grid import raw_cells
from eqscout.tables.limits import CELLS_BYTES
from eqscout.tables.names import match_name, required_name
from eqscout.tables.numbers import Raw, as_text
from eqscout.tables.source import Source, naming, read_grid, source_name
from eqscout.tables.text import Text

Cell: TypeAlias = float | str | None
"""A finite number, a word, or None if the cell is empty."""


@dataclass(frozen=True)
class Row:
    line: int
    place: str
    """For messages, such as "line 7 of 'next.csv'"."""
    cells: Mapping[str, Cell]
    written: Mapping[str, Raw]

    def __getitem__(self, column: str) -> Cell:
        return self.cells[column]

    def text(self, column: str) -> str:
        """The cell as it was typed, even if it spells a number."""
        return as_text(self.written[column])

    def number(self, column: str) -> float | None:
        cell = self.cells[column]
        if isinstance(cell, str):
            raise InputError(f"In {self.place}, {column!r} is {reprlib.repr(cell)}, not a finite number.")
        return cell


@dataclass(frozen=True)
class Cells:
    source: str
    """The file as messages name it."""
    names: tuple[str, ...]
    rows: tuple[Row, ...]
    notes: tuple[str, ...]
    """What was skipped, in sentences."""

    def find(self, name: str) -> str | None:
        return match_name(name, self.names)

    def column(self, name: str) -> str:
        try:
            return required_name("column", name, self.names)
        except InputError as error:
            raise type(error)(f"In {self.source}: {error}") from None


def read_cells(path: Source, *, sheet: str | None = None) -> Cells:
    """The rows of a file that `read_table` could read, or of one that has only a header."""
    with naming("read", path):
        grid = read_grid(path, sheet, CELLS_BYTES, Text.grid).named()
        numbers = [column.values for column in grid.spellings()]
    source = source_name(path)
    rows = []
    for line, *raws in zip(grid.lines, *map(raw_cells, grid.columns), strict=True):
        cells = dict(zip(grid.names, map(_cell, raws, numbers), strict=True))
        written = dict(zip(grid.names, raws, strict=True))
        rows.append(Row(line, f"{grid.unit} {line} of {source}", cells, written))
    return Cells(source, tuple(grid.names), tuple(rows), tuple(grid.notes))


def _cell(raw: Raw, numbers: Mapping[str, float]) -> Cell:
    value = numbers.get(raw, math.nan) if isinstance(raw, str) else raw
    return value if math.isfinite(value) else as_text(raw) or None
