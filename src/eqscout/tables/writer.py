"""Write a sheet for a person to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import TypeAlias

from eqscout.errors import InputError
from eqscout.tables.files import write_file
from eqscout.tables.guard import guarded
from eqscout.tables.source import Source, naming

Value: TypeAlias = int | float | str | None

_NUMBER_WIDTH = 14
_MAX_WIDTH = 60


def write_sheet(path: Source, names: Sequence[str], rows: Iterable[Sequence[Value]]) -> None:
    """Write a .csv, .tsv or .xlsx file, whole or not at all. None and NaN leave a cell empty."""
    table = _table(names, rows)
    with naming("write", path):
        suffix = Path(path).suffix.lower()
        if suffix not in (".csv", ".tsv", ".xlsx"):
            raise InputError("its name must end in .csv, .tsv or .xlsx")
        content = _workbook(table) if suffix == ".xlsx" else _text(table, "," if suffix == ".csv" else "\t")
    write_file(path, content)


def csv_content(names: Sequence[str], rows: Iterable[Sequence[Value]]) -> bytes:
    return _text(_table(names, rows), ",")


def _table(names: Sequence[str], rows: Iterable[Sequence[Value]]) -> list[Sequence[Value]]:
    return [list(names), *([_plain(value) for value in row] for row in rows)]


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
    texts = "".join(value for row in table for value in row if isinstance(value, str))
    stream = io.StringIO()
    # Unquoted, another separator in a text could be taken for the file's own.
    quote = set(texts) & set(",;|\t")
    writer = csv.writer(
        stream, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC if quote else csv.QUOTE_MINIMAL
    )
    writer.writerows([guarded(value) if isinstance(value, str) else value for value in row] for row in table)
    text = stream.getvalue()
    # Excel needs a byte-order mark to see UTF-8, or that a file starting with ID is no SYLK file. Scripts
    # trip over one, so it is there only then.
    return text.encode("utf-8" if text.isascii() and not text.startswith("ID") else "utf-8-sig")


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
