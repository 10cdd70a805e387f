"""Growth: a best-first search over fitted formulas, with one queue for each number of constants.

A formula grows by edits that start out changing little, so that every fit starts warm. An edit's result waits
in its queue as a bare program, and is put in canonical form only when its turn comes.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from itertools import count
from random import Random
from typing import NamedTuple

from eqscout.arrays import Record
from eqscout.formula.algebra import POSITIVE, Sum
from eqscout.formula.rewrites import attempt, rewrites
from eqscout.search.auto.additions import Addition, Additions
from eqscout.search.auto.power_laws import with_free_powers, with_rounded_powers
from eqscout.search.auto.reshaping import LONGEST_PROGRAM, Reshaper
from eqscout.search.auto.taste import Taste
from eqscout.search.auto.tuning import T
from eqscout.search.description import Structure, structure_of
from eqscout.search.editor import Editor, Opened
from eqscout.search.fitter import BUILDING_WORK, Candidate
from eqscout.search.pruning import pruning_edits, snapped
from eqscout.search.translation import Freedom, Layout, Sharing

_FIRST_LEVEL = 2
_MOST_BITS = 170
_QUEUE = 400
_EXPANSION_WORK = 1e-3
_NEARLY_EXACT = 1e-9


class _Known(NamedTuple):
    formula: Sum
    structure: Structure
    visits: int = 0
    crowding: int = 0


class Growth:
    def __init__(
        self,
        editor: Editor,
        active: list[int],
        operators: frozenset[str],
        taste: Taste,
        random: Random,
        report: Callable[[Candidate], None],
    ) -> None:
        self._editor, self._fitter, self._operators = editor, editor.fitter, operators
        self._taste, self._random, self._report = taste, random, report
        self.additions = Additions(editor, active, operators, random)
        plain = self.additions.plain.programs
        self.reshaper = Reshaper(editor, self.additions.plain, active, operators, random)
        self._relaxable = [
            base for column in active if (base := self._fitter.columns.bases[column])[0] == POSITIVE
        ]
        self._errors_met: dict[tuple[int, float], float] = {}
        self._queues: dict[int, list[tuple[float, int, float, _Known | Record]]] = defaultdict(list)
        self._order = count()
        self._round: list[int] = []
        self._least_error: dict[Hashable, float] = {}
        self._records: dict[int, float] = defaultdict(lambda: math.inf)
        self._expanded: Counter[tuple[int, int]] = Counter()
        self._rows = self._fitter.distinct_rows
        self._progress = max(0.9, 2 ** (-8 / self._rows))
        self.fits = self.formulas_built = self.expansions = 0
        for feature in plain[:_QUEUE]:
            if (term := self._fitter.canonical(feature)) and (len(term[0][0]) < 2):
                self.offer(term)

    def offer(self, formula: Sum | None, freedom: Freedom = Freedom.OUTER) -> None:
        """Fit a formula from elsewhere, and queue it."""
        self.formulas_built += 1
        if formula is not None:
            self.fits += 1
            error = self._fitter.fit(Layout.of(formula, freedom).instructions, patience=25, gain=1e-3)
            if error < math.inf:
                self._admit(self._fitter.program, error)

    @property
    def work(self) -> float:
        own = self.formulas_built * BUILDING_WORK + self.expansions * _EXPANSION_WORK
        return own + self._fitter.work_done + self.additions.work + self.reshaper.work

    def take_turn(self) -> None:
        """Expand the most promising formula of the next level. The highest levels get every other turn."""
        self._round = self._round or [
            level
            for level in range(self._taste.most_constants, _FIRST_LEVEL - 1, -1)
            if level <= max(self._taste.most_constants - 2, 7) or self._random.random() < 0.5
        ]
        self.formulas_built += 1
        level = self._round.pop()
        queue = self._queues[level]
        while queue:
            priority, order, error, entry = heapq.heappop(queue)
            if not isinstance(entry, _Known):
                self._admit(entry, error)
            elif error <= self._least_error[entry.structure.key]:
                # Nearly equal errors are mostly one function in many forms.
                crowd = level, round(math.log2(error) * max(15, self._rows / 2))
                if (extra := self._expanded[crowd] - entry.crowding) > 0:
                    crowded = entry._replace(crowding=self._expanded[crowd])
                    heapq.heappush(queue, (priority + T.crowd * extra, order, error, crowded))
                    continue
                self._expanded[crowd] += 1
                again = entry._replace(visits=entry.visits + 1, crowding=self._expanded[crowd])
                heapq.heappush(queue, (priority + T.revisit, order, error, again))
                self._expand(entry, error)
                break
        if len(queue) > 2 * _QUEUE:
            queue[:] = heapq.nsmallest(_QUEUE, queue)

    def _admit(self, program: Record, error: float) -> None:
        """Queue a fitted program in canonical form, unless that form is known with as low an error."""
        self.formulas_built += 1
        formula = self._fitter.canonical(program)
        if formula is None:
            return
        structure = structure_of(formula, self._fitter.columns.bits)
        error = max(error, self._fitter.noise.rounding)
        if (
            error > self._progress**0.5 * self._least_error.get(structure.key, math.inf)
            or not structure.operators <= self._operators
        ):
            return
        self._least_error[structure.key] = error
        level = max(
            structure.constants + self._taste.fits_everything * structure.exact_coefficients, _FIRST_LEVEL
        )
        if error < self._records[level] or error < _NEARLY_EXACT:
            self._records[level] = min(error, self._records[level])
            self.formulas_built += 2
            if settled := self._fitter.settle(formula):
                self._report(settled)
        if structure.bits <= _MOST_BITS and structure.constants < self._rows:
            priority = self._taste.priority(error, structure.bits, structure.operators)
            level = min(level, self._taste.most_constants + 1)
            heapq.heappush(
                self._queues[level], (priority, next(self._order), error, _Known(formula, structure))
            )

    def _expand(self, known: _Known, queued_error: float) -> None:
        formula, structure, visit, _ = known
        fitter, random = self._fitter, self._random
        self.expansions += 1
        sharing = Sharing(random.choices(range(4), (1, 1, 4, 2))[0]) if visit else Sharing.SUBEXPRESSIONS
        freedom = Freedom.ALL if visit % 2 or self._taste.fits_everything else Freedom.OUTER
        layout = Layout.of(formula, freedom, sharing)
        if len(layout.instructions) > LONGEST_PROGRAM:
            return
        error = fitter.fit(layout.instructions, patience=40, gain=1e-4)
        if not 0 < error < math.inf:
            return
        if visit == 0 and len(layout.numbers) == structure.constants:
            self._report(fitter.price_last_fit(formula, structure))
        opened = self._editor.open(formula, layout, error)
        if error < 0.9 * queued_error:
            self._admit(fitter.program, error)
        if opened.constants < 0:
            return
        self._try_edits(opened, structure, visit)
        if visit == 0:
            if structure.constants + structure.exact_coefficients > len(layout.numbers):
                self.offer(formula, Freedom.ALL)
            if T.snapall and structure.constants > 2 and (rounder := snapped(formula, 0.12, 5.0)) != formula:
                self.offer(rounder)
        if len(self._relaxable) > 1 and random.random() < T.relax * min(
            0.15 * (len(self._relaxable) - 1), 0.7
        ):
            self._relax(formula, error)
        if ways := rewrites(formula):
            for rewrite in random.sample(ways, min(len(ways), T.rewrites)):
                self.offer(attempt(rewrite))

    def _relax(self, formula: Sum, error: float) -> None:
        """Let terms take any power of any variable, fit those powers all at once, and round them again."""
        room = (self._rows - 4 - 2 * len(formula)) // len(self._relaxable)
        if loose := attempt(partial(with_free_powers, formula, self._relaxable, min(room, 3), self._random)):
            self.formulas_built += 2
            if (
                self._fitter.fit(Layout.of(loose, Freedom.ALL).instructions, patience=15, gain=1e-2)
                < 0.7 * error
            ):
                fitted = self._fitter.canonical(self._fitter.program) or ()
                self.offer(attempt(partial(with_rounded_powers, fitted)), Freedom.ALL)

    def _try_edits(self, opened: Opened, structure: Structure, visit: int) -> None:
        edits = [Addition(edit, 0, 0.0) for edit in self.reshaper.propose(opened, visit)]
        if visit == 0 or self._random.random() < 0.3:
            edits += [Addition(edit, 0, 0.0) for edit in pruning_edits(opened)]
        if opened.constants + 1 < self._rows and opened.error > _NEARLY_EXACT:
            edits += self.additions.propose(opened, visit)
        added = [edit.template.constants + constants for edit, constants, _ in edits]
        bars = [
            min(opened.error * (self._progress if more > 0 else T.side if more == 0 else T.prune), 1.0)
            for more in added
        ]
        self.fits += len(edits)
        found = self._editor.improvements([edit for edit, _, _ in edits], bars, self.additions.programs)
        urgent = []
        for index, error, program in found:
            error = max(error, 1e-16)
            edit, _, feature_bits = edits[index]
            level = max(opened.constants + added[index], _FIRST_LEVEL)
            bits, mark = (
                structure.bits + edit.template.bits + feature_bits,
                (level, round(math.log(error), 5)),
            )
            if self._errors_met.get(mark, math.inf) <= bits:
                continue
            self._errors_met[mark] = bits
            if error < _NEARLY_EXACT or error < 0.5 * self._records[level]:
                urgent.append((error, index, program.copy()))
            elif level <= self._taste.most_constants:
                priority = self._taste.priority(error, bits, structure.operators | edit.template.functions)
                heapq.heappush(self._queues[level], (priority, next(self._order), error, program.copy()))
        for error, _, program in sorted(urgent):
            self._admit(program, error)
