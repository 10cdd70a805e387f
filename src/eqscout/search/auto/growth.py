"""Growth: a best-first search over fitted formulas.

A formula grows by edits that start out changing little, so that every fit starts warm.
"""

import math
from collections.abc import Callable, Iterator
from random import Random

from eqscout.formula.algebra import Sum, applied, as_template
from eqscout.formula.definitions import definition_of
from eqscout.search.auto.additions import Addition, Additions
from eqscout.search.auto.frontier import FIRST_LEVEL, NEARLY_EXACT, Frontier, Waiting
from eqscout.search.auto.reshaping import LONGEST_PROGRAM, Reshaper
from eqscout.search.auto.taste import Taste
from eqscout.search.editor import Editor, Opened
from eqscout.search.fitter import BUILDING_WORK, Candidate, Fitter
from eqscout.search.pruning import pruning_edits
from eqscout.search.translation import Freedom, Layout, Sharing

_GROWING_WORK = 1e-3
_MOST_SEEDS = 200
_REQUESTED_SEEDS = 40
# How many times the error may rise in an edit that keeps the number of constants, and in one that lowers it.
_SIDEWAYS = 4.0
_PRUNED = 100.0


class Growth:
    def __init__(
        self,
        editor: Editor,
        active: list[int],
        operators: frozenset[str],
        taste: Taste,
        random: Random,
        report: Callable[[Candidate], object],
    ) -> None:
        self._editor, self._taste, self._random, self._report = editor, taste, random, report
        self._fitter = fitter = editor.fitter
        self._frontier = Frontier(fitter, taste, report)
        # Each unknown function of a template grows from its own columns.
        columns, self._tools = fitter.columns, list[tuple[Additions, Reshaper]]()
        for own in map(columns.of_unknown, columns.template.unknowns) if columns.template else [active]:
            usable = [column for column in own if column in columns.varying] if columns.template else own
            additions = Additions(editor, usable, operators, random)
            self._tools.append((additions, Reshaper(editor, additions.plain, usable, operators, random)))
        self._levels: list[int] = []
        self._own_work = 0.0
        self.fits = 0
        for focus, (additions, _) in enumerate(self._tools):
            for seed in _seeds(additions, fitter):
                self.offer(_within(fitter.problem.starts[0], focus, seed) if columns.template else seed)

    @property
    def work(self) -> float:
        parts = sum((tool.work for tools in self._tools for tool in tools), self._frontier.work)
        return self._own_work + parts + self._fitter.work_done

    def offer(self, formula: Sum, freedom: Freedom = Freedom.OUTER) -> None:
        """Fit a formula from elsewhere, and queue it."""
        self._own_work, self.fits = self._own_work + BUILDING_WORK, self.fits + 1
        error = self._fitter.fit(Layout.of(formula, freedom).instructions, patience=25, gain=1e-3)
        if error < math.inf:
            self._frontier.add(self._fitter.program, error)

    def take_turn(self) -> None:
        """Grow the most promising formula of the next level. The highest levels get every other turn."""
        most = self._taste.most_constants
        self._levels = self._levels or [
            level
            for level in range(most, FIRST_LEVEL - 1, -1)
            if level <= max(most - 2, 7) or self._random.random() < 0.5
        ]
        self.grow(self._levels.pop())

    def grow(self, constants: int) -> None:
        """Grow the most promising formula that has this many."""
        self._own_work += BUILDING_WORK
        waiting = self._frontier.next_at(max(constants, FIRST_LEVEL))
        focus = self._random.randrange(len(self._tools)) if len(self._tools) > 1 else 0
        if waiting and (opened := self._open(waiting, focus)):
            self._own_work += _GROWING_WORK
            self._try_edits(waiting, opened, *self._tools[focus])
            numbers = waiting.structure.constants + waiting.structure.exact_coefficients
            if not waiting.visits and numbers > opened.layout.constants:
                self.offer(waiting.formula, Freedom.ALL)

    def _open(self, waiting: Waiting, focus: int) -> Opened | None:
        """Later visits see the formula in other ways: with exact numbers freed, or its shared parts apart."""
        formula, structure, queued_error, visits, _ = waiting
        sharing = self._random.choices(list(Sharing), (1, 1, 4, 2))[0] if visits else Sharing.SUBEXPRESSIONS
        freedom = Freedom.ALL if visits % 2 or self._taste.fits_everything else Freedom.OUTER
        layout = Layout.of(formula, freedom, sharing, focus)
        if len(layout.instructions) > LONGEST_PROGRAM:
            return None
        error = self._fitter.fit_fully(layout.instructions, patience=40, gain=1e-4)
        if not 0 < error < math.inf:
            return None
        if not visits and layout.constants == structure.constants:
            self._report(self._fitter.price_last_fit(formula, structure))
        opened = self._editor.open(formula, layout, error)
        if error < 0.9 * queued_error:
            self._frontier.add(self._fitter.program, error)
        return opened if opened.constants >= 0 else None

    def _try_edits(self, waiting: Waiting, opened: Opened, additions: Additions, reshaper: Reshaper) -> None:
        if len(self._tools) > 1:
            reshaper.load_variables()
        edits = reshaper.propose(opened, waiting.visits)
        if not waiting.visits or self._random.random() < 0.3:
            edits += pruning_edits(opened)
        tries = [Addition(edit, 0, 0.0) for edit in edits]
        if opened.constants + 1 < self._fitter.distinct_rows and opened.error > NEARLY_EXACT:
            tries += additions.propose(opened, waiting.visits)
        added = [edit.template.constants + constants for edit, constants, _ in tries]
        rises = [self._frontier.progress if more > 0 else _PRUNED if more else _SIDEWAYS for more in added]
        bars = [min(opened.error * rise, 1.0) for rise in rises]
        self.fits += len(tries)
        found = self._editor.improvements([edit for edit, _, _ in tries], bars, additions.programs)
        for index, error, program in found:
            (template, *_), _, feature_bits = tries[index]
            bits = waiting.structure.bits + template.bits + feature_bits
            self._frontier.add_edited(program, error, opened.constants + added[index], bits)


def _seeds(additions: Additions, fitter: Fitter) -> Iterator[Sum]:
    for feature in additions.plain.programs[:_MOST_SEEDS]:
        if (term := fitter.canonical(feature)) and len(term[0][0]) < 2:
            yield term
    if additions.requested:
        leaders = additions.requested.most_like_the_target(fitter)[:_REQUESTED_SEEDS]
        yield from filter(None, map(fitter.canonical, leaders))


def _within(start: Sum, focus: int, seed: Sum) -> Sum:
    """A filled template, with a seed for one of its unknown functions."""
    filled = as_template(start)
    assert filled
    key, arguments = filled
    arguments[len(definition_of(key).constants) + focus] = seed
    return applied(key, arguments)
