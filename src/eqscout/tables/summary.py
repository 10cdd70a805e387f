"""The rows of totals and means that a spreadsheet often has under its measurements."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from eqscout.errors import InputError
from eqscout.tables.cells import Cell, Cells

SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median|std|stdev):?", re.IGNORECASE)


def without_summary(cells: Cells) -> Cells:
    """Leaves out the last rows if a word that no other row has in that column labels them as such."""
    rows, notes = list(cells.rows), list(cells.notes)
    while len(rows) > 1:
        words = ((name, cell) for name, cell in rows[-1].cells.items() if SUMMARY.fullmatch(str(cell)))
        label = next((word for name, word in words if Counter(row[name] for row in rows)[word] == 1), None)
        if label is None:
            break
        notes.append(f"Left out {rows.pop().place}: it is labelled {label!r}.")
    return replace(cells, rows=tuple(rows), notes=tuple(notes))


def check_no_total(cells: Cells, columns: Sequence[str]) -> None:
    """A total with no label might be a real row, so it is for the user to say."""
    if len(columns) > 1 and all(_ends_in_total([row[name] for row in cells.rows]) for name in columns):
        raise InputError(
            f"The last row, {cells.rows[-1].place}, is a total of the others: delete it. "
            "If that is a coincidence, move it up."
        )


def _ends_in_total(column: list[Cell]) -> bool:
    numbers = [cell for cell in column if isinstance(cell, float)]
    return (
        len(numbers) > 3 and numbers[-1] == column[-1] != 0 and math.isclose(sum(numbers[:-1]), numbers[-1])
    )
