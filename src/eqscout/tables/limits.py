"""How large a table or a file may be. docs/limits.md states the same figures."""

from typing import BinaryIO

from eqscout.errors import InputError

MEGABYTE = 1_000_000

ROWS = 100_000_000
COLUMNS = 16_384
"""As in Excel."""
CELLS = 1_000_000_000
INPUTS = 2000
"""The columns that one formula may be built from."""

FILE_BYTES = 20_000 * MEGABYTE
"""Of Parquet, also unpacked, and of plain text, which are both read in place."""
HELD_BYTES = 2000 * MEGABYTE
"""Of a file that has to be held in memory."""
CELLS_BYTES = 50 * MEGABYTE
"""For `read_cells`, which makes an object of each cell."""

WORKBOOK_BYTES = 100 * MEGABYTE
"""Unpacked."""

WORKBOOK_CELLS = 5_000_000
"""From A1 to the last row and column in use, empty ones included."""

LINE_LENGTH = 1_000_000

BYTES_PER_CELL = 10
"""What a cell of a Parquet file counts for, however well it is packed."""


def check_size(size: int, limit: int, verb: str = "is") -> None:
    if size > limit:
        advice = (
            " for a pipe, or for text with stray quotes or uneven lines; give a Parquet or plain CSV file"
            if limit == HELD_BYTES
            else ""
        )
        raise InputError(f"it {verb} more than the limit of {limit // MEGABYTE:,} MB{advice}")


def read_within(file: BinaryIO, limit: int) -> bytes:
    """A pipe has no size until it is read, and one long read would reserve the whole limit."""
    blocks = []
    while block := file.read(MEGABYTE):
        blocks.append(block)
        check_size((len(blocks) - 1) * MEGABYTE + len(block), limit)
    return b"".join(blocks)


def excess(rows: int, columns: int) -> str | None:
    """Words that complete "the table has ...", if it is too large."""
    sizes = (rows, ROWS, "rows"), (columns, COLUMNS, "columns"), (rows * columns, CELLS, "cells")
    return next(
        (f"more than the limit of {most:,} {what}" for size, most, what in sizes if size > most), None
    )


def check_shape(rows: int, columns: int) -> None:
    if fault := excess(rows, columns):
        raise InputError(f"The table has {fault}: it is {rows:,} rows by {columns:,} columns.")


def check_table(table: object) -> None:
    """An array or any kind of DataFrame, before it is copied."""
    if len(shape := getattr(table, "shape", ())) == 2:
        check_shape(*shape)
