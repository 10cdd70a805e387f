"""Check what a user reports about runs, and turn it into entries of the log. Nothing here searches."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from eqscout.campaign.log import RESULTS, Action, Entry, Log
from eqscout.design.error_bars import checked_error_bar
from eqscout.design.values import real_number, whole_number
from eqscout.errors import InputError

if TYPE_CHECKING:
    from eqscout.design.space import Space

NEW_RUN = 0
"""In place of an id, for a result that nobody asked for."""


class AlreadyToldError(InputError):
    """A run that has a result was given another."""


def report(
    id: int | None,
    value: object,
    error_bar: object,
    failed: bool,
    impossible: bool,
    at: Mapping[str, Any] | None,
    note: str | None,
) -> Entry:
    """One result as the user gave it. Its point holds only the settings that were named."""
    id = NEW_RUN if id is None else checked_id(id)
    subject = f"run {id}" if id else "a new run"
    if at is not None and not hasattr(at, "items"):
        raise InputError(f"The settings of {subject} must map names to numbers, not {reprlib.repr(at)}.")
    given = Entry(Action.MEASURED, id, {} if at is None else dict(at.items()), note=checked_note(note))
    if failed and impossible:
        raise InputError(f"Say that {subject} failed or that its settings are impossible, not both.")
    if failed or impossible:
        action = Action.FAILED if failed else Action.IMPOSSIBLE
        if value is not None or error_bar is not None:
            raise InputError(f"Give {subject} a value or mark it as {action}, not both.")
        return given._replace(action=action)
    number = real_number(value)
    if number is None or not math.isfinite(number):
        raise InputError(
            f"The value of {subject} must be a finite number, not {reprlib.repr(value)}. "
            "For a run that gave none, use --failed (failed=True in Python)."
        )
    return given._replace(
        value=number, error_bar=optional_error_bar(error_bar, f"The error bar of {subject}")
    )


def resolved(log: Log, given: Entry, *, correcting: bool = False) -> Entry:
    """The report with all its settings, if the log allows it."""
    if given.id == NEW_RUN:
        return given._replace(point=_point(log, given, {}))
    run, earlier = known_run(log, given.id), log.results.get(given.id)
    if earlier and not correcting:
        retry = (
            ""
            if earlier.value is not None
            else f" To try it again, `ask --again {given.id}` makes a new run."
        )
        raise AlreadyToldError(
            f"Run {given.id} has already been told, as {earlier.outcome}. "
            f"To replace that, use `correct`.{retry}"
        )
    if not (correcting and any(entry.action in RESULTS for entry in run)):
        return given._replace(point=_point(log, given, run[0].point))
    old = last_result(log, given.id)
    error_bar = given.error_bar or (None if given.value is None else old.error_bar)
    return given._replace(point=_point(log, given, old.point), error_bar=error_bar)


def last_result(log: Log, id: int) -> Entry:
    """The result of a run, even if it has been withdrawn."""
    results = [entry for entry in known_run(log, id) if entry.action in RESULTS]
    if not results:
        raise InputError(f"Run {id} has no result to correct. Give it one with `tell`.")
    return results[-1]


def withdrawal(log: Log, id: int, note: str | None) -> Entry:
    if known_run(log, id)[-1].action is Action.WITHDRAWN:
        raise InputError(f"Run {id} has already been withdrawn.")
    return Entry(Action.WITHDRAWN, id, note=checked_note(note))


def known_run(log: Log, id: int) -> tuple[Entry, ...]:
    if checked_id(id) not in log.runs:
        pending = [entry.id for entry in log.pending]
        hint = f"The pending ids are {reprlib.repr(pending)}." if pending else "Nothing is pending."
        raise InputError(f"No proposal has the id {id}. {hint}")
    return log.runs[id]


def check_error_bars(log: Log, results: Sequence[tuple[str, Entry]]) -> None:
    """Either every value has an error bar or none has. Each new result comes with its name for messages."""
    if log.setting("error_bars") is not None:
        return
    replaced = {entry.id for _, entry in results}
    values = [(subject, entry) for subject, entry in results if entry.value is not None]
    others = (entry for entry in log.measured if entry.id not in replaced)
    model = next(others, values[0][1] if values else None)
    for subject, entry in values:
        if model and (entry.error_bar is None) != (model.error_bar is None):
            has = (
                "has no error bar, but other results have"
                if model.error_bar
                else "has an error bar, but others have none"
            )
            raise InputError(
                f"{subject} {has}. Give every result one, or give the campaign a usual error bar for those "
                "without (--error-bars of `change` or `discover`; error_bars= in Python)."
            )


def checked_id(id: object) -> int:
    return whole_number("The id of a run", id, at_least=1)


def checked_note(note: object) -> str | None:
    # Bytes of a command line that are not UTF-8 arrive as surrogates, which SQLite refuses.
    return None if note is None else str(note).encode(errors="replace").decode().strip() or None


def optional_error_bar(value: object, subject: str) -> float | None:
    return None if value is None else checked_error_bar(value, subject)


def space_of(log: Log) -> "Space":
    return _read_space(log.settings["space"])


@lru_cache(maxsize=4)
def _read_space(text: str) -> "Space":
    from eqscout.design.space import Space

    return Space.from_dict(Log(settings={"space": text}).setting("space"))


def _point(log: Log, given: Entry, asked: Mapping[str, float]) -> Mapping[str, float]:
    complete = given.action is Action.MEASURED
    as_asked = asked and all(
        type(x) in (int, float) and x == asked.get(name) for name, x in given.point.items()
    )
    if as_asked and (len(asked) == len(log.names) or not complete):
        return asked  # The usual case, which needs no NumPy.
    values = space_of(log).read_point({**asked, **given.point}, complete=complete)
    return {name: value for name, value in zip(log.names, values, strict=True) if not math.isnan(value)}
