"""All that a campaign holds, as tables."""

import json
from collections.abc import Callable

from eqscout.campaign.log import RESULTS, Action, Entry, Log
from eqscout.campaign.sheets import ERROR_BAR, ID, NOTE, STATE, Grid, heading
from eqscout.campaign.store import Transaction


def _runs(now: Transaction) -> Grid:
    """One row for each id, as it stands."""
    log, rows = now.log, []
    for run in log.runs.values():
        first, last = run[0], run[-1]
        point = next(entry.point for entry in reversed(run) if entry.point)
        asked = first.time if first.action is Action.ASKED else None
        state, told = ("pending", None) if last.action is Action.ASKED else (last.action.value, last.time)
        earlier = ", ".join(f"was {entry.outcome}" for entry in run[:-1] if entry.action in RESULTS)
        notes = "; ".join(dict.fromkeys(entry.note for entry in run if entry.note))
        rows.append([last.id, *_numbers(last._replace(point=point), log), state, asked, told, earlier, notes])
    return _headings(log, [ID], [STATE, "asked", "told", "earlier results", NOTE]), rows


def _points(now: Transaction) -> Grid:
    """Only the numbers, as `fit` takes them."""
    log = now.log
    width = len(log.names) + 1 + any(entry.error_bar for entry in log.measured)
    bars = log.setting("error_bars")
    rows = [
        _numbers(entry._replace(error_bar=entry.error_bar or bars), log)[:width] for entry in log.measured
    ]
    return _headings(log, [], [])[:width], rows


def _log(now: Transaction) -> Grid:
    """Every entry, with results that were corrected or withdrawn, and every change of settings."""
    rows = []
    for entry in now.log.entries:
        settings = {name: json.loads(text) for name, text in entry.settings.items()}
        details = json.dumps(settings, ensure_ascii=False) if settings else entry.note
        rows.append(
            [
                entry.number,
                entry.time,
                entry.action.value,
                entry.id or None,
                *_numbers(entry, now.log),
                details,
            ]
        )
    return _headings(now.log, ["entry", "time", "action", ID], [NOTE]), rows


def _formulas(now: Transaction) -> Grid:
    rows = [[past.time, past.points, past.formula, past.error] for past in now.formulas()]
    return ["time", "points", "formula", "RMS error"], rows  # type: ignore[return-value]


def _headings(log: Log, before: list[str], after: list[str]) -> list[str]:
    own = [[heading(name, log) for name in names] for names in (before, [ERROR_BAR, *after])]
    return [*own[0], *log.names, log.target, *own[1]]


def _numbers(entry: Entry, log: Log) -> list[float | str | None]:
    return [*map(entry.point.get, log.names), entry.value, entry.error_bar]


EXPORTS: dict[str, Callable[[Transaction], Grid]] = {
    "runs": _runs,
    "points": _points,
    "log": _log,
    "formulas": _formulas,
}
