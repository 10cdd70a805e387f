"""Pick the columns and rows of a table that a fit can use, and say what was left out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from eqscout.errors import InputError
from eqscout.tables.header import check_distinct
from eqscout.tables.limits import INPUTS, check_shape
from eqscout.tables.names import required_name
from eqscout.tables.reader import NOTES
from eqscout.tables.summary import SUMMARY

if TYPE_CHECKING:
    import pandas as pd


_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)*|__index_level_\d+__")
_ROWS_LISTED = 10


@dataclass(frozen=True)
class Usable:
    """Names are spelt as the table spells them."""

    table: "pd.DataFrame"
    """Finite float64 columns: the inputs, then `also`, then the target. Rows keep their index labels."""
    target: str
    inputs: tuple[str, ...]
    also: tuple[str, ...]
    notes: tuple[str, ...]


def usable_columns(
    table: "pd.DataFrame",
    target: str,
    *,
    inputs: Iterable[str] | None = None,
    exclude: Iterable[str] = (),
    also: Iterable[str] = (),
) -> Usable:
    """`inputs` default to every other column of numbers. `also` names columns such as the error bars."""
    import pandas as pd

    from eqscout.tables.kinds import Reading

    check_shape(*table.shape)
    names = [str(name) for name in table.columns]
    try:
        check_distinct(names)
    except InputError as error:
        raise InputError(f"In the table, {error}.") from None
    target = required_name("target", target, names)
    chosen, excluded, extras = (_matched(group, names) for group in (inputs or (), exclude, also))
    _check_one_role_each([target, *chosen, *excluded, *extras])
    notes = list(table.attrs.get(NOTES, ()))
    used, labels, finite = {}, [], _finite_columns(table)
    for position, name in enumerate(names):
        is_named = name in (target, *chosen, *extras)
        if not is_named and (name in excluded or inputs is not None):
            labels.append(table.iloc[:, position])
            continue
        reading = Reading(name, table.iloc[:, position], name in finite)
        reason = "it is an unnamed index" if _INDEX_NAME.fullmatch(name) else reading.why_not_numbers()
        if reason and not is_named:
            notes.append(f"Left out column {name!r}: {reason}.")
            labels.append(reading.column)
        else:
            reading.check("" if is_named else " Correct it, empty the cell, or exclude the column.")
            used[name] = reading
    found = chosen or [name for name in used if name not in (target, *extras)]
    if len(found) > INPUTS:
        raise InputError(
            f"The table has {len(found):,} inputs, and the limit is {INPUTS:,}. Name those to use with "
            "--inputs, or inputs= in Python."
        )
    if not found:
        raise InputError(
            " ".join([f"The table has no column of numbers to explain {target!r} with.", *notes])
        )
    columns = {name: used[name].numbers for name in (*found, *extras, target)}
    numbers = pd.DataFrame(columns, index=table.index, copy=False)
    numbers = _without_summary(numbers, labels, notes)
    if not (len(numbers) and all(reading.is_complete for reading in used.values())):
        numbers = _without_gaps(numbers, notes)
    return Usable(numbers, target, tuple(found), tuple(extras), tuple(notes))


def listed_rows(rows: "pd.Index", total: int) -> str:
    listed = ", ".join(map(str, rows[:_ROWS_LISTED])) + (", ..." if len(rows) > _ROWS_LISTED else "")
    return f"row {listed}" if len(rows) == 1 else f"{len(rows):,} of {total:,} rows ({listed})"


def _finite_columns(table: "pd.DataFrame") -> set[str]:
    """Those of floats whose sum is finite. One pass finds them, however the table lies in memory."""
    import numpy as np

    with np.errstate(all="ignore"):
        totals = table.select_dtypes(np.float64).sum(skipna=False)
    return {str(name) for name, total in totals.items() if abs(total) < np.inf}


def _matched(given: Iterable[str], names: Sequence[str]) -> list[str]:
    group = [given] if isinstance(given, str) else given
    return list(dict.fromkeys(required_name("column", name, names) for name in group))


def _check_one_role_each(names: list[str]) -> None:
    for name, roles in Counter(names).items():
        if roles > 1:
            raise InputError(f"Column {name!r} is given two roles, such as target and input. Give it one.")


def _without_summary(numbers: "pd.DataFrame", labels: "list[pd.Series]", notes: list[str]) -> "pd.DataFrame":
    """A spreadsheet's last rows often hold totals, which only their label tells from measurements."""
    while len(numbers) > 1:
        last = len(numbers) - 1
        words = [str(column.iloc[last]).strip() for column in labels]
        label = next(filter(SUMMARY.fullmatch, words), None)
        if label is None or any(_repeats(column, label) for column in labels):
            break
        notes.append(f"Left out row {numbers.index[last]}: it is labelled {label!r}.")
        numbers = numbers.iloc[:last]
    return numbers


def _repeats(column: "pd.Series", label: str) -> bool:
    return column.tolist().count(label) > 1


def _without_gaps(numbers: "pd.DataFrame", notes: list[str]) -> "pd.DataFrame":
    if not len(numbers):
        raise InputError("The table has no rows.")
    gaps = numbers.isna()
    if not gaps.to_numpy().any():
        return numbers
    rows = numbers.index[gaps.any(axis="columns")]
    columns = " or ".join(map(repr, numbers.columns[gaps.any()]))
    if len(rows) == len(numbers):
        raise InputError(f"No row is complete: each has an empty cell in {columns}.")
    notes.append(f"Left out {listed_rows(rows, len(numbers))}: no value in {columns}.")
    return numbers.dropna()
