"""How much is read before a file is refused. docs/tables.md states the same figures."""

from eqscout.errors import InputError

MEGABYTE = 1_000_000

TABLE_BYTES = 500 * MEGABYTE
CELLS_BYTES = 50 * MEGABYTE
"""For `read_cells`, which makes an object of each cell."""

WORKBOOK_BYTES = 100 * MEGABYTE
"""Unpacked."""

WORKBOOK_CELLS = 5_000_000
"""From A1 to the last row and column in use, empty ones included."""

LINE_LENGTH = 1_000_000
COLUMNS = 16_384
"""As in Excel."""

BYTES_PER_CELL = 10
"""What a cell of a Parquet file counts for, however well it is packed."""


def check_size(size: int, limit: int, verb: str = "is") -> None:
    if size > limit:
        raise InputError(f"it {verb} more than the limit of {limit // MEGABYTE:,} MB")
