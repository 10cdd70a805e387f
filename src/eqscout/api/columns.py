"""Turn the table that a caller gives into the numbers of one fit, by the rules that files are read with."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from operator import length_hint
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eqscout.api.weights import checked_weights
from eqscout.arrays import Floats
from eqscout.design.error_bars import checked_error_bar
from eqscout.errors import InputError
from eqscout.formula.prediction import by_name
from eqscout.tables import usable_columns
from eqscout.tables.limits import check_shape, check_table
from eqscout.tables.names import required_name

Table: TypeAlias = pd.DataFrame | Mapping[Any, Any] | NDArray[Any]
"""Or a Polars DataFrame."""
Names: TypeAlias = str | Iterable[Hashable]


@dataclass(frozen=True)
class Selection:
    """The rows and columns that one target is fitted on."""

    points: pd.DataFrame
    """Finite, with the target last."""
    error_bars: Floats | None
    weights: Floats | None
    left_out: tuple[str, ...]
    columns: list[str]
    """All that the table has, used or not."""

    @property
    def target(self) -> str:
        return str(self.points.columns[-1])

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.points.columns[:-1])


def names_several(table: Table, target: object) -> bool:
    """Whether it is a list of targets, and not of one target's values. Whole numbers could be either."""
    if not isinstance(target, list) or any(isinstance(each, float) for each in target):
        return False
    are_numbers = bool(target) and all(isinstance(each, Real) for each in target)
    return not are_numbers or len(target) != len(_as_frame(table))


def selections(
    table: Table,
    targets: list[Any],
    inputs: Names | None,
    exclude: Names,
    error_bars: Any,
    weights: Any,
) -> list[Selection]:
    """One for each target. No target is an input to another."""
    columns = _Columns(table)
    if not targets:
        raise InputError("The list of targets is empty.")
    names = list(dict.fromkeys(columns.name("target", target, "y") for target in targets))
    chosen = None if inputs is None else columns.names(inputs)
    if chosen == []:
        raise InputError("The list of inputs is empty.")
    excluded = columns.names(exclude)
    if error_bars is not None and len(names) > 1:
        raise InputError("Error bars belong to one target, so fit the targets one at a time.")
    bars = weighing = None
    if error_bars is not None:
        if not isinstance(error_bars, str) and not np.ndim(error_bars):
            bar = checked_error_bar(error_bars, "error_bars, unless it names a column,")
            error_bars = np.full(len(columns.frame), bar)
        bars = columns.name("column of error bars", error_bars, "error bars")
    if weights is not None:
        given = weights if isinstance(weights, str) else checked_weights(weights, columns.frame.index)
        weighing = columns.name("column of weights", given, "weights")
    return [
        _selection(columns.frame, name, chosen, [*excluded, *(set(names) - {name})], bars, weighing)
        for name in names
    ]


def _selection(
    frame: pd.DataFrame,
    target: str,
    inputs: list[str] | None,
    exclude: list[str],
    bars: str | None,
    weights: str | None,
) -> Selection:
    also = [name for name in (bars, weights) if name is not None]
    usable = usable_columns(frame, target, inputs=inputs, exclude=exclude, also=also)
    table = usable.table
    if bars is not None:
        complete = usable_columns(frame, target, inputs=usable.inputs, also=also[1:]).table.index
        for label in complete[~complete.isin(table.index)][:1]:
            raise InputError(
                f"The error bar in row {label} of column {bars!r} is missing. Give every measurement one, or "
                "give none: the noise is then learned."
            )
        for row in np.flatnonzero(table[bars] <= 0)[:1]:
            subject = f"The error bar in row {table.index[row]} of column {bars!r}"
            checked_error_bar(float(table[bars].iloc[row]), subject)
    return Selection(
        table[[*usable.inputs, target]],
        None if bars is None else np.array(table[bars]),
        None if weights is None else checked_weights(table[weights], table.index),
        usable.notes,
        [str(label) for label in frame.columns],
    )


class _Columns:
    """The caller's table, to which values that were given apart are added. The original is not touched."""

    def __init__(self, table: Table) -> None:
        self._is_array = isinstance(table, np.ndarray)
        self.frame = _as_frame(table)
        self._labels = [str(label) for label in self.frame.columns]
        if not self._labels:
            raise InputError("The table is empty: it has no columns.")
        if not len(self.frame):
            raise InputError("The table has no rows.")

    def names(self, given: Names) -> list[str]:
        group = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        return [self._labelled("column", label) for label in group]

    def name(self, kind: str, given: Any, default: str) -> str:
        """The column that is named, or a new one that holds the given values."""
        if isinstance(given, str | tuple) or not np.ndim(given):
            return self._labelled(kind, given)
        values = np.asanyarray(given)
        if values.shape not in ((len(self.frame),), (len(self.frame), 1)):
            raise InputError(
                f"The {kind} must be a column's name, or a value for each of the {len(self.frame):,} rows, "
                f"but its shape is {values.shape}."
            )
        if isinstance(given, pd.Series) and _is_reordered(given.index, self.frame.index):
            raise InputError(f"The {kind} has the table's rows in another order. Give them the same order.")
        name = str(getattr(given, "name", None) or default)
        if kind == "target" and name in self._labels and np.array_equal(self.frame.get(name, ()), values):
            return name
        while name in map(str, self.frame.columns):
            name += "_"
        self.frame = self.frame.copy(deep=False)
        self.frame[name] = values.ravel()
        return name

    def _labelled(self, kind: str, label: Any) -> str:
        if (
            self._is_array
            and isinstance(label, Integral)
            and -len(self._labels) <= int(label) < len(self._labels)
        ):
            return self._labels[int(label)]
        return required_name(kind, str(label), self._labels)


def _is_reordered(one: "pd.Index[Any]", other: "pd.Index[Any]") -> bool:
    return not one.equals(other) and bool(one.isin(other).all() and other.isin(one).all())


def _as_frame(table: object) -> pd.DataFrame:
    check_table(table)
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, str | os.PathLike):
        raise InputError(f"The table must be a DataFrame, not a file's name: use read_table({str(table)!r}).")
    columns = dict(by_name(table))
    check_shape(max(map(length_hint, columns.values()), default=0), len(columns))
    try:
        return pd.DataFrame(columns)
    except (TypeError, ValueError) as error:
        raise InputError(f"The columns must be lists of numbers, all of one length: {error}.") from error
