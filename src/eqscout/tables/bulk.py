"""Read long text at the speed of pandas, with the answers of `Text.grid`.

The first lines show where the data start and what the decimal mark is. Columns that pandas cannot read as
numbers stay raw, and whatever it cannot parse is left to `Text`, which knows what to tell the user.
"""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from eqscout.errors import InputError
from eqscout.tables.dialect import WIDE_SPACES, is_spaced
from eqscout.tables.grid import Column, Grid
from eqscout.tables.guard import unguarded
from eqscout.tables.header import SAMPLE_LINES
from eqscout.tables.limits import CELLS, FILE_BYTES, HELD_BYTES, ROWS, check_size, excess
from eqscout.tables.numbers import MISSING, Marks, Raw, table_marks
from eqscout.tables.quoting import separators_between_cells
from eqscout.tables.text import Text

_LONG_BYTES = 200_000


def text_grid(text: Text) -> Grid:
    _check_length(io.BytesIO(text.utf8), len(text.utf8), text)
    is_long = len(text.utf8) > _LONG_BYTES
    return (
        is_long and _grid(text, io.BytesIO(text.utf8), "utf-8", b'"' in text.utf8, lambda: text)
    ) or text.grid()


def plain_file_grid(path: Path) -> Grid | None:
    """The grid of a long file, which pandas reads in place and on several cores."""
    if not path.is_file() or not _LONG_BYTES < path.stat().st_size <= FILE_BYTES:
        return None
    with path.open("rb") as file:
        start = file.read(_LONG_BYTES) + file.readline(_LONG_BYTES)
    if b"\0" in start or not start.endswith(b"\n"):
        return None
    try:
        head = Text(start)
    except InputError:
        return None
    found = {mark for block in _blocks(path) for mark in (b'"', b"\0") if mark in block}
    if b"\0" in found:
        return None
    _check_length(path, path.stat().st_size, head)
    return _grid(head, path.resolve(), head.encoding, b'"' in found, lambda: _whole_text(path))


def _whole_text(path: Path) -> Text:
    check_size(path.stat().st_size, HELD_BYTES)
    return Text(path.read_bytes())


def _blocks(source: Path | io.BytesIO, start: int = 0) -> Iterator[bytes]:
    """Each goes on to the end of its last line, unless that is very long."""
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
        file.seek(start)
        yield from iter(lambda: file.read(_LONG_BYTES) + file.readline(_LONG_BYTES), b"")


def _check_length(source: Path | io.BytesIO, size: int, head: Text) -> None:
    """Counting lines takes time, and is needless in a file with fewer bytes than cells are allowed."""
    width = head.header.width
    if size > min(ROWS * width, CELLS):
        for lines in accumulate(block.count(b"\n") for block in _blocks(source)):
            if fault := excess(lines - head.header.last_line, width):
                raise InputError(f"it has {fault}")


def _grid(
    head: Text, source: Path | io.BytesIO, encoding: str, has_quotes: bool, whole: Callable[[], Text]
) -> Grid | None:
    if head.separator == WIDE_SPACES or (is_spaced(head.separator) and has_quotes):
        return None
    try:
        sample = head.grid(SAMPLE_LINES)
        columns = sample.spellings()
        marks = table_marks(columns, Marks())
        decimal = next(iter(marks.decimal)) if len(marks.decimal) == 1 else head.usual_mark
        raw = [at for at, column in enumerate(columns) if not column.is_numeric or decimal in marks.thousands]
        frame = _parse(head, source, encoding, decimal, len(columns), raw)
    except (ValueError, pd.errors.ParserWarning):  # Errors of input, parsing and decoding alike.
        return None
    if frame.iloc[-1:].isna().all(axis=None):  # Blank lines at the end are no reason to go through them all.
        frame = frame.loc[: frame.last_valid_index()]
    first = head.header.last_line + 1
    lines: Sequence[int] = range(first, first + len(frame))
    # pandas pads short lines and forgives stray quotes. If either may have happened, go through the lines.
    if not _is_regular(frame, head, source, has_quotes):
        lines = [line.number for line in whole().body() if line.number in lines]
        frame = frame.iloc[np.array(lines, dtype=np.intp) - first]
    cells = [_column(column) for _, column in frame.items()]
    return replace(sample, columns=cells, lines=lines, marks=marks)


def _is_regular(frame: pd.DataFrame, head: Text, source: Path | io.BytesIO, has_quotes: bool) -> bool:
    """Empty cells at the end of a line are real ones if no separator is missing from the file."""
    gaps = frame[frame[head.header.width - 1].isna()]
    if gaps.empty and not has_quotes:
        return True
    if is_spaced(head.separator) or gaps.isna().all(axis="columns").any():
        return False
    above = sum(map(len, next(_blocks(source)).splitlines(keepends=True)[: head.header.last_line]))
    return separators_between_cells(_blocks(source, above), head.separator) == frame.size - len(frame)


def _parse(
    head: Text, source: Path | io.BytesIO, encoding: str, decimal: str, width: int, raw: list[int]
) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        return pd.read_csv(
            source,
            encoding=encoding,
            compression=None,
            sep=r"\s+" if is_spaced(head.separator) else head.separator,
            decimal="." if decimal == head.separator else decimal,
            header=None,
            names=list(range(width)),
            index_col=False,
            dtype=dict.fromkeys(raw, object) or None,
            skiprows=head.header.last_line,
            skip_blank_lines=False,
            skipinitialspace=True,
            keep_default_na=False,
            na_values=list(MISSING),
        )


def _column(column: "pd.Series[Any]") -> Column:
    if column.dtype.kind in "iuf":
        values = column.to_numpy(dtype=np.float64)
        values.flags.writeable = True  # The frame is dropped, so its memory is ours without a copy.
        return values
    return [_raw(cell) for cell in column.to_numpy(dtype=object, na_value="")]


def _raw(cell: object) -> Raw:
    """pandas reads in blocks, so a column may be numbers in one and text in the next."""
    return float(cell) if isinstance(cell, float) else unguarded(str(cell).strip())
