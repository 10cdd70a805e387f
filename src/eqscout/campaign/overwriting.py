"""No file that we write may take the place of a sheet in which something was typed that is nowhere else."""

import os
import re
from contextlib import suppress
from pathlib import Path

from eqscout.campaign.importing import new_results
from eqscout.campaign.log import Log
from eqscout.campaign.matching import same_number, same_place
from eqscout.campaign.sheets import SheetRow, read_sheet
from eqscout.errors import InputError

_UNTOLD = "holds results that have not been told. Record them with `tell --from` first"
_HARMLESS = re.compile(
    "^Read as |taken for an index"
)  # The reader's other notes are of text that it skipped.


def check_sheet_path(log: Log, path: str | os.PathLike[str]) -> None:
    """A new sheet replaces only one of which everything is on record."""
    if Path(path).suffix.lower() not in (".csv", ".tsv", ".xlsx") or not Path(path).parent.is_dir():
        raise InputError(f"{os.fspath(path)!r} must be a .csv, .tsv or .xlsx file, in a folder that exists.")
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    try:
        sheet = read_sheet(log, path)
        untold = new_results(log, sheet).results
    except InputError:
        raise _refusal(path, "may hold something that is not in the campaign. Move it away") from None
    if untold:
        raise _refusal(path, _UNTOLD)
    if not all(map(_HARMLESS.search, sheet.notes)):
        raise _refusal(path, "holds more than its table. Move it away")
    for row in sheet.rows:
        if (typed := _unrecorded(log, row)) is not None:
            raise _refusal(path, f"holds {typed} that the campaign lacks, in {row.place}. Move it away")


def check_export_path(log: Log, path: str | os.PathLike[str]) -> None:
    """An export replaces any table, except a sheet with results for pending runs."""
    pending, is_filled = {entry.id for entry in log.pending}, False
    if pending and os.path.isfile(path):
        with suppress(InputError):
            is_filled = any(row.id in pending and row.value is not None for row in read_sheet(log, path).rows)
    if is_filled:
        raise _refusal(path, _UNTOLD)


def _unrecorded(log: Log, row: SheetRow) -> str | None:
    """Readings, real settings and remarks are often typed in days before the result."""
    run = log.runs.get(row.id, ())  # type: ignore[call-overload]
    if row.value is None and (run or row.id is None) and not any(same_place(row.point, each) for each in run):
        return "a setting or a reading"
    if row.note and not any(row.note == each.note for each in run):
        return "a note"
    for cell in (row.error_bar, *row.others):
        if cell is not None and not any(same_number(cell, each.error_bar) for each in run):
            return f"the entry {cell!r}"
    return None


def _refusal(path: str | os.PathLike[str], why: str) -> InputError:
    return InputError(f"{os.fspath(path)!r} {why}, or choose another name.")
