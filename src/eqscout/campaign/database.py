"""Transactions on the SQLite database of a campaign, and what its faults mean to the user."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, Literal, TypeAlias
from urllib.parse import quote

from eqscout.errors import EqscoutError, InputError

APPLICATION_ID = int.from_bytes(b"eqsc")
FORMAT_VERSION = 1

MOST_BYTES = 1_000_000_000
"""Nothing is added to the log of a larger campaign. With its cache it may be twice as large."""

_PATIENCE_SECONDS = 60

Access: TypeAlias = Literal["read", "write", "create"]
SQLITE_SIGNATURE = b"SQLite format 3"


class StorageError(EqscoutError):
    """The campaign could not be read or written. Its file is as it was."""


class NameTakenError(InputError):
    """A campaign cannot be created, because its file exists."""


class Database:
    """A file is open only during a transaction, so there is nothing to close and any idle copy is whole."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.name = repr("memory" if path is None else os.fspath(path))
        self.path = None if path is None else Path(path).absolute()
        self._lock = threading.RLock()
        if path is None:
            self._memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            weakref.finalize(self, self._memory.close)

    def __reduce__(self) -> tuple[Any, ...]:
        """For `copy` and `multiprocessing`: a file is shared, and memory is copied."""
        return type(self), (self.path,), None if self.path else self._memory.serialize()

    def __setstate__(self, content: bytes) -> None:
        self._memory.deserialize(content)

    @contextmanager
    def transaction(self, access: Access) -> Iterator[sqlite3.Connection]:
        """Committed, and on the disk, once the block ends without an exception."""
        try:
            self.check_access(access)
            with self._lock, closing(self._connect(access)) if self.path else nullcontext(self._memory) as db:
                try:
                    db.execute("BEGIN" if access == "read" else "BEGIN IMMEDIATE")
                    self._check_contents(db, access)
                    yield db
                    db.commit()
                finally:
                    db.rollback()
        except sqlite3.Error as error:
            raise self._explained(error, access) from error
        except OSError as error:
            if self.path is None or error.filename is None or Path(error.filename) != self.path:
                raise
            raise InputError(f"Cannot open {self.name}: {str(error.strerror).lower()}.") from error

    def is_started(self) -> bool:
        """False for a file that is absent or empty, as it is if its creation was cut off."""
        if self.path is None or not self.path.is_file():
            return False
        with suppress(InputError), self.transaction("read"):
            return True
        return self.path.stat().st_size > 0

    def check_access(self, access: Access) -> None:
        if self.path is None:
            return
        if self.path.is_dir():
            raise InputError(f"{self.name} is a folder, not a campaign file.")
        if not self.path.exists():
            if access != "create":
                raise InputError(f"There is no campaign file {self.name}. Start one with `eqscout init`.")
            if not self.path.parent.is_dir():
                raise InputError(f"Cannot create {self.name}: its folder does not exist.")
        # The mark is respected even for an administrator, whom the system would let through.
        elif access != "read" and not (self.path.stat().st_mode & 0o222 and os.access(self.path, os.W_OK)):
            raise self._read_only()

    def damaged(self, detail: str) -> InputError:
        return InputError(f"{self.name} is damaged or cut short ({detail}). Restore it from a copy.")

    def too_new(self, detail: str) -> InputError:
        return InputError(f"{self.name} comes from a newer version of eqscout ({detail}). Upgrade eqscout.")

    def remove_if_empty(self) -> None:
        with suppress(OSError):
            if self.path and not self.path.stat().st_size:
                self.path.unlink()

    def _connect(self, access: Access) -> sqlite3.Connection:
        assert self.path
        # Readers open it for writing too, so that they can roll back what a killed writer left half done.
        address = (
            f"file:{quote(os.fsencode(self.path), safe='')}?mode={'rwc' if access == 'create' else 'rw'}"
        )
        db = sqlite3.connect(address, timeout=_PATIENCE_SECONDS, isolation_level=None, uri=True)
        try:
            db.executescript("PRAGMA trusted_schema = OFF; PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")
        except BaseException:
            db.close()
            raise
        return db

    def _check_contents(self, db: sqlite3.Connection, access: Access) -> None:
        if self.path is None:
            return
        application, version, pages, page_size = (
            db.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "page_count", "page_size")
        )
        size = self.path.stat().st_size
        if access == "create":
            if size:
                raise self._taken(
                    "already holds a campaign" if application == APPLICATION_ID else "already exists"
                )
        elif not size:
            raise InputError(f"{self.name} is empty, and not a campaign. Start one with `eqscout init`.")
        elif application != APPLICATION_ID:
            raise self._not_a_campaign()
        elif version > FORMAT_VERSION:
            raise self.too_new(f"it has format {version}, and this version reads up to {FORMAT_VERSION}")
        elif size > 2 * MOST_BYTES:
            raise InputError(f"{self.name} is larger than the limit of {2 * MOST_BYTES // 10**6:,} MB.")
        elif size < pages * page_size:  # SQLite would read the missing end of the last page as zeros.
            raise self.damaged(f"it has {size:,} of its {pages * page_size:,} bytes")

    def _explained(self, error: sqlite3.Error, access: Access) -> EqscoutError:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_NOTADB:
                return self._taken("already exists") if access == "create" else self._not_a_campaign()
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_ERROR:
                return self.damaged(str(error))
            case sqlite3.SQLITE_READONLY:
                return self._read_only()
            case sqlite3.SQLITE_FULL:
                cause = "the disk is full"
            case sqlite3.SQLITE_IOERR:
                cause = "the disk is full, over its quota or failing"
            case sqlite3.SQLITE_BUSY:
                cause = f"another program has held it for {_PATIENCE_SECONDS} seconds"
            case sqlite3.SQLITE_CANTOPEN:
                cause = "the file or its folder does not permit it, or the disk is full"
            case _:
                cause = str(error)
        return StorageError(f"Cannot use {self.name}: {cause}. Nothing was saved, and the file is as it was.")

    def _taken(self, how: str) -> InputError:
        return NameTakenError(f"{self.name} {how}, and was left as it is. Choose another name.")

    def _not_a_campaign(self) -> InputError:
        return InputError(f"{self.name} is not a campaign file, and was left as it is.")

    def _read_only(self) -> StorageError:
        return StorageError(f"{self.name} or its folder is read-only, so nothing was saved.")
