"""Turn text into numbers, without guessing what an ambiguous comma or point means."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from eqscout.errors import InputError

Raw: TypeAlias = str | float
"""A cell as its file holds it. Text is stripped, so an empty cell is ""."""

MISSING = frozenset(
    ["", "NA", "N/A", "n/a", "<NA>", "#N/A", "#NA", "NaN", "-NaN", "nan", "-nan", "NULL", "null", "None"]
)
"""How programs write that there is no value."""

_SIGNS = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH HYPHEN-MINUS}\N{FULLWIDTH FULL STOP}", "--.")
_PLAIN = re.compile(r"[-+]?(?:\d+\.?|\d*([.,])\d+)(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(
    r"[-+]?[1-9]\d{0,2}([.,'\u2019\u00a0\u2009\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?"
)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


class Marks(NamedTuple):
    """The marks that some cells use beyond doubt."""

    decimal: frozenset[str] = frozenset()
    thousands: frozenset[str] = frozenset()

    def joined(self, other: "Marks") -> "Marks":
        return Marks(self.decimal | other.decimal, self.thousands | other.thousands)


class AmbiguousNumberError(InputError):
    def __init__(self, text: str, column: int) -> None:
        super().__init__(text)
        self.text, self.column = text, column


class Spellings:
    """The numbers that the texts of one column spell."""

    def __init__(self, cells: Iterable[Raw]) -> None:
        self.values: dict[str, float] = {}
        self.in_doubt: dict[str, str] = {}
        """Texts such as `1,200`, each with its mark."""
        decimal, thousands = set(), set()
        numbers = words = 0
        for cell, count in Counter(cells).items():
            if isinstance(cell, str):
                text = _with_plain_signs(cell)
                if match := _EITHER.fullmatch(text):
                    self.in_doubt[cell] = match[1]
                elif match := _PLAIN.fullmatch(text):
                    self.values[cell] = float(text.replace(",", "."))
                    decimal.add(match[1])
                elif match := _GROUPED.fullmatch(text):
                    self.values[cell] = float(text.replace(match[1], "").replace(",", "."))
                    thousands.add(match[1])
                    decimal.add(match[2])
                else:
                    words += count * (cell not in MISSING)
                    continue
            numbers += count
        self.marks = Marks(frozenset(decimal - {None}), frozenset(thousands))
        self.is_numeric = numbers >= words

    def settle(self, table: Marks, usual: str) -> None:
        """Read each text in doubt as the column, then the table, then the kind of file suggests."""
        shown = table.joined(self.marks)
        for cell, mark in list(self.in_doubt.items()):
            if mark in self.marks.decimal - self.marks.thousands:
                meaning = "."
            elif mark in shown.thousands - shown.decimal:
                meaning = ""
            elif mark not in shown.thousands and _is_decimal(mark, shown.decimal, usual):
                meaning = "."
            else:
                continue
            self.values[cell] = float(_with_plain_signs(cell).replace(mark, meaning))
            del self.in_doubt[cell]


def spellings(columns: Iterable[Iterable[Raw]], usual: str, known: Marks) -> Sequence[Spellings]:
    """`usual` is the decimal mark of this kind of file, and `known` is what other cells of it have shown."""
    found = [Spellings(column) for column in columns]
    known = table_marks(found, known)
    for position, column in enumerate(found):
        column.settle(known, usual)
        if column.in_doubt and column.is_numeric:
            raise AmbiguousNumberError(next(iter(column.in_doubt)), position)
    return found


def table_marks(columns: Iterable[Spellings], known: Marks) -> Marks:
    return reduce(Marks.joined, (column.marks for column in columns if column.is_numeric), known)


def is_number(cell: Raw) -> bool:
    if not isinstance(cell, str):
        return True
    text = _with_plain_signs(cell)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def as_text(cell: Raw) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def _is_decimal(mark: str, shown: frozenset[str], usual: str) -> bool:
    return shown == {mark} or (mark == usual and (mark in shown or not shown))


def _with_plain_signs(text: str) -> str:
    return text if text.isascii() else text.translate(_SIGNS)
