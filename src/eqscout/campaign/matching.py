"""Recognise runs by their numbers, which a spreadsheet may have rounded."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container, Iterable, Mapping
from decimal import Decimal
from itertools import count

from eqscout.campaign.log import RESULTS, Entry, Log

DIGITS_SHOWN = 6  # The fewest to which a spreadsheet is taken to have rounded a number.
DIGITS_COMPARED = 14  # Spreadsheets keep 15.
_WHOLE_DIGITS_SHOWN = 11  # Only longer numbers lose digits before the point, as 1.23457E+11.
_SLACK = 10.0 ** (1 - DIGITS_SHOWN)


class Matcher:
    """Knows rows that have no id by their numbers. Each run accounts for one row, so replicates survive."""

    def __init__(self, log: Log, named: Container[object]) -> None:
        settable = log.pending[0].point if log.pending else ()
        results = (entry for run in log.runs.values() for entry in run if entry.action in RESULTS)
        self._results = _Index(results, lambda entry: [*entry.point.values(), entry.value or 0.0])
        self._pending = _Index(log.pending, lambda entry: map(entry.point.__getitem__, settable))
        self._named, self._taken = named, set[int]()
        self._new_ids = count(log.next_id)

    def take_result(self, row: Entry) -> bool:
        return self._take(self._results.near(row), lambda known: says_the_same(row, known)) is not None

    def take_id(self, row: Entry) -> int:
        """That of the pending run at these settings, or else a new one."""
        found = self._take(self._pending.near(row), lambda asked: same_place(asked.point, row))
        return found or next(self._new_ids)

    def _take(self, entries: Iterable[Entry], fits: Callable[[Entry], bool]) -> int | None:
        for entry in entries:
            if entry.id not in self._taken and entry.id not in self._named and fits(entry):
                self._taken.add(entry.id)
                return entry.id
        return None


class _Index:
    """Sorted by the size of their numbers, because other processes wait while a table is matched."""

    def __init__(self, entries: Iterable[Entry], numbers: Callable[[Entry], Iterable[float]]) -> None:
        self._numbers = numbers
        self._entries = sorted(entries, key=self._size)
        self._sizes = list(map(self._size, self._entries))

    def near(self, row: Entry) -> list[Entry]:
        size = self._size(row)
        first = bisect_left(self._sizes, size * (1 - _SLACK))
        return self._entries[first : bisect_right(self._sizes, size * (1 + _SLACK))]

    def _size(self, entry: Entry) -> float:
        return sum(map(abs, self._numbers(entry)))


def says_the_same(given: Entry, recorded: Entry) -> bool:
    return (
        given.action is recorded.action
        and same_number(given.value, recorded.value)
        and (given.error_bar is None or same_number(given.error_bar, recorded.error_bar))
        and same_place(given.point, recorded)
    )


def same_place(point: Mapping[str, object], recorded: Entry) -> bool:
    return all(same_number(value, recorded.point.get(name)) for name, value in point.items())


def same_number(one: object, other: object, fewest_digits: int = DIGITS_SHOWN) -> bool:
    """Equal, or one is the other as a spreadsheet has rounded it."""
    if one == other or not (isinstance(one, int | float) and isinstance(other, int | float)):
        return one == other
    if not math.isclose(one, other, rel_tol=_SLACK):
        return False
    written = min(len(Decimal(repr(number)).normalize().as_tuple().digits) for number in (one, other))
    whole = Decimal(max(abs(one), abs(other))).adjusted() + 1
    digits = max(written, fewest_digits, whole if whole <= _WHOLE_DIGITS_SHOWN else 0)
    return abs(one - other) <= 0.501 * 10.0 ** (whole - min(digits, DIGITS_COMPARED))
