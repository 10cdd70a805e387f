"""Evaluate a formula on a table with NumPy."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from eqscout.arrays import Floats
from eqscout.errors import InputError
from eqscout.formula.nodes import Call, Integer, Node, Pi, Real, Variable
from eqscout.formula.operators import OPERATORS

if TYPE_CHECKING:
    import pandas as pd

Table: TypeAlias = "pd.DataFrame | Mapping[str, Any]"

_MULTIPLIED_POWERS = range(2, 9)


def predict(root: Node, variables: Sequence[str], table: Table) -> Floats:
    if not hasattr(table, "keys"):
        kind = type(table).__name__
        raise InputError(f"predict needs a DataFrame or a mapping of names to values, not {kind}.")
    labels = {str(label): label for label in table.keys()}  # noqa: SIM118 (a Series iterates over values)
    if missing := [name for name in variables if name not in labels]:
        raise InputError(f"The formula needs {', '.join(map(repr, missing))}, which the table lacks.")
    columns = {name: _column(name, table[labels[name]]) for name in variables}
    rows = _row_count(table, columns)
    with np.errstate(all="ignore"):
        values: Floats = _evaluate(root, columns)
    is_new_array = isinstance(root, Call) and np.shape(values) == (rows,)
    return values if is_new_array else np.full(rows, values)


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


def _row_count(table: Table, columns: Mapping[str, Floats]) -> int:
    """A single number in a mapping stands for every row."""
    lengths = {name: len(column) for name, column in columns.items() if column.ndim}
    if not lengths:
        if np.ndim(table) == 2:  # type: ignore[arg-type]
            return len(table)
        lengths = {str(name): len(values) for name, values in table.items() if np.ndim(values)}
    if len(set(lengths.values())) > 1:
        listing = ", ".join(f"{name!r} has {length}" for name, length in lengths.items())
        raise InputError(f"The columns differ in length: {listing}.")
    return next(iter(lengths.values()), 1)


def _evaluate(node: Node, columns: Mapping[str, Floats]) -> Any:
    match node:
        case Variable(name):
            return columns[name]
        case Real(value) | Integer(value):
            return np.float64(value)
        case Pi():
            return np.float64(math.pi)
        case Call(name, arguments):
            values = [_evaluate(argument, columns) for argument in arguments]
            if name == "pow" and np.ndim(values[1]) == 0 and float(values[1]) in _MULTIPLIED_POWERS:
                return _whole_power(values[0], int(values[1]))
            return OPERATORS[name].value(*values)


def _whole_power(base: Any, exponent: int) -> Any:
    """Several times quicker than `np.power`, and within a few units in the last place."""
    power = base * base
    for _ in range(exponent - 2):
        power *= base
    return power
