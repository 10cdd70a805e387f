"""Read results from a sheet or a table. All rows go in or none, and a row that is on record adds nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

from eqscout.campaign import telling
from eqscout.campaign.log import Action, Entry, Log
from eqscout.campaign.matching import (
    DIGITS_COMPARED,
    DIGITS_SHOWN,
    Matcher,
    same_number,
    same_place,
    says_the_same,
)
from eqscout.campaign.sheets import Sheet, SheetRow
from eqscout.errors import InputError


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
    notes: tuple[str, ...]
    """What else was passed over, in sentences."""


def new_results(log: Log, sheet: Sheet, *, correcting: bool = False) -> Imported:
    filled = [row for row in sheet.rows if row.value is not None]
    unnamed = Matcher(log, {row.id for row in sheet.rows})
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
        new.id for new in entries if new.id in log.runs and not same_place(log.runs[new.id][0].point, new)
    )
    known, empty = len(filled) - len(entries), len(sheet.rows) - len(filled)
    return Imported(entries, known, empty, tuple(moved), sheet.ignored, sheet.notes)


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
        if not says_the_same(given, above[given.id][1]):
            raise InputError(f"An earlier row gives another result for run {given.id}.")
        return True
    run = telling.known_run(log, given.id)
    if not correcting:
        return any(says_the_same(given, entry) for entry in run)
    # A correction may add digits, or a note. Only fewer digits are put down to the spreadsheet.
    has_more_digits = len(repr(given.value)) > len(repr(run[-1].value))
    return says_the_same(given, run[-1]) and not has_more_digits and given.note in (None, run[-1].note)


def _unrounded(log: Log, given: Entry) -> Entry:
    """Restore digits that the spreadsheet dropped: the last two of any setting, and more of a repeat's.

    A repeat counts as one only at exactly the same settings.
    """
    if given.id == telling.NEW_RUN:
        return given
    [asked] = log.proposals(log.runs[given.id][:1])
    digits = DIGITS_SHOWN if asked.repeats else DIGITS_COMPARED
    point = {
        name: asked.point[name] if same_number(x, asked.point.get(name), digits) else x
        for name, x in given.point.items()
    }
    return given._replace(point=point)
