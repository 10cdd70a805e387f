"""Excel workbooks."""

import datetime
import io
import warnings
import zipfile
from contextlib import closing
from typing import Any

from eqscout.errors import InputError
from eqscout.tables.grid import Grid, grid_of, split_header
from eqscout.tables.header import Line
from eqscout.tables.limits import WORKBOOK_BYTES, WORKBOOK_CELLS, check_size
from eqscout.tables.names import match_name
from eqscout.tables.numbers import Raw


def workbook_grid(data: bytes, sheet: str | None) -> Grid:
    notes: list[str] = []
    try:
        # openpyxl warns of styles and extensions that it would lose on saving, which we never do.
        with warnings.catch_warnings(action="ignore"):
            lines = _read(data, sheet, notes)
    except InputError:
        raise
    except Exception as error:  # Damage surfaces as nearly any exception of zipfile, zlib, XML or openpyxl.
        raise InputError("it is damaged or cut short; save it again as .xlsx") from error
    header, body = split_header(iter(lines), "row")
    return grid_of(header._replace(notes=notes + header.notes), body, "row")


def _read(data: bytes, sheet: str | None, notes: list[str]) -> list[Line]:
    from openpyxl import load_workbook

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), WORKBOOK_BYTES, "unpacks to")
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError("it is a zip archive but no .xlsx workbook; save the table as .xlsx or CSV")
        # Some libraries save 0 for each formula, and ask the spreadsheet to work them out on opening.
        is_uncalculated = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    with closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)) as book:
        chosen = _choose(book.worksheets, sheet, notes)
        lines, valueless = _lines(chosen, is_uncalculated)
    if valueless:
        with closing(load_workbook(io.BytesIO(data), read_only=True, keep_links=False)) as book:
            _check_formulas(book[chosen.title], valueless)
    return lines


def _choose(sheets: list[Any], name: str | None, notes: list[str]) -> Any:
    by_title = {sheet.title: sheet for sheet in sheets}
    if name is not None:
        if (title := match_name(name, by_title)) is None:
            raise InputError(f"it has no sheet {name!r}, only {', '.join(map(repr, by_title))}")
        return by_title[title]
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    used = [sheet for sheet in visible if _has_row(sheet, cells=1)]
    # A sheet of remarks beside the data has one cell to a row.
    tables = [sheet for sheet in used if _has_row(sheet, cells=2)] or used
    if len(tables) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in tables)
        raise InputError(
            f"it has {len(tables)} sheets ({titles}); choose one with --sheet, or sheet= in Python"
        )
    chosen = (tables or visible)[0]
    if len(used) > 1:
        notes.append(f"Read sheet {chosen.title!r}, the only one with a table.")
    return chosen


def _has_row(sheet: Any, cells: int) -> bool:
    return any(sum(cell.value is not None for cell in row) >= cells for row in _rows(sheet))


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # Many programs state them wrongly.
    width = 1
    for height, row in enumerate(sheet.iter_rows(), 1):
        width = max(width, len(row))
        if height * width > WORKBOOK_CELLS:
            raise InputError(
                f"sheet {sheet.title!r} spans more than the limit of {WORKBOOK_CELLS:,} cells; save it as CSV"
            )
        yield row


def _lines(sheet: Any, is_uncalculated: bool) -> tuple[list[Line], set[tuple[int, int]]]:
    """The rows that are not blank, and the cells that may be formulas with no saved value."""
    from openpyxl.cell.read_only import EMPTY_CELL

    no_values = (None, 0) if is_uncalculated else (None,)
    lines, valueless = [], set()
    for number, row in enumerate(_rows(sheet), 1):
        line = Line(number, [_raw(cell.value) for cell in row])
        if line.filled:
            lines.append(line)
        for cell in row:
            if cell is not EMPTY_CELL and cell.data_type == "n" and cell.value in no_values:
                valueless.add((cell.row, cell.column))
    return lines, valueless


def _check_formulas(sheet: Any, valueless: set[tuple[int, int]]) -> None:
    for row in _rows(sheet):
        for cell in row:
            if cell.data_type == "f" and (cell.row, cell.column) in valueless:
                raise InputError(
                    f"cell {cell.coordinate} has a formula with no saved value; "
                    "open the workbook in a spreadsheet, recalculate it and save it"
                )


def _raw(value: object) -> Raw:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value).strip()
