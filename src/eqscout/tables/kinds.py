"""Tell a column of numbers, perhaps with a stray word, from a column of text or dates."""

import math
import re
import reprlib
from typing import Any

import numpy as np
import pandas as pd

from eqscout.errors import InputError
from eqscout.tables.numbers import MISSING

_DATE = re.compile(r"\d{1,4}([-./])\w{1,3}\1\d{2,4}\b.*|\d{1,2}:\d\d\b.*")
_DECORATED = re.compile(
    r"[<>≤≥~$€£] ?[-+]?[\d.,]+|[-+]?\d[\d.,]*(?:e[-+]?\d+)?(?: \D\S*|[%°]\w?)|[-+]?\d+[.,]\d+\D+"
)
"""A number with a unit, a currency or a bound. Labels such as `3b` are not among them."""


class Reading:
    """One column of a DataFrame, read as numbers as far as it goes."""

    def __init__(self, name: str, column: "pd.Series[Any]", is_finite: bool = False) -> None:
        """`is_finite` saves looking, if that is known."""
        self.name, self.column = name, column
        if column.dtype == np.float64:
            self.values = column.to_numpy()
        elif column.dtype.kind in "biuf":
            self.values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        elif column.dtype.kind in "mM":
            self.values = np.where(column.isna(), np.nan, np.inf)
        else:
            self.values = np.array([_value(cell) for cell in column.tolist()], dtype=np.float64)
        self.is_complete = is_finite or bool(np.isfinite(self.values).all())
        self.strays = np.flatnonzero([] if self.is_complete else np.isinf(self.values))

    @property
    def numbers(self) -> "pd.Series[float]":
        """A column of floats is shared with its table, which pandas copies only if either is changed."""
        if self.column.dtype == np.float64:
            return self.column
        return pd.Series(self.values, self.column.index, copy=False)

    def why_not_numbers(self) -> str | None:
        """None if at least half of the filled cells are meant as numbers."""
        filled = len(self.values) if self.is_complete else np.count_nonzero(~np.isnan(self.values))
        if not filled:
            return "it is empty"
        if self.column.dtype.kind == "f":
            return None
        words = [str(cell).strip() for cell in self.column.iloc[self.strays].tolist()]
        is_time = self.column.dtype.kind in "mM"
        if not is_time and 2 * sum(not _DECORATED.fullmatch(word) for word in words) <= filled:
            return None
        kind = "dates or times" if is_time or _DATE.fullmatch(words[0]) else "text"
        return f"it holds {kind}, such as {reprlib.repr(words[0])}"

    def check(self, advice: str = "") -> None:
        if len(self.strays):
            cell = self.column.iloc[self.strays[:1]].tolist()[0]
            others = f" The column has {len(self.strays):,} such cells." if len(self.strays) > 1 else ""
            if _DECORATED.fullmatch(str(cell)):
                others += " Keep only the number in each cell, and put any unit in the column's name."
            raise InputError(
                f"Row {self.column.index[self.strays[0]]} of column {self.name!r} is {reprlib.repr(cell)}, "
                f"not a finite number.{others}{advice}"
            )


def _value(cell: Any) -> float:
    """NaN if the cell is empty, and an infinity if it holds anything but a finite number."""
    if cell.strip() in MISSING if isinstance(cell, str) else pd.isna(cell) is True:
        return math.nan
    try:
        return math.inf if isinstance(cell, str) and "_" in cell else float(cell)
    except (TypeError, ValueError, OverflowError):
        return math.inf
