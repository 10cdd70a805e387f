"""What the columns of a sheet mean to a campaign."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from eqscout.campaign.log import Action, Log, Proposal
from eqscout.design.values import real_number
from eqscout.errors import InputError, UnknownNameError
from eqscout.tables import Cell, Cells, Row, match_name, read_cells
from eqscout.tables.summary import check_no_total, without_summary

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | Mapping[str, Any] | Cells"
Grid: TypeAlias = tuple[list[str], list[list[float | str | None]]]
"""The names of the columns, and the rows."""

ID, ERROR_BAR, NOTE, STATE = "id", "error bar", "note", "state"
MOST_CELLS = 5_000_000
_NO_VALUE = (Action.FAILED, Action.IMPOSSIBLE)


class SheetRow(NamedTuple):
    place: str
    id: Cell
    point: Mapping[str, Cell]
    value: Cell
    error_bar: Cell
    note: str | None
    others: tuple[Cell, ...]
    """The cells of the columns that are ignored."""


@dataclass(frozen=True)
class Sheet:
    rows: Sequence[SheetRow]
    ignored: tuple[str, ...]
    notes: tuple[str, ...]


def heading(name: str, log: Log) -> str:
    """The name of one of our own columns, which gives way to a variable or a target of that name."""
    taken = {"".join(each.casefold().split()) for each in (*log.names, log.target)}
    while name.replace(" ", "") in taken:
        name = f"run {name}"
    return name


def blank_sheet(log: Log, proposals: Iterable[Proposal]) -> Grid:
    has_bars = log.setting("error_bars") is not None or any(entry.error_bar for entry in log.measured[:1])
    to_fill = [log.target, *[heading(ERROR_BAR, log)] * has_bars]
    rows = ([each.id, *map(each.point.get, log.names), *[None] * len(to_fill)] for each in proposals)
    return [heading(ID, log), *log.names, *to_fill], list(rows)  # type: ignore[arg-type]


def read_sheet(log: Log, table: Table, *, error_bars: str | None = None, with_ids: bool = True) -> Sheet:
    """`error_bars` names their column, if it is not the usual one."""
    cells = without_summary(as_cells(table))
    id, bar, note = heading(ID, log), error_bars or heading(ERROR_BAR, log), heading(NOTE, log)
    if bar in (*log.names, log.target):
        raise InputError(f"{bar!r} is a variable or the target, so it cannot hold the error bars.")
    wanted = [*log.names, log.target, bar, note, *[id] * with_ids]
    spare = [name for name in cells.names if name not in wanted]
    columns = {name: name if name in cells.names else match_name(name, spare) for name in wanted}
    if error_bars is None and not columns[bar]:
        columns[bar] = match_name("error_bar", spare)
    # With ids, the settings can be left out. If only some are, a heading has been spoilt.
    has_settings = not columns.get(id) or any(columns[name] for name in log.names)
    for name in (log.target, *(log.names if has_settings else ()), *filter(None, [error_bars])):
        if not columns[name]:
            raise UnknownNameError.among(f"column in {cells.source}:", name, cells.names)
    used = [column for column in columns.values() if column]
    if twice := next((column for column in used if used.count(column) > 1), None):
        raise InputError(f"The column {twice!r} of {cells.source} matches two names: spell it exactly.")
    if cells.rows and not ((ids := columns.get(id)) and cells.rows[-1][ids]):
        check_no_total(cells, list(filter(None, map(columns.get, (*log.names, log.target)))))
    state = heading(STATE, log)  # An export leaves the target empty, and says here why.
    if any(row.cells.get(state) in _NO_VALUE for row in cells.rows):
        used.append(state)
    ignored = tuple(name for name in cells.names if name not in used)

    def read(row: Row) -> SheetRow:
        cell = {name: row[column] for name, column in columns.items() if column}
        point = {name: cell[name] for name in log.names if cell.get(name) is not None}
        remark = row.text(column) if (column := columns[note]) else None
        value = cell[log.target]
        if value is None and row.cells.get(state) in _NO_VALUE:
            value = row[state]
        others = tuple(row[name] for name in ignored)
        return SheetRow(row.place, cell.get(id), point, value, cell.get(bar), remark, others)

    return Sheet(list(map(read, cells.rows)), ignored, cells.notes)


def as_cells(table: Table) -> Cells:
    if isinstance(table, Cells):
        return table
    if isinstance(table, str | os.PathLike):
        return read_cells(table)
    import pandas as pd

    try:
        frame = pd.DataFrame(table)
    except (TypeError, ValueError) as error:
        raise InputError(f"The table must be a file, a DataFrame or a mapping of columns: {error}") from None
    if frame.size > MOST_CELLS:
        raise InputError(f"The table has more than a campaign's limit of {MOST_CELLS:,} cells. Use fit.")
    names = tuple(map(str, frame.columns))
    if len(set(names)) < len(names):
        raise InputError("The table has two columns of the same name.")
    rows = []
    for line, (label, *values) in enumerate(frame.itertuples(name=None)):
        cells = {
            name: None if pd.isna(x) is True else _cell(x) for name, x in zip(names, values, strict=True)
        }
        written = {name: "" if cell is None else cell for name, cell in cells.items()}
        rows.append(Row(line, f"row {label} of the table", cells, written))
    return Cells("the table", names, tuple(rows), ())


def _cell(value: object) -> Cell:
    """One word such as "failed" makes text of a whole column, so text that spells a number counts as one."""
    if not isinstance(value, str):
        number = real_number(value)
        return str(value) if number is None else number
    try:
        return float(value)
    except ValueError:
        return value.strip() or None
