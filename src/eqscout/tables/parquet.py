"""Parquet files, with the `parquet` extra."""

from typing import Any, BinaryIO

from eqscout.errors import InputError
from eqscout.tables.grid import Column, Grid
from eqscout.tables.header import check_distinct
from eqscout.tables.limits import BYTES_PER_CELL, check_size, excess


def parquet_grid(file: BinaryIO, limit: int) -> Grid:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError("Parquet needs an extra; run: pip install 'eqscout[parquet]'") from None
    try:
        metadata = ParquetFile(file).metadata
        if fault := excess(metadata.num_rows, metadata.num_columns):
            raise InputError(f"it has {fault}")
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        values = sum(group.column(at).num_values for group in groups for at in range(group.num_columns))
        unpacked = sum(group.total_byte_size for group in groups)
        check_size(max(unpacked, values * BYTES_PER_CELL), limit, "unpacks to")
        # A text that is repeated is stored once, and must stay so to keep within the limit.
        table = ParquetFile(file, read_dictionary=range(metadata.num_columns)).read()
        columns = [_column(column.combine_chunks()) for column in table.columns]
    except MemoryError:  # Arrow's own is also an ArrowException.
        raise
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError("it is damaged or cut short; save it again") from error
    names = [name.strip() for name in table.column_names]
    check_distinct(names)
    return Grid(names, columns, range(1, table.num_rows + 1), "row")


def _column(array: Any) -> Column:
    from pyarrow import types

    if types.is_dictionary(array.type):
        texts = [str(value).strip() for value in array.dictionary.to_pylist()]
        return ["" if index is None else texts[index] for index in array.indices.to_pylist()]
    if types.is_integer(array.type) or types.is_floating(array.type):
        numbers: Column = array.cast("float64", safe=False).to_numpy(zero_copy_only=False, writable=True)
        return numbers
    return ["" if value is None else str(value).strip() for value in array.to_pylist()]
