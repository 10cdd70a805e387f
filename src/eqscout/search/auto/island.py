"""One island of `auto`: read-outs and growth take turns, and growth starts afresh at growing intervals."""

from collections.abc import Iterator
from itertools import count
from random import Random

import numpy as np

from eqscout.formula.algebra import Sum
from eqscout.kernels.random import new_generator
from eqscout.search.auto.breeder import Breeder
from eqscout.search.auto.findings import Findings
from eqscout.search.auto.growth import Growth
from eqscout.search.auto.power_laws import power_laws
from eqscout.search.auto.taste import Taste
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
_RESTART_WORK = 0.01
_CLOSE = 1e-9


class AutoIsland:
    """Its work is counted in units of about a second, from the steps that it takes and never from the clock."""

    def __init__(
        self, problem: Problem, columns: Columns, seed: np.random.SeedSequence, number: int, warm: list[Sum]
    ) -> None:
        self.fitters = [Fitter(problem, columns, shape) for shape in noise_shapes(problem.target)]
        self.findings = [Findings() for _ in self.fitters]
        """For each shape of noise."""
        self.shared: list[Candidate] = []
        """The findings of all the islands at their last meeting, under the shape of noise `likeliest`."""
        # Relative errors show a law's form best, until the data has shown its noise to be otherwise.
        crosses_zero = problem.target.min() <= 0 <= problem.target.max()
        self.likeliest = self._usual = min(len(self.fitters) - 1, 1 if crosses_zero else 2)
        self.work = 0.0
        self.candidates = 0
        self._columns, self._operators = columns, expressible(problem.operators)
        self._editors = [Editor(fitter) for fitter in self.fitters]
        self._random = Random(int(seed.generate_state(1)[0]))
        self._breeder = Breeder(self._operators, new_generator(seed), self._random)
        self._found_exact = False
        self._turns = self._search(number, warm)

    def advance(self) -> None:
        until, self._found_exact = self.work + _SLICE, False
        while self.work < until and not self._found_exact:
            self.work += next(self._turns)

    def _search(self, number: int, warm: list[Sum]) -> Iterator[float]:
        span = T.span
        for restart in count(number):
            # Most restarts begin from nothing, or they would all be drawn to the same formulas.
            if restart % T.warm == T.warm - 1:
                warm = [found.formula for found in self.shared] or warm
            yield from self._restart(
                restart, span, warm if restart == 0 or restart % T.warm == T.warm - 1 else []
            )
            span *= T.spanx

    def _restart(self, restart: int, span: float, warm: list[Sum]) -> Iterator[float]:
        random, active = self._random, self._choose_columns()
        for fitter, findings in zip(self.fitters, self.findings, strict=True):
            for settled in filter(None, (fitter.settle(found.formula) for found in self.shared[:3])):
                findings.add(settled)
        shape = self._usual if random.random() < 0.25 else self.likeliest
        editor, fitter, findings = self._editors[shape], self.fitters[shape], self.findings[shape]
        tidier = Tidier(editor, self._operators)

        def report(candidate: Candidate) -> None:
            best = findings.best
            findings.add(candidate)
            # A close fit may be the law itself, with dead parts that keep it from being exact or short.
            if candidate.error < _CLOSE and (best is None or candidate.bits < best.bits + 20):
                findings.add(tidy := tidier.tidy(candidate, 2 if candidate.exact else 0)[0])
                self._found_exact |= tidy.exact and tidy is findings.best

        taste = Taste.drawn(random, fitter.distinct_rows, self.shared) if restart else Taste()
        growth = Growth(editor, active, self._operators, taste, random, report)
        for formula in (
            *power_laws(fitter.inputs, fitter.noise.target, [self._columns.bases[c] for c in active]),
            *warm,
        ):
            growth.offer(formula)
        yield _RESTART_WORK
        self._breeder.move_to(fitter, active)
        # Read-outs are best at many variables, and growth at many constants.
        share = T.share or {1: 0.85, 2: 0.75, 3: 0.55}.get(len(active), 0.4)
        evolved = grown = 0.0
        while evolved + grown < span:
            before, fits = growth.work + tidier.work, growth.fits
            if evolved * share <= grown * (1 - share):
                work, scored, formulas = self._breeder.take_turn(findings)
                for formula in formulas:
                    growth.offer(formula)
                evolved += (work := work + growth.work + tidier.work - before)
                self.candidates += scored
            else:
                growth.take_turn()
                grown += (work := growth.work + tidier.work - before)
            self.candidates += growth.fits - fits
            yield work

    def _choose_columns(self) -> list[int]:
        """All of a few columns. Of many, those that the best formulas use and some others."""
        varying = list(self._columns.varying)
        if len(varying) <= MAX_COLUMNS:
            return varying
        used = [column for found in self.shared[:3] for column in sorted(found.structure.columns)]
        self._random.shuffle(varying)
        return sorted(list(dict.fromkeys([*used, *varying]))[: MAX_COLUMNS - 2])
