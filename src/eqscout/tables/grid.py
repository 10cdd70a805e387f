"""Named columns of raw cells: what every kind of file is turned into."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING, TypeAlias

from eqscout.errors import InputError
from eqscout.tables.header import SAMPLE_LINES, Header, Line, find_header
from eqscout.tables.numbers import AmbiguousNumberError, Marks, Raw, Spellings, as_text, is_number, spellings

if TYPE_CHECKING:
    from eqscout.arrays import Floats

Column: TypeAlias = "list[Raw] | Floats"
"""An array, with NaN for an empty cell, if a library has read the column as numbers."""


@dataclass(frozen=True)
class Grid:
    names: Sequence[str]
    columns: Sequence[Column]
    lines: Sequence[int]
    unit: str
    """What the user calls one of `lines`: "line" or "row"."""
    notes: Sequence[str] = ()
    usual_mark: str = "."
    marks: Marks = field(default_factory=Marks)
    """What the columns that are arrays showed while they were text."""

    def named(self) -> "Grid":
        """Without the empty columns that spreadsheets leave, and the index that pandas and R write first."""
        notes = list(self.notes)
        for position, (name, column) in enumerate(zip(self.names, self.columns, strict=True)):
            cells = [] if name else raw_cells(column)
            filled = [(line, cell) for line, cell in zip(self.lines, cells, strict=False) if cell != ""]
            if not filled:
                continue
            if not any(self.names[:position]) and all(_is_label(cell) for _, cell in filled):
                notes.append(f"Left out column {position + 1}: it has no name, so it is taken for an index.")
            elif not any(is_number(cell) for _, cell in filled):
                notes.append(f"Left out column {position + 1}: it has no name, and holds text.")
            else:
                line, cell = next((line, cell) for line, cell in filled if is_number(cell))
                raise InputError(
                    f"column {position + 1} has no name, but holds {as_text(cell)!r} in {self.unit} {line}; "
                    "name it or remove it"
                )
        columns = [column for name, column in zip(self.names, self.columns, strict=True) if name]
        return replace(self, names=list(filter(None, self.names)), columns=columns, notes=notes)

    def spellings(self) -> Sequence[Spellings]:
        texts = [column if isinstance(column, list) else [] for column in self.columns]
        try:
            return spellings(texts, self.usual_mark, self.marks)
        except AmbiguousNumberError as error:
            line = self.lines[texts[error.column].index(error.text)]
            raise InputError(
                f"{error.text!r} in {self.unit} {line} of column {self.names[error.column]!r} could be "
                "a decimal or a number of thousands; drop the thousands separator, or add a 0 to the decimals"
            ) from None


def raw_cells(column: Column) -> list[Raw]:
    if isinstance(column, list):
        return column
    return [value if value == value else "" for value in column.tolist()]


def split_header(lines: Iterator[Line], unit: str) -> tuple[Header, Iterator[Line]]:
    """The header of lines that are not blank, and the lines of data."""
    sample = list(islice(lines, SAMPLE_LINES))
    header = find_header(sample, unit)
    return header, chain((line for line in sample if line.number > header.last_line), lines)


def grid_of(header: Header, body: Iterable[Line], unit: str) -> Grid:
    lines = list(body)
    columns = list(zip_longest(header.names, *(line.cells for line in lines), fillvalue=""))
    names = [as_text(column[0]) for column in columns]
    numbers = [line.number for line in lines]
    return Grid(names, [list(column[1:]) for column in columns], numbers, unit, header.notes)


def _is_label(cell: Raw) -> bool:
    return as_text(cell).isdecimal() or not is_number(cell)
