"""Open a file or standard input, and tell its kind by its content."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from eqscout.errors import InputError
from eqscout.tables.grid import Grid
from eqscout.tables.limits import HELD_BYTES, check_size, read_within
from eqscout.tables.parquet import parquet_grid
from eqscout.tables.text import Text
from eqscout.tables.workbook import workbook_grid

Source: TypeAlias = str | os.PathLike[str]

STANDARD_INPUT = "-"
_PARQUET = b"PAR1\x15"
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "it is an old .xls workbook or has a password; save it as .xlsx with none",
    b"\x1f\x8b": "it is compressed with gzip; unpack it first",
    b"%PDF-": "it is a PDF document; save the table as CSV or .xlsx",
}


def source_name(path: Source) -> str:
    return "standard input" if path == STANDARD_INPUT else repr(os.fspath(path))


@contextmanager
def naming(verb: str, path: Source) -> Iterator[None]:
    """Make a sentence that names the file from the cause of a failure."""
    try:
        yield
    except (InputError, OSError) as error:
        cause = error.strerror.lower() if isinstance(error, OSError) and error.strerror else error
        raise InputError(f"Cannot {verb} {source_name(path)}: {cause}.") from None
    except MemoryError:
        raise InputError(f"Cannot {verb} {source_name(path)}: there is not enough memory.") from None


def read_grid(path: Source, sheet: str | None, limit: int, from_text: Callable[[Text], Grid]) -> Grid:
    if path == STANDARD_INPUT:
        data = read_within(sys.stdin.buffer, min(limit, HELD_BYTES))
    else:
        with open(path, "rb") as file:
            check_size(size := os.fstat(file.fileno()).st_size, limit)
            if sheet is None and file.seekable() and file.peek().startswith(_PARQUET):
                return parquet_grid(file, limit)
            check_size(size, HELD_BYTES)
            data = read_within(file, min(limit, HELD_BYTES))
    for signature, cause in _UNREADABLE.items():
        if data.startswith(signature):
            raise InputError(cause)
    if data.startswith(b"PK\x03\x04"):
        return workbook_grid(data, sheet)
    if sheet is not None:
        raise InputError(f"it is not an Excel workbook, so it has no sheet {sheet!r}")
    if data.startswith(_PARQUET):
        return parquet_grid(io.BytesIO(data), limit)
    text = Text(data)
    del data
    return from_text(text)
