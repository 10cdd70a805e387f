"""Read long text at the speed of pandas, with the answers of `Text.grid`."""

import io
import warnings
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from eqscout.errors import InputError
from eqscout.tables.dialect import SPACES, is_spaced
from eqscout.tables.grid import Column, Grid, grid_of
from eqscout.tables.guard import unguarded
from eqscout.tables.header import SAMPLE_LINES
from eqscout.tables.numbers import MISSING, Marks
from eqscout.tables.text import Text


def bulk_grid(text: Text) -> Grid:
    """The first lines show pandas the decimal mark. Columns that it cannot read as numbers stay raw."""
    header = text.header
    if is_spaced(text.separator) and (text.separator != SPACES or b'"' in text.utf8):
        return text.grid()
    sample = grid_of(header, islice(text.body(), SAMPLE_LINES), "line")
    try:
        columns = sample.spellings()
    except InputError:  # A later line may yet show what an ambiguous number means.
        return text.grid()
    marks = Marks()
    for column in columns:
        marks = marks.joined(column.marks) if column.is_numeric else marks
    decimal = next(iter(marks.decimal)) if len(marks.decimal) == 1 else text.usual_mark
    as_text = [at for at, column in enumerate(columns) if not column.is_numeric or decimal in marks.thousands]
    try:
        frame = _parse(text, len(columns), decimal, as_text)
    except (pd.errors.ParserError, pd.errors.ParserWarning):
        return text.grid()
    lines: Any = range(header.last_line + 1, header.last_line + 1 + len(frame))
    # pandas pads short lines and forgives stray quotes. If either may have happened, go through the lines.
    if _has_quotes_in_body(text) or frame[header.width - 1].isna().any():
        lines = [line.number for line in text.body()]
        frame = frame.iloc[np.array(lines, dtype=np.intp) - (header.last_line + 1)]
    cells = [_column(column) for _, column in frame.items()]
    return Grid(sample.names, cells, lines, "line", header.notes, text.usual_mark, marks)


def _has_quotes_in_body(text: Text) -> bool:
    last = text.utf8.rfind(b'"')
    return last >= 0 and len(text.utf8[: last + 1].splitlines()) > text.header.last_line


def _parse(text: Text, width: int, decimal: str, as_text: list[int]) -> pd.DataFrame:
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        return pd.read_csv(
            io.BytesIO(text.utf8),
            sep=r"\s+" if is_spaced(text.separator) else text.separator,
            decimal="." if decimal == text.separator else decimal,
            header=None,
            names=list(range(width)),
            index_col=False,
            dtype=dict.fromkeys(as_text, object),
            skiprows=text.header.last_line,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=list(MISSING),
            low_memory=False,
        )


def _column(column: "pd.Series[Any]") -> Column:
    if column.dtype.kind in "iuf":
        return column.to_numpy(dtype=np.float64)
    return [unguarded(str(cell).strip()) for cell in column.to_numpy(dtype=object, na_value="")]
