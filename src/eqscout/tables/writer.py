"""Write a sheet for a person to open in a spreadsheet."""

import codecs
import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from eqscout.errors import InputError
from eqscout.tables.files import write_file
from eqscout.tables.guard import guarded
from eqscout.tables.source import Source, naming

if TYPE_CHECKING:
    import pandas as pd

Value: TypeAlias = int | float | str | None

_NUMBER_WIDTH = 14
_MAX_WIDTH = 60
_BLOCK_ROWS = 4096
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def write_sheet(path: Source, names: Sequence[str], rows: Iterable[Sequence[Value]]) -> None:
    """Write a .csv, .tsv or .xlsx file, whole or not at all. None and NaN leave a cell empty."""
    table = _table(names, rows)
    with naming("write", path):
        suffix = Path(path).suffix.lower()
        if suffix not in (*_SEPARATORS, ".xlsx"):
            raise InputError("its name must end in .csv, .tsv or .xlsx")
        content = _workbook(table) if suffix == ".xlsx" else _text(table, _SEPARATORS[suffix])
    write_file(path, content)


def write_table(path: Source, table: "pd.DataFrame") -> None:
    """The same for a table that may be long. Its text is never all in memory."""
    if separator := _SEPARATORS.get(Path(path).suffix.lower()):
        write_file(path, text_blocks(table, separator))
    else:
        write_sheet(path, list(table.columns), table.itertuples(index=False))


def csv_content(names: Sequence[str], rows: Iterable[Sequence[Value]]) -> bytes:
    return _text(_table(names, rows), ",")


def text_blocks(table: "pd.DataFrame", separator: str = ",") -> Iterator[bytes]:
    def cells(column: "pd.Series[Any]") -> list[Value]:
        values = column.tolist()
        is_plain = column.dtype.kind == "f" and math.isfinite(sum(values))
        return values if is_plain else list(map(cache(_shown), values))

    words = (word for _, column in table.items() if column.dtype.kind != "f" for word in column.unique())
    blocks = (table[start : start + _BLOCK_ROWS] for start in range(0, len(table), _BLOCK_ROWS))
    rows = (zip(*(cells(column) for _, column in block.items()), strict=True) for block in blocks)
    return _blocks(list(table.columns), rows, words, separator)


def _table(names: Sequence[str], rows: Iterable[Sequence[Value]]) -> list[Sequence[Value]]:
    return [list(names), *([_plain(value) for value in row] for row in rows)]


def _shown(value: Value) -> Value:
    return guarded(plain) if isinstance(plain := _plain(value), str) else plain


def _plain(value: Value) -> Value:
    """Python's own types, as NumPy's print otherwise."""
    if value is None or isinstance(value, str):
        return value
    if not isinstance(value, float) and isinstance(value, Integral):
        return int(value)
    if math.isnan(value):
        return None
    return float(value) if math.isfinite(value) else str(value)


def _text(table: Sequence[Sequence[Value]], separator: str) -> bytes:
    names, *rows = table
    shown = (list(map(_shown, row)) for row in rows)
    return b"".join(_blocks(names, [shown], chain.from_iterable(rows), separator))


def _blocks(
    names: Sequence[Value],
    blocks: Iterable[Iterable[Sequence[Value]]],
    values: Iterable[Value],
    separator: str,
) -> Iterator[bytes]:
    """`values` include every text in the blocks of rows."""
    texts = "".join(value for value in chain(names, values) if isinstance(value, str))
    # Unquoted, another separator in a text could be taken for the file's own.
    quote = set(texts) & set(",;|\t")
    # Excel needs a byte-order mark to see UTF-8, or that a file starting with ID is no SYLK file. Scripts
    # trip over one, so it is there only then.
    if not texts.isascii() or (texts.startswith("ID") and not quote):
        yield codecs.BOM_UTF8
    for rows in chain([[list(map(_shown, names))]], blocks):
        stream = io.StringIO()
        writer = csv.writer(
            stream, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC if quote else csv.QUOTE_MINIMAL
        )
        writer.writerows(rows)
        yield stream.getvalue().encode()


def _workbook(table: Sequence[Sequence[Value]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils.exceptions import IllegalCharacterError

    book = Workbook()
    sheet = book.active
    for row, values in enumerate(table, 1):
        for column, value in enumerate(values, 1):
            if value is None:
                continue
            try:
                # Given a float, openpyxl would write 16 digits, and 17 may be needed.
                cell = sheet.cell(row, column, str(value))
            except IllegalCharacterError:
                raise InputError(f"a workbook cannot hold the control character in {value!r}") from None
            cell.data_type = "s" if isinstance(value, str) else "n"
            if isinstance(value, str) and guarded(value) != value:
                cell.quotePrefix = True  # It then stays text when someone edits it.
    for cell in sheet[1]:
        cell.font = Font(name="Calibri", size=11, bold=True)
        width = min(max(len(cell.value or "") + 3, _NUMBER_WIDTH), _MAX_WIDTH)
        sheet.column_dimensions[cell.column_letter].width = width
    sheet.freeze_panes = "A2"
    book.calculation.fullCalcOnLoad = False
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()
