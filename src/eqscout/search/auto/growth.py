"""Growth: a best-first search over fitted formulas.

A formula grows by edits that start out changing little, so that every fit starts warm.
"""

import math
from collections.abc import Callable
from functools import partial
from random import Random

from eqscout.formula.algebra import POSITIVE, Sum
from eqscout.formula.rewrites import attempt, rewrites
from eqscout.search.auto.additions import Addition, Additions
from eqscout.search.auto.frontier import FIRST_LEVEL, NEARLY_EXACT, Frontier, Waiting
from eqscout.search.auto.leaps import with_free_powers, with_rounded_powers, with_twin_term
from eqscout.search.auto.reshaping import LONGEST_PROGRAM, Reshaper
from eqscout.search.auto.taste import Taste
from eqscout.search.auto.tuning import T
from eqscout.search.editor import Editor, Opened
from eqscout.search.fitter import BUILDING_WORK, Candidate
from eqscout.search.pruning import pruning_edits, snapped
from eqscout.search.translation import Freedom, Layout, Sharing

_GROWING_WORK = 1e-3
_MOST_SEEDS = 200
# How many times the error may rise in an edit that keeps the number of constants, and in one that lowers it.
_SIDEWAYS = T.side
_PRUNED = T.prune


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
        self._editor, self._taste, self._random, self._report = editor, taste, random, report
        self._fitter = fitter = editor.fitter
        self._frontier = Frontier(fitter, operators, taste, report)
        self._additions = Additions(editor, active, operators, random)
        self._reshaper = Reshaper(editor, self._additions.plain, active, operators, random)
        self._positive = [base for column in active if (base := fitter.columns.bases[column])[0] == POSITIVE]
        self._levels: list[int] = []
        self._own_work = 0.0
        self.fits = 0
        for feature in self._additions.plain.programs[:_MOST_SEEDS]:
            if (term := fitter.canonical(feature)) and len(term[0][0]) < 2:
                self.offer(term)

    @property
    def work(self) -> float:
        parts = self._frontier.work + self._additions.work + self._reshaper.work
        return self._own_work + parts + self._fitter.work_done

    def offer(self, formula: Sum | None, freedom: Freedom = Freedom.OUTER) -> None:
        """Fit a formula from elsewhere, and queue it."""
        if (error := self._fit(formula, freedom)) < math.inf:
            self._frontier.add(self._fitter.program, error)

    def take_turn(self) -> None:
        """Grow the most promising formula of the next level. The highest levels get every other turn."""
        most = self._taste.most_constants
        self._levels = self._levels or [
            level
            for level in range(most, FIRST_LEVEL - 1, -1)
            if level <= max(most - 2, 7) or self._random.random() < 0.5
        ]
        self._own_work += BUILDING_WORK
        waiting = self._frontier.next_at(self._levels.pop())
        if waiting and (opened := self._open(waiting)):
            self._own_work += _GROWING_WORK
            self._try_edits(waiting, opened)
            self._try_leaps(waiting, opened)

    def _fit(self, formula: Sum | None, freedom: Freedom) -> float:
        self._own_work += BUILDING_WORK
        if formula is None:
            return math.inf
        self.fits += 1
        return self._fitter.fit(Layout.of(formula, freedom).instructions, patience=25, gain=1e-3)

    def _open(self, waiting: Waiting) -> Opened | None:
        """Later visits see the formula in other ways: with exact numbers freed, or its shared parts apart."""
        formula, structure, queued_error, visits, _ = waiting
        sharing = self._random.choices(list(Sharing), (1, 1, 4, 2))[0] if visits else Sharing.SUBEXPRESSIONS
        freedom = Freedom.ALL if visits % 2 or self._taste.fits_everything else Freedom.OUTER
        layout = Layout.of(formula, freedom, sharing if T.tie else Sharing.NOTHING)
        if len(layout.instructions) > LONGEST_PROGRAM:
            return None
        error = self._fitter.fit(layout.instructions, patience=40, gain=1e-4)
        if not 0 < error < math.inf:
            return None
        if not visits and len(layout.numbers) == structure.constants:
            self._report(self._fitter.price_last_fit(formula, structure))
        opened = self._editor.open(formula, layout, error)
        if error < 0.9 * queued_error:
            self._frontier.add(self._fitter.program, error)
        return opened if opened.constants >= 0 else None

    def _try_edits(self, waiting: Waiting, opened: Opened) -> None:
        edits = self._reshaper.propose(opened, waiting.visits) if T.reshapes else []
        if not waiting.visits or self._random.random() < 0.3:
            edits += pruning_edits(opened)
        tries = [Addition(edit, 0, 0.0) for edit in edits]
        if opened.constants + 1 < self._fitter.distinct_rows and opened.error > NEARLY_EXACT:
            tries += self._additions.propose(opened, waiting.visits)
        added = [edit.template.constants + constants for edit, constants, _ in tries]
        rises = [self._frontier.progress if more > 0 else _PRUNED if more else _SIDEWAYS for more in added]
        bars = [min(opened.error * rise, 1.0) for rise in rises]
        self.fits += len(tries)
        found = self._editor.improvements([edit for edit, _, _ in tries], bars, self._additions.programs)
        for index, error, program in found:
            (template, *_), _, feature_bits = tries[index]
            bits = waiting.structure.bits + template.bits + feature_bits
            operators = waiting.structure.operators | template.functions
            self._frontier.add_edited(program, error, opened.constants + added[index], bits, operators)

    def _try_leaps(self, waiting: Waiting, opened: Opened) -> None:
        formula, structure, random = waiting.formula, waiting.structure, self._random
        if not waiting.visits:
            if structure.constants + structure.exact_coefficients > len(opened.layout.numbers):
                self.offer(formula, Freedom.ALL)
            if T.snapall and structure.constants > 2 and (rounder := snapped(formula, 0.12, 5.0)) != formula:
                self.offer(rounder)
        if random.random() < T.relax * min(0.15 * (len(self._positive) - 1), 0.7):
            self._refit_powers(formula, opened.error)
        if random.random() < T.split and opened.constants + 2 <= self._taste.most_constants:
            self.offer(attempt(partial(with_twin_term, formula, random)))
        if T.rewrites and (ways := rewrites(formula)):
            self.offer(attempt(random.choice(ways)))

    def _refit_powers(self, formula: Sum, error: float) -> None:
        """Let terms take any power of any variable, fit those powers all at once, and round them again."""
        room = (self._fitter.distinct_rows - 4 - 2 * len(formula)) // len(self._positive)
        loose = attempt(partial(with_free_powers, formula, self._positive, min(room, 3), self._random))
        if self._fit(loose, Freedom.ALL) < 0.7 * error:
            fitted = self._fitter.canonical(self._fitter.program) or ()
            self.offer(attempt(partial(with_rounded_powers, fitted)), Freedom.ALL)
