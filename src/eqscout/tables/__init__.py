"""Read the files that people bring."""

from eqscout.tables.reader import read_table

__all__ = ["read_table"]
