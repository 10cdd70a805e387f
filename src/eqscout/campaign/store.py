"""The tables of a campaign, in a file or in memory. docs/campaigns.md describes the format."""

import json
import math
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

from eqscout.build import build
from eqscout.campaign.database import APPLICATION_ID, FORMAT_VERSION, MOST_BYTES, Access, Database
from eqscout.campaign.log import Action, Entry, Log
from eqscout.errors import InputError

_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    """CREATE TABLE log (
        entry INTEGER PRIMARY KEY, time TEXT NOT NULL, action TEXT NOT NULL, id INTEGER,
        point TEXT, value REAL, error_bar REAL, note TEXT, basis INTEGER REFERENCES log)""",
    """CREATE TABLE settings (
        entry INTEGER NOT NULL REFERENCES log, name TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (entry, name))""",
    """CREATE TABLE formulas (
        revision INTEGER NOT NULL REFERENCES log, time TEXT NOT NULL, points INTEGER NOT NULL,
        formula TEXT NOT NULL, error REAL NOT NULL, UNIQUE (revision, formula))""",
    """CREATE TABLE cache (
        kind TEXT NOT NULL, revision INTEGER NOT NULL, version TEXT NOT NULL, data BLOB NOT NULL,
        PRIMARY KEY (kind, revision))""",
)
_LOG_COLUMNS = "entry, time, action, id, point, value, error_bar, note, basis"


class PastFormula(NamedTuple):
    revision: int
    time: str
    points: int
    formula: str
    error: float


class Store:
    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.database = Database(path)
        self._log = Log()

    def create(self, entries: Iterable[Entry]) -> None:
        """One transaction, so that a campaign is either whole or absent."""
        try:
            with self.database.transaction("create") as db:
                for statement in _SCHEMA:
                    db.execute(statement)
                Transaction(db, Log()).append(entries)
        except BaseException:
            self.database.remove_if_empty()
            raise

    @contextmanager
    def transaction(self, access: Access) -> Iterator["Transaction"]:
        """Keep it short, since other processes wait for it: no search may run inside."""
        with self.database.transaction(access) as db:
            self._log = self._caught_up(db, self._log)
            yield Transaction(db, self._log)

    def log(self) -> Log:
        with self.transaction("read") as now:
            return now.log

    def _caught_up(self, db: sqlite3.Connection, log: Log) -> Log:
        """Reads only the new entries, unless a backup has taken the file's place."""
        seen = log.entries[-1].number if log.entries else 0
        time = db.execute("SELECT time FROM log WHERE entry = ?", (seen,)).fetchone()
        if seen and time != (log.entries[-1].time,):
            log, seen = Log(), 0
        settings: dict[int, dict[str, str]] = defaultdict(dict)
        for number, name, value in db.execute(
            "SELECT entry, name, value FROM settings WHERE entry > ?", (seen,)
        ):
            settings[number][name] = value
        rows = db.execute(f"SELECT {_LOG_COLUMNS} FROM log WHERE entry > ? ORDER BY entry", (seen,))
        entries = []
        for number, time, action, id, point, value, error_bar, note, basis in rows:
            try:
                place = dict(json.loads(point or "{}"))
                entry = Entry(Action(action), id or 0, place, value, error_bar, note, basis)
                _check_numbers(entry)
                entries.append(entry._replace(settings=settings.get(number, {}), number=number, time=time))
            except (TypeError, ValueError):
                raise self.database.damaged(f"entry {number} of its log cannot be read") from None
        log = log.extended(entries)
        if not {"variables", "target", "space"} <= log.settings.keys():
            raise self.database.damaged("its settings are missing")
        return log


class Transaction:
    def __init__(self, db: sqlite3.Connection, log: Log) -> None:
        self.log = log
        self._db = db

    def append(self, entries: Iterable[Entry]) -> None:
        first, time = self.log.entries[-1].number + 1 if self.log.entries else 1, _now()
        stamped = [entry._replace(number=number, time=time) for number, entry in enumerate(entries, first)]
        for new in stamped:
            point = json.dumps(new.point, allow_nan=False) if new.point else None
            about = (new.number, time, new.action.value, new.id or None, point)
            row = (*about, new.value, new.error_bar, new.note, new.basis)
            self._db.execute(f"INSERT INTO log ({_LOG_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            for name, value in new.settings.items():
                self._db.execute("INSERT INTO settings VALUES (?, ?, ?)", (new.number, name, value))
        [(size,)] = self._db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        if stamped and size > MOST_BYTES:
            raise InputError(
                f"Nothing was recorded: the campaign would pass the limit of {MOST_BYTES // 10**6:,} MB. "
                "Export its measurements, and go on with fit or a new campaign."
            )
        self.log = self.log.extended(stamped)

    def formulas(self) -> list[PastFormula]:
        columns = ", ".join(PastFormula._fields)
        return [
            PastFormula(*row) for row in self._db.execute(f"SELECT {columns} FROM formulas ORDER BY rowid")
        ]

    def add_formula(self, source: Log, formula: str, error: float) -> None:
        if self.log.continues(source):
            row = (source.revision, _now(), len(source.results), formula, error)
            self._db.execute("INSERT OR IGNORE INTO formulas VALUES (?, ?, ?, ?, ?)", row)

    def cached(self, kind: str, revision: int) -> bytes | None:
        """Only what this very build of eqscout has stored."""
        query = "SELECT data FROM cache WHERE kind = ? AND revision = ? AND version = ?"
        row = self._db.execute(query, (kind, revision, build())).fetchone()
        return row[0] if row and isinstance(row[0], bytes) else None

    def cache(self, kind: str, source: Log, data: bytes) -> None:
        """Keep only what can be wanted again: the newest, and that which the newest proposals came from."""
        if self.log.continues(source) and self.cached(kind, source.revision) != data:
            self._db.execute("REPLACE INTO cache VALUES (?, ?, ?, ?)", (kind, source.revision, build(), data))
        self._db.execute(
            "DELETE FROM cache WHERE kind = :kind AND revision != :basis"
            " AND revision < (SELECT max(revision) FROM cache WHERE kind = :kind)",
            {"kind": kind, "basis": max(self.log.bases, default=0)},
        )


def _check_numbers(entry: Entry) -> None:
    """SQLite lets a person who edits the file put anything in any column."""
    numbers = [entry.id, *entry.point.values(), entry.error_bar or 0, entry.basis or 0]
    numbers += [entry.value] * (entry.action is Action.MEASURED)  # type: ignore[list-item]
    if not all(map(math.isfinite, numbers)):
        raise ValueError


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")
