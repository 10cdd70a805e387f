"""Read results from a sheet or a table. All rows go in or none, and a row that is on record adds nothing."""

import math
import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from pathlib import Path

from eqscout.campaign import telling
from eqscout.campaign.log import RESULTS, Action, Entry, Log
from eqscout.campaign.sheets import Sheet, SheetRow, as_cells, read_sheet
from eqscout.errors import InputError

_DIGITS_SHOWN = 6  # The fewest to which a spreadsheet is taken to have rounded a number.
_DIGITS_COMPARED = 14  # Spreadsheets keep 15.


@dataclass(frozen=True)
class Imported:
    """What became of the rows of a table."""

    results: tuple[Entry, ...]
    """Those that were recorded."""
    known: int
    """How many were on record already."""
    empty: int
    """How many had no result."""
    moved: tuple[int, ...]
    """The ids of those whose settings are not the ones asked for."""
    ignored: tuple[str, ...]
    """The columns that mean nothing to the campaign."""


def new_results(log: Log, sheet: Sheet, *, correcting: bool = False) -> Imported:
    filled = [row for row in sheet.rows if row.value is not None]
    unnamed = _Matcher(log, {row.id for row in sheet.rows})
    results: dict[int, tuple[str, Entry]] = {}
    for row in filled:
        try:
            given = _report(row)
            if given.id != telling.NEW_RUN and _on_record(log, given, results, correcting):
                continue
            entry = telling.resolved(log, _unrounded(log, given), correcting=correcting)
        except InputError as error:
            raise InputError(f"Nothing was recorded, because of {row.place}: {error}") from None
        if entry.id == telling.NEW_RUN:
            if unnamed.take_result(entry):
                continue
            entry = entry._replace(id=unnamed.take_id(entry))
        results[entry.id] = (f"Nothing was recorded, because {row.place}", entry)
    telling.check_error_bars(log, list(results.values()))
    entries = tuple(entry for _, entry in results.values())
    moved = (
        new.id for new in entries if new.id in log.runs and not _same_place(log.runs[new.id][0].point, new)
    )
    return Imported(
        entries, len(filled) - len(entries), len(sheet.rows) - len(filled), tuple(moved), sheet.ignored
    )


def check_replaceable(log: Log, path: str | os.PathLike[str]) -> None:
    """A new sheet must not take the place of one whose results are nowhere else."""
    if Path(path).suffix.lower() not in (".csv", ".tsv", ".xlsx") or not Path(path).parent.is_dir():
        raise InputError(f"{os.fspath(path)!r} must be a .csv, .tsv or .xlsx file, in a folder that exists.")
    if not os.path.isfile(path) or not os.path.getsize(path):
        return
    try:
        cells = as_cells(path)
        column = cells.column(log.target)
        filled = any(row[column] is not None for row in cells.rows)
        untold = new_results(log, read_sheet(log, cells)).results if filled else ()
    except InputError:
        raise InputError(
            f"{os.fspath(path)!r} exists, and may hold something that is not in the campaign. "
            "Move it away, or choose another name."
        ) from None
    if untold:
        raise InputError(
            f"{os.fspath(path)!r} holds results that have not been told. "
            "Record them with `tell --from` first, or choose another name."
        )


class _Matcher:
    """Knows rows that have no id by their numbers. Each run accounts for one row, so replicates survive."""

    def __init__(self, log: Log, named: Container[object]) -> None:
        results = (entry for run in log.runs.values() for entry in run if entry.action in RESULTS)
        self._results = sorted(results, key=_magnitude)
        self._magnitudes = list(map(_magnitude, self._results))
        self._pending = log.pending
        self._named, self._taken = named, set[int]()
        self._new_ids = count(log.next_id)

    def take_result(self, row: Entry) -> bool:
        slack = 10.0 ** (1 - _DIGITS_SHOWN)
        first = bisect_left(self._magnitudes, _magnitude(row) * (1 - slack))
        last = bisect_right(self._magnitudes, _magnitude(row) * (1 + slack))
        return self._take(self._results[first:last], lambda known: _says_the_same(row, known)) is not None

    def take_id(self, row: Entry) -> int:
        """That of the pending run at these settings, or else a new one."""
        return self._take(self._pending, lambda asked: _same_place(asked.point, row)) or next(self._new_ids)

    def _take(self, entries: Iterable[Entry], fits: Callable[[Entry], bool]) -> int | None:
        for entry in entries:
            if entry.id not in self._taken and entry.id not in self._named and fits(entry):
                self._taken.add(entry.id)
                return entry.id
        return None


def _report(row: SheetRow) -> Entry:
    word = row.value.casefold() if isinstance(row.value, str) else None
    if word not in (None, Action.FAILED, Action.IMPOSSIBLE):
        raise InputError(f"The result must be a number, 'failed' or 'impossible', not {row.value!r}.")
    return telling.report(
        int(row.id) if isinstance(row.id, float) and row.id.is_integer() else row.id,  # type: ignore[arg-type]
        None if word else row.value,
        None if word else row.error_bar,
        word == Action.FAILED,
        word == Action.IMPOSSIBLE,
        row.point,
        row.note,
    )


def _on_record(log: Log, given: Entry, above: Mapping[int, tuple[str, Entry]], correcting: bool) -> bool:
    """A result that has since been corrected or withdrawn counts too: an old sheet must not undo that."""
    if given.id in above:
        if not _says_the_same(given, above[given.id][1]):
            raise InputError(f"An earlier row gives another result for run {given.id}.")
        return True
    run = telling.known_run(log, given.id)
    return any(_says_the_same(given, entry) for entry in (run[-1:] if correcting else run))


def _unrounded(log: Log, given: Entry) -> Entry:
    """Restore digits that the spreadsheet dropped: the last two of any setting, and more of a repeat's.

    A repeat counts as one only at exactly the same settings.
    """
    if given.id == telling.NEW_RUN:
        return given
    [asked] = log.proposals(log.runs[given.id][:1])
    digits = _DIGITS_SHOWN if asked.repeats else _DIGITS_COMPARED
    point = {
        name: asked.point[name] if _same_number(x, asked.point.get(name), digits) else x
        for name, x in given.point.items()
    }
    return given._replace(point=point)


def _says_the_same(given: Entry, recorded: Entry) -> bool:
    return (
        given.action is recorded.action
        and _same_number(given.value, recorded.value)
        and (given.error_bar is None or _same_number(given.error_bar, recorded.error_bar))
        and _same_place(given.point, recorded)
    )


def _same_place(point: Mapping[str, float], recorded: Entry) -> bool:
    return all(_same_number(value, recorded.point.get(name)) for name, value in point.items())


def _same_number(one: object, other: object, fewest_digits: int = _DIGITS_SHOWN) -> bool:
    """Equal, or one is the other as a spreadsheet has rounded it."""
    if one == other or not (isinstance(one, int | float) and isinstance(other, int | float)):
        return one == other
    if not (math.isfinite(one) and math.isfinite(other)):
        return False
    written = min(len(Decimal(repr(number)).normalize().as_tuple().digits) for number in (one, other))
    digits = min(max(written, fewest_digits), _DIGITS_COMPARED)
    return abs(one - other) <= 0.501 * 10.0 ** (Decimal(max(abs(one), abs(other))).adjusted() + 1 - digits)


def _magnitude(entry: Entry) -> float:
    return sum(map(abs, entry.point.values())) + abs(entry.value or 0.0)
