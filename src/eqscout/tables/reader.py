"""The one way in for a table on disk."""

import io
import os
from pathlib import Path

import pandas as pd

from eqscout.errors import InputError
from eqscout.tables.layout import find_layout
from eqscout.tables.numbers import with_numbers


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """A UTF-8 CSV file whose first line names the columns.

    Cells are separated by commas, semicolons, tabs or bars. Columns of numbers become float64, with NaN
    for an empty cell, and other columns stay text. The index is each row's number as a spreadsheet shows it,
    so that a message can point to a cell.
    """
    try:
        return _parse(_text(Path(path)))
    except InputError as error:
        raise InputError(f"Cannot read {os.fspath(path)!r}: {error}.") from None


def _text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(str(error.strerror).lower()) from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as 'CSV UTF-8'") from None
    if "\0" in text:
        raise InputError("it is not a text file; save it as 'CSV UTF-8'")
    return text


def _parse(text: str) -> pd.DataFrame:
    layout = find_layout(text)
    cells = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=layout.separator,
        header=None,
        skiprows=layout.skipped_rows,
        skipinitialspace=True,
        low_memory=False,
        # Where commas do not separate cells, the whole table decides what a comma or a point means.
        dtype=None if layout.separator == "," else str,
    )
    cells.index = pd.RangeIndex(layout.rows).difference(layout.skipped_rows) + 1
    table = with_numbers(cells, layout.separator)
    for position, name in enumerate(layout.names):
        if not name and not _is_filler(table[position], is_first=position == 0):
            raise InputError(f"column {position + 1} has no name; the first line must name every column")
    return table.set_axis(layout.names, axis="columns").drop(columns="", errors="ignore")


def _is_filler(column: pd.Series, is_first: bool) -> bool:
    """An empty column, as spreadsheets leave, or the row numbers that pandas and R write first."""
    row_numbers = (list(range(start, start + len(column))) for start in (0, 1))
    return bool(column.isna().all()) or (is_first and column.tolist() in row_numbers)
