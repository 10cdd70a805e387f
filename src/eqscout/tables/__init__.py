"""Read and write the files that people bring. Only the functions that deal in DataFrames load pandas."""

from eqscout.tables.cells import Cell, Cells, Row, read_cells
from eqscout.tables.names import match_name
from eqscout.tables.reader import read_table
from eqscout.tables.usable import Usable, usable_columns
from eqscout.tables.writer import write_sheet

__all__ = [
    "Cell",
    "Cells",
    "Row",
    "Usable",
    "match_name",
    "read_cells",
    "read_table",
    "usable_columns",
    "write_sheet",
]
