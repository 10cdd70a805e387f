"""Reading a table of the only settings on offer."""

import math
from typing import Any

import numpy as np

from eqscout.arrays import Floats
from eqscout.design.declarations import finite, is_word, listed, named_pairs, read_variable
from eqscout.design.regions.rules import MAX_ROWS
from eqscout.design.variables import Recorded, Variable
from eqscout.errors import InputError, UnknownNameError


def read_pool(pool: Any, declared: list[tuple[str, Any]]) -> tuple[tuple[Variable, ...], Floats]:
    """The variables, and the distinct rows of the settable ones.

    If no settable variable is declared, every column that holds numbers is one.
    """
    if not hasattr(pool, "items"):
        raise InputError(f"The pool must be a DataFrame or a mapping of columns, not {type(pool).__name__}.")
    columns = {name: _cells(name, cells) for name, cells in named_pairs(pool.items())}
    if all(is_word(kind, "recorded") for _, kind in declared):
        others = {name for name, _ in declared}
        numeric = [name for name, cells in columns.items() if any(map(_looks_like_a_number, cells))]
        declared = [*((name, "pool") for name in numeric if name not in others), *declared]
    variables: list[Variable] = []
    numbers = []
    for name, kind in declared:
        variable = None if is_word(kind, "pool") else read_variable(name, kind)
        if not isinstance(variable, Recorded):
            numbers.append(_numbers(name, columns))
        variables.append(variable or listed(name, set(numbers[-1])))
    if not numbers:
        raise InputError("The pool has no rows of numbers.")
    if len(set(map(len, numbers))) > 1:
        raise InputError("The columns of the pool differ in length.")
    return tuple(variables), np.unique(np.column_stack(numbers), axis=0)


def _cells(name: str, column: Any) -> list[Any]:
    if isinstance(column, str) or not hasattr(column, "__len__"):
        raise InputError(f"Column {name!r} of the pool must be a list of values, not {column!r}.")
    if len(column) > MAX_ROWS:
        raise InputError(f"The pool has {len(column):,} rows, and the limit is {MAX_ROWS:,}.")
    return list(column)


def _numbers(name: str, columns: dict[str, list[Any]]) -> list[float]:
    if name not in columns:
        raise UnknownNameError.among("column of the pool:", name, columns)
    if not columns[name]:
        raise InputError("The pool has no rows of numbers.")
    return [finite(cell, f"{name!r} in row {row} of the pool") for row, cell in enumerate(columns[name], 1)]


def _looks_like_a_number(cell: Any) -> bool:
    """Text counts, so that a column with a stray word in it is refused and not taken for labels."""
    try:
        return math.isfinite(float(cell))
    except (TypeError, ValueError, OverflowError):
        return False
