"""A table as a DataFrame."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

from eqscout.errors import InputError
from eqscout.tables.grid import Column
from eqscout.tables.limits import FILE_BYTES
from eqscout.tables.numbers import MISSING, Raw, Spellings, as_text
from eqscout.tables.source import STANDARD_INPUT, Source, naming, read_grid

if TYPE_CHECKING:
    import pandas as pd

NOTES = "eqscout.notes"
"""The key in `DataFrame.attrs` of the sentences that say what the reader skipped."""

_NOT_FINITE = dict.fromkeys(MISSING, math.nan) | {
    sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "Inf", "INF", "Infinity")
}


def read_table(path: Source, *, sheet: str | None = None) -> "pd.DataFrame":
    """A table from a CSV, TSV, text, .xlsx or Parquet file, or from standard input if `path` is "-".

    Columns of numbers become float64, with NaN for an empty cell, and other columns stay text. The index is
    each row's number as a spreadsheet shows it, so that a message can point to a cell.
    """
    import pandas as pd

    from eqscout.tables.bulk import plain_file_grid, text_grid

    with naming("read", path):
        grid = plain_file_grid(Path(path)) if sheet is None and path != STANDARD_INPUT else None
        grid = (grid or read_grid(path, sheet, FILE_BYTES, text_grid)).named()
        if not grid.lines:
            raise InputError("it has a header but no rows")
        columns = map(_converted, grid.columns, grid.spellings())
    table = pd.DataFrame(dict(zip(grid.names, columns, strict=True)), index=pd.Index(grid.lines), copy=False)
    table.attrs[NOTES] = tuple(grid.notes)
    return table


def _converted(column: Column, spellings: Spellings) -> "Column | list[float] | list[str | None]":
    if not isinstance(column, list):
        return column
    numbers = _NOT_FINITE | spellings.values
    try:
        return [numbers[cell] if isinstance(cell, str) else cell for cell in column]
    except KeyError:
        return [_as_text(cell, spellings) for cell in column]


def _as_text(cell: Raw, spellings: Spellings) -> str | None:
    """Numbers beside a stray word are spelt as Python does, so that only the word is found at fault."""
    if cell in MISSING:
        return None
    if isinstance(cell, str) and spellings.is_numeric and not cell.isdecimal():
        return as_text(spellings.values.get(cell, cell))
    return as_text(cell)
