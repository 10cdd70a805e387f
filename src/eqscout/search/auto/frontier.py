"""The formulas that wait to grow: one best-first queue for each number of constants.

An edit's result waits as a bare program, and is put in canonical form only when its turn comes.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from itertools import count
from typing import NamedTuple

from eqscout.arrays import Record
from eqscout.formula.algebra import Sum
from eqscout.search.auto.taste import Taste
from eqscout.search.description import Structure, structure_of
from eqscout.search.fitter import BUILDING_WORK, Candidate, Fitter

FIRST_LEVEL = 2
NEARLY_EXACT = 1e-9
_MOST_BITS = 170
_QUEUE = 400
_NEAR_THE_LEAD = 12.0
# What a formula's priority loses each time it has grown, and each time another of nearly its error has.
_REVISIT = 1.2
_CROWDING = 0.66


class Waiting(NamedTuple):
    formula: Sum
    structure: Structure
    error: float
    visits: int = 0
    crowding: int = 0


class _Unread(NamedTuple):
    program: Record
    error: float


class Frontier:
    def __init__(self, fitter: Fitter, taste: Taste, report: Callable[[Candidate], object]) -> None:
        """`report` hears of each formula that sets a record for its number of constants."""
        self._fitter, self._rules, self._taste, self._report = fitter, fitter.problem.rules, taste, report
        self.progress = max(0.9, 2 ** (-8 / fitter.distinct_rows))
        """An error must fall below this share of what it was, for one more constant to be worth a try."""
        self.work = 0.0
        self._queues: dict[int, list[tuple[float, int, Waiting | _Unread]]] = defaultdict(list)
        self._order = count()
        self._least_error: dict[Hashable, float] = {}
        self._least_bits: dict[tuple[int, float], float] = {}
        self._records: dict[int, float] = defaultdict(lambda: math.inf)
        self._shortest = math.inf
        self._grown: Counter[tuple[int, int]] = Counter()

    def add_edited(self, program: Record, error: float, constants: int, bits: float) -> None:
        """Queue a copy of an edit's result, by an estimate of its structure."""
        level, error = max(constants, FIRST_LEVEL), max(error, 1e-16)
        # Equal errors mean one function, reached in two ways.
        mark = level, round(math.log(error), 5)
        if self._least_bits.get(mark, math.inf) <= bits:
            return
        self._least_bits[mark] = bits
        if error < NEARLY_EXACT or error < 0.5 * self._records[level]:
            self.add(program, error)
        elif level <= self._taste.most_constants:
            self._push(level, self._taste.priority(error, bits), _Unread(program.copy(), error))

    def add(self, program: Record, error: float) -> None:
        """Queue a fitted program in canonical form, unless that form is known with as low an error."""
        fitter, taste = self._fitter, self._taste
        self.work += BUILDING_WORK
        if (formula := fitter.canonical(program)) is None:
            return
        structure, error = structure_of(formula, fitter.columns.bits), max(error, fitter.noise.rounding)
        known = self._least_error.get(structure.key, math.inf)
        if error > math.sqrt(self.progress) * known or not self._rules.admits(formula, structure):
            return
        self._least_error[structure.key] = error
        level = max(structure.constants + taste.fits_everything * structure.exact_coefficients, FIRST_LEVEL)
        self.work += 3 * BUILDING_WORK * self._rules.has_limits
        is_allowed, record = self._rules.allows(formula), self._records[level]
        if (is_allowed and self._is_short(structure, error)) or error < record or error < NEARLY_EXACT:
            self._records[level] = min(error, record) if is_allowed else record
            self.work += 2 * BUILDING_WORK
            if settled := fitter.settle(formula):
                self._report(settled)
        # However close it is, one past the user's limits must not crowd out those within them.
        rank = error if is_allowed else max(error, min(2 * record, 1.0))
        if (
            level <= taste.most_constants
            and structure.bits <= _MOST_BITS
            and structure.constants < fitter.distinct_rows
        ):
            self._push(
                level,
                taste.priority(rank, structure.bits),
                Waiting(formula, structure, error),
            )

    def _is_short(self, structure: Structure, error: float) -> bool:
        """Under noise the law sets no record for its error. It stands out only by its description."""
        if not self._taste.expects_noise:
            return False
        bits = self._fitter.noisy_bits(structure, error)
        self._shortest = min(self._shortest, bits)
        return bits < self._shortest + _NEAR_THE_LEAD

    def next_at(self, level: int) -> Waiting | None:
        """The most promising formula with this many constants. It stays in the queue, further back."""
        queue = self._queues[level]
        while queue:
            priority, _, entry = heapq.heappop(queue)
            if isinstance(entry, _Unread):
                self.add(*entry)
            elif entry.error <= self._least_error[entry.structure.key]:
                # Nearly equal errors are mostly one function in many forms.
                crowd = level, round(math.log2(entry.error) * max(15, self._fitter.distinct_rows / 2))
                grown = self._grown[crowd]
                if grown > entry.crowding:
                    self._push(
                        level, priority + _CROWDING * (grown - entry.crowding), entry._replace(crowding=grown)
                    )
                    continue
                self._grown[crowd] += 1
                self._push(
                    level, priority + _REVISIT, entry._replace(visits=entry.visits + 1, crowding=grown + 1)
                )
                return entry
        return None

    def _push(self, level: int, priority: float, entry: Waiting | _Unread) -> None:
        queue = self._queues[level]
        heapq.heappush(queue, (priority, next(self._order), entry))
        if len(queue) > 2 * _QUEUE:
            queue[:] = heapq.nsmallest(_QUEUE, queue)
