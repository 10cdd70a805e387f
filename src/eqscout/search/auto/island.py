"""One island of `auto`: read-outs and growth take turns, and both start afresh at growing intervals."""

import math
from collections.abc import Iterator
from random import Random

import numpy as np

from eqscout.formula.algebra import Sum
from eqscout.kernels.random import new_generator
from eqscout.search.auto.breeder import Breeder
from eqscout.search.auto.findings import Findings
from eqscout.search.auto.growth import Growth, Taste
from eqscout.search.auto.power_laws import power_laws
from eqscout.search.auto.trees import MAX_COLUMNS
from eqscout.search.auto.tuning import T
from eqscout.search.columns import Columns
from eqscout.search.description import expressible
from eqscout.search.editor import Editor
from eqscout.search.fitter import Candidate, Fitter
from eqscout.search.noise import noise_shapes
from eqscout.search.problem import Problem
from eqscout.search.tidy import Tidier

_SLICE = 0.03


class AutoIsland:
    def __init__(self, problem: Problem, columns: Columns, seed: np.random.SeedSequence, number: int, warm: list[Sum]) -> None:
        self.findings = Findings()
        self.shared: list[Candidate] = []
        """The findings of all the islands, as of their last meeting."""
        self.work = 0.0
        self.candidates = 0
        self._columns, self._number, self._warm = columns, number, warm
        self._operators = expressible(problem.operators)
        self._editors = [Editor(Fitter(problem, columns, shape)) for shape in noise_shapes(problem.target)]
        self._random = Random(int(seed.generate_state(1)[0]))
        self._vectors = len(self._editors[0].fitter.rows.target) / 8
        self._breeder = Breeder(self._operators, new_generator(seed), self._random)
        self._found_exact = False
        self._turns = self._search()

    def advance(self) -> None:
        until, self._found_exact = self.work + _SLICE, False
        while self.work < until and not self._found_exact:
            next(self._turns)

    def _search(self) -> Iterator[None]:
        span = T.span
        for restart in range(self._number, 1 << 62):
            yield from self._restart(restart, span)
            span *= T.spanx

    def _restart(self, restart: int, span: float) -> Iterator[None]:
        editor, active = self._choose_editor(restart), self._choose_columns()
        fitter, random = editor.fitter, self._random
        self._tidier = Tidier(editor, self._operators)
        growth = Growth(editor, active, self._operators, self._choose_taste(restart), random, self._report)
        for formula in power_laws(fitter.inputs, fitter.noise.target, [self._columns.bases[c] for c in active]):
            growth.offer(formula)
        if restart % T.warm == T.warm - 1:
            self._warm = [found.formula for found in self.shared]
        elif restart:
            self._warm = []
        for formula in self._warm:
            growth.offer(formula)
        self.work += 0.01
        yield
        self._breeder.move_to(fitter, active)
        share = T.share or {1: 0.85, 2: 0.75, 3: 0.55}.get(len(active), 0.4)
        evolved = grown = 0.0
        levels: list[int] = []
        while evolved + grown < span:
            before = self._growth_work(growth)
            levels = levels or [level for level in growth.levels if level <= 7 or random.random() < 0.5]
            if not levels or evolved * share <= grown * (1 - share):
                work, scored, formulas = self._breeder.take_turn(self.findings)
                for formula in formulas:
                    growth.offer(formula)
                work += self._growth_work(growth) - before
                evolved += work
                self.candidates += scored
            else:
                fits = growth.fits
                if levels:
                    growth.step(levels.pop(0))
                work = self._growth_work(growth) - before + 1e-4
                grown += work
                self.candidates += growth.fits - fits
            self.work += work
            yield

    def _growth_work(self, growth: Growth) -> float:
        steps = int(growth._fitter.work.plans["steps"][0])
        return (
            steps * (1.0e-6 + 3.3e-7 * self._vectors)
            + growth.additions.cells * (5e-10 + 4e-10 * self._vectors)
            + (growth.formulas_built + self._tidier.formulas_built) * 1.3e-4
            + growth.reshaper.screened * (1.5e-7 + 2.5e-8 * self._vectors)
            + growth.expansions * 8e-4
        )

    def _report(self, candidate: Candidate) -> None:
        best = self.findings.best
        self.findings.add(candidate)
        # A close fit may be the law itself, with dead parts that keep it from counting as exact or short.
        if candidate.error < 1e-9 and (best is None or not best.exact or candidate.bits < best.bits + 20):
            self._untidy = candidate
            tidy = self._tidier.tidy(candidate, 2 if candidate.exact else 0)[0]
            self.findings.add(tidy)
            self._found_exact |= tidy.exact and tidy is self.findings.best

    def _choose_editor(self, restart: int) -> Editor:
        """Relative errors show a law's form best, unless the data has shown its noise to be otherwise."""
        target = self._editors[0].fitter.noise.target
        usual = self._editors[min(len(self._editors) - 1, 1 if target.min() <= 0 <= target.max() else 2)]
        if not self.shared or self._random.random() < 0.3:
            return usual
        fits = [editor.fitter.settle(self.shared[0].formula) for editor in self._editors]
        return self._editors[int(np.argmin([fit.bits if fit else math.inf for fit in fits]))]

    def _choose_columns(self) -> list[int]:
        """All of a few columns. Of many, those that the best formulas use and some others."""
        varying = list(self._columns.varying)
        if len(varying) <= MAX_COLUMNS:
            return varying
        used = [column for found in self.shared[:3] for column in sorted(found.structure.columns)]
        self._random.shuffle(varying)
        return sorted(list(dict.fromkeys([*used, *varying]))[: MAX_COLUMNS - 2])

    def _choose_taste(self, restart: int) -> Taste:
        random = self._random
        if restart == 0:
            return Taste(0.11 * T.thrift, {}, T.maxk, False)
        options = {"exp": (0, 0, -0.7, 3), "log": (0, 4), "sin": (0, 4), "pow": (0, 0, 2, 4)}
        dislikes = {name: T.dislike * random.choice(choices) for name, choices in options.items()}
        dislikes["cos"] = dislikes["sin"]
        return Taste(random.choice((0.11, 0.22)) * T.thrift, dislikes, random.choice((6, T.maxk, T.maxk)), random.random() < T.slots)
