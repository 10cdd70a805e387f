"""Evaluate a formula on a table with NumPy."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from eqscout.arrays import Floats
from eqscout.errors import InputError
from eqscout.formula.nodes import Call, Integer, Node, Pi, Real, Variable
from eqscout.formula.operators import OPERATORS

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "pd.DataFrame | Mapping[str, Any] | NDArray[Any]"
"""Or a Polars DataFrame."""

_MULTIPLIED_POWERS = range(2, 9)
_BLOCK = 65_536  # rows, so that the intermediate arrays stay in the processor's cache


def predict(root: Node, variables: Sequence[str], table: Table) -> Floats:
    columns, rows = numeric_columns(table, variables)
    values = np.empty(rows)
    with np.errstate(all="ignore"):
        for span, block in blocks(columns, rows):
            out = values[span]
            if (found := _evaluate(root, block, out)) is not out:
                out[:] = found
    return values


def by_name(table: Any) -> Any:
    """A table that has `keys()`. The columns of a plain array are called x0, x1 and so on."""
    if hasattr(table, "get_columns"):
        return {column.name: column.to_numpy() for column in table.get_columns()}
    if isinstance(table, np.ndarray) and table.dtype.names:
        return {name: table[name] for name in table.dtype.names}
    if isinstance(table, np.ndarray) and table.ndim == 2:
        return {f"x{place}": column for place, column in enumerate(np.asanyarray(table).T)}
    if not hasattr(table, "keys"):
        raise InputError(
            "The table must be a DataFrame, a two-dimensional array or a mapping of names to columns, "
            f"not {type(table).__name__}."
        )
    return table


def numeric_columns(
    table: Table, needed: Sequence[str], optional: Sequence[str] = ()
) -> tuple[dict[str, Floats], int]:
    """The named columns as floats, and the number of rows."""
    named = by_name(table)
    labels = {str(label): label for label in named.keys()}  # noqa: SIM118 (a Series iterates over values)
    if missing := [name for name in needed if name not in labels]:
        raise InputError(f"The formula needs {', '.join(map(repr, missing))}, which the table lacks.")
    columns = {name: _column(name, named[labels[name]]) for name in (*needed, *optional) if name in labels}
    return columns, _row_count(named, columns)


def blocks(columns: Mapping[str, Floats], rows: int) -> Iterator[tuple[slice, dict[str, Floats]]]:
    for start in range(0, rows, _BLOCK):
        span = slice(start, min(start + _BLOCK, rows))
        yield span, {name: column[span] if column.ndim else column for name, column in columns.items()}


def _column(name: str, values: Any) -> Floats:
    try:
        if getattr(values, "dtype", np.dtype(float)).kind in "cmM":
            raise TypeError(f"its type is {values.dtype}")
        column = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Column {name!r} does not hold real numbers: {error}.") from None
    if column.ndim > 1:
        raise InputError(f"{name!r} must be one column, but its shape is {column.shape}.")
    return column


def _row_count(table: Any, columns: Mapping[str, Floats]) -> int:
    """A single number in a mapping stands for every row."""
    lengths = {name: len(column) for name, column in columns.items() if column.ndim}
    if not lengths:
        if np.ndim(table) == 2:
            return len(table)
        lengths = {str(name): len(values) for name, values in table.items() if np.ndim(values)}
    if len(set(lengths.values())) > 1:
        listing = ", ".join(f"{name!r} has {length}" for name, length in lengths.items())
        raise InputError(f"The columns differ in length: {listing}.")
    return next(iter(lengths.values()), 1)


def _evaluate(node: Node, columns: Mapping[str, Floats], out: Floats | None = None) -> Any:
    """The values may be written to `out`, which saves a copy. Its first argument borrows that room too."""
    match node:
        case Variable(name):
            return columns[name]
        case Real(value) | Integer(value):
            return np.float64(value)
        case Pi():
            return np.float64(math.pi)
        case Call(name, arguments):
            values = [
                _evaluate(arguments[0], columns, out),
                *(_evaluate(each, columns) for each in arguments[1:]),
            ]
            if name == "pow" and not values[1].ndim and float(values[1]) in _MULTIPLIED_POWERS:
                return _whole_power(values[0], int(values[1]))
            function = OPERATORS[name].value
            fills = out is not None and isinstance(function, np.ufunc) and (values[0].ndim or values[-1].ndim)
            return function(*values, out=out) if fills else function(*values)


def _whole_power(base: Any, exponent: int) -> Any:
    """Several times quicker than `np.power`, and within a few units in the last place."""
    power = base * base
    for _ in range(exponent - 2):
        power *= base
    return power
