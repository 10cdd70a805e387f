"""Turn the table that a caller gives into finite numbers, or say which cell is in the way."""

import math
import reprlib
from collections import Counter
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from eqscout.arrays import Floats
from eqscout.design.error_bars import checked_error_bar
from eqscout.design.values import real_number
from eqscout.errors import InputError, UnknownNameError

Table: TypeAlias = pd.DataFrame | Mapping[Any, Any]


def checked_table(table: Table, target: str, error_bars: object = None) -> tuple[pd.DataFrame, Floats | None]:
    """A copy in float64, with text for names and the target last; and apart from it, the error bars."""
    frame = _as_frame(table)
    names = [str(name) for name in frame.columns]
    for name, uses in Counter(names).items():
        if uses > 1:
            raise InputError(f"The column name {name!r} is repeated.")
    if not names:
        raise InputError("The table is empty: it has no columns.")
    if target not in names:
        raise UnknownNameError.among("target", target, names)
    if isinstance(error_bars, str) and (error_bars not in names or error_bars == target):
        raise UnknownNameError.among("column of error bars", error_bars, [n for n in names if n != target])
    bars_column = error_bars if isinstance(error_bars, str) else None
    if not set(names) - {target, bars_column}:
        raise InputError(f"The table has no inputs: no column is left beside the target, {target!r}.")
    if not len(frame):
        raise InputError("The table has no rows.")
    given = {name: frame.iloc[:, place] for place, name in enumerate(names)}
    bars = None
    if bars_column is not None:
        bars = _error_bars(bars_column, given.pop(bars_column))
    elif error_bars is not None:
        bars = np.full(len(frame), checked_error_bar(error_bars, "error_bars, unless it names a column,"))
    columns = {name: _numbers(name, column) for name, column in given.items()}
    columns[target] = columns.pop(target)
    return pd.DataFrame(columns, index=frame.index), bars


def _error_bars(name: str, column: "pd.Series[Any]") -> Floats:
    if (missing := column.isna()).any():
        raise InputError(
            f"Row {column.index[missing][0]} has no error bar in column {name!r} ({missing.sum():,} of "
            f"{len(column):,} rows lack one). Give one for every row, or none, and the noise is learned."
        )
    bars = _numbers(name, column)
    for row in np.flatnonzero(bars <= 0)[:1]:
        checked_error_bar(float(bars[row]), f"The error bar in row {column.index[row]} of column {name!r}")
    return bars


def _as_frame(table: object) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    if not isinstance(table, Mapping):
        kind = type(table).__name__
        raise InputError(f"The table must be a DataFrame or a mapping of names to columns, not a {kind}.")
    try:
        return pd.DataFrame(dict(table))
    except (TypeError, ValueError) as error:
        raise InputError(f"The columns must be lists of numbers, all of one length: {error}.") from error


def _numbers(name: str, column: "pd.Series[Any]") -> Floats:
    if column.dtype.kind in "biuf":
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        values = np.array([_cell(cell) for cell in column], dtype=np.float64)
    bad = np.flatnonzero(~np.isfinite(values))
    if len(bad):
        cell = column.iloc[bad[:1]].tolist()[0]
        problem = (
            "is missing (NaN)" if pd.isna(cell) is True else f"is {reprlib.repr(cell)}, not a finite number"
        )
        others = f" The column has {len(bad):,} unusable cells." if len(bad) > 1 else ""
        raise InputError(f"Row {column.index[bad[0]]} of column {name!r} {problem}.{others}")
    return values


def _cell(cell: object) -> float:
    """One stray word makes text of a whole column, so text that spells a number counts as that number."""
    try:
        number = float(cell) if isinstance(cell, str | bool) else real_number(cell)
    except ValueError:
        number = None
    return math.nan if number is None else number
