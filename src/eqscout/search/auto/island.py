"""One island of `auto`: read-outs and growth take turns, and growth starts afresh at growing intervals."""

import math
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from eqscout.formula.algebra import Sum
from eqscout.kernels.random import new_generator
from eqscout.search.auto.breeder import Breeder
from eqscout.search.auto.climb import Climb
from eqscout.search.auto.ending import has_rows_to_spare, is_final
from eqscout.search.auto.findings import Findings
from eqscout.search.auto.frontier import NEARLY_EXACT
from eqscout.search.auto.growth import Growth
from eqscout.search.auto.polynomials import polynomials
from eqscout.search.auto.power_laws import power_laws
from eqscout.search.auto.relevance import active_columns
from eqscout.search.auto.taste import Taste
from eqscout.search.editor import Editor
from eqscout.search.fitter import Candidate, Fitter
from eqscout.search.noise import noise_shapes
from eqscout.search.problem import Problem
from eqscout.search.starts import another_start
from eqscout.search.tidy import Tidier

_SLICE = 0.03
_RESTART_WORK = 0.015
_FIRST_SPAN = 0.5
_SPAN_GROWTH = 1.2
_WARM_EVERY = 3
_WORTH_TIDYING = 20.0
# Growth's share of the work, by the number of columns. Read-outs are better at many, and growth at constants.
_GROWTH_SHARES = {1: 0.85, 2: 0.75, 3: 0.55}
_LEAST_GROWTH_SHARE = 0.3


class _Keeper:
    """Files what a restart finds."""

    def __init__(self, findings: Findings, tidier: Tidier, expects_noise: bool) -> None:
        self.findings, self.tidier, self._expects_noise = findings, tidier, expects_noise
        self.found_exact = False
        self._least_unruly = math.inf

    def add(self, candidate: Candidate) -> None:
        if not candidate.allowed:  # Tidying may bring it within the user's limits.
            if candidate.bits >= self._least_unruly + _WORTH_TIDYING / 4:
                return
            self._least_unruly = min(self._least_unruly, candidate.bits)
        best, is_new = self.findings.best, self.findings.add(candidate)
        if self._expects_noise and is_new and best and candidate.bits < best.bits + _WORTH_TIDYING:
            self.findings.add(self.tidier.tidy(candidate, 0)[0])
        # A close fit may be the law itself, with dead parts that keep it from being exact or short.
        if candidate.error < NEARLY_EXACT and (best is None or candidate.bits < best.bits + 20):
            tidy = self.tidier.tidy(candidate, 2 if candidate.exact else 0)[0]
            self.findings.add(tidy)
            self.found_exact |= tidy.exact and tidy is self.findings.best


class _Restart:
    def __init__(self, growth: Growth, breeder: Breeder, keeper: _Keeper, share: float) -> None:
        self.growth, self.keeper = growth, keeper
        self._breeder, self._share = breeder, share
        self.work = self._grown = 0.0
        self.scored = 0

    def take_turn(self) -> None:
        growth, before = self.growth, self.growth.work + self.keeper.tidier.work
        grows = self._share == 1 or self._grown < self._share * self.work
        if grows:
            growth.take_turn()
        else:
            work, scored, formulas = self._breeder.take_turn(self.keeper.findings)
            self.work, self.scored = self.work + work, self.scored + scored
            for formula in formulas:
                growth.offer(formula)
        spent = growth.work + self.keeper.tidier.work - before
        self.work, self._grown = self.work + spent, self._grown + grows * spent


class News(NamedTuple):
    shared: list[Candidate]
    """The findings of all the islands at a meeting, under the shape of noise `likeliest`."""
    likeliest: int | None


class Report(NamedTuple):
    work: float
    candidates: int
    found: list[list[Candidate]]
    """For each shape of noise, the findings that it has not reported before."""
    climbed: list[Sum]
    is_final: bool
    """It has just found the law, so the other islands need not take this step."""


class AutoIsland:
    """Its work is counted in units of about a second, from the steps that it takes and never by the clock."""

    def __init__(
        self,
        problem: Problem,
        more_rows: Problem,
        first_seed: np.random.SeedSequence,
        warm: list[Sum],
        adopted: list[list[Candidate]],
        number: int,
    ) -> None:
        self.fitters = [Fitter(problem, shape) for shape in noise_shapes(problem)]
        self.findings = [Findings(candidates) for candidates in adopted]
        """For each shape of noise."""
        self._reported = adopted
        # Relative errors show a law's form best, until the data has shown its noise to be otherwise.
        crosses_zero = problem.target.min() <= 0 <= problem.target.max()
        self._usual = min(len(self.fitters) - 1, 1 if crosses_zero else 2)
        self.work = 0.0
        self._operators, self._warm = problem.rules.operators, warm
        self._editors = [Editor(fitter) for fitter in self.fitters]
        # Tidying happens in the middle of growth's edits, so it needs arrays of its own.
        spares = (Fitter(problem, fitter.noise) for fitter in self.fitters)
        self._tidiers = [Tidier(Editor(fitter)) for fitter in spares]
        *family, first = first_seed.spawn_key
        seed = np.random.SeedSequence(first_seed.entropy, spawn_key=(*family, first + number))
        self._random = Random(int(seed.generate_state(1)[0]))
        self._breeder = Breeder(self._operators, new_generator(seed), self._random)
        self._climb = Climb(more_rows, warm, self._random)
        self._restart: _Restart | None = None
        self._restarts, self._span, self._scored_before = number, _FIRST_SPAN, 0

    @property
    def candidates(self) -> int:
        return self._scored_before + (
            self._restart.scored + self._restart.growth.fits if self._restart else 0
        )

    def advance(self, news: News) -> Report:
        climb, is_over = self._climb, False
        if news.likeliest is not None and climb.is_due(news.shared, self.work):
            self.work += climb.advance(_SLICE, news.shared, self.fitters[news.likeliest].noise)
        else:
            is_over = self._search(news)
        return Report(self.work, self.candidates + climb.fits, self._unreported(), climb.formulas, is_over)

    def _search(self, news: News) -> bool:
        """True if it has just found the law."""
        if self._restart is None or self._restart.work >= self._span:
            self._span *= _SPAN_GROWTH if self._restart else 1
            self._scored_before, self._restart = self.candidates, self._begin(news)
            self._restarts += 1
            self.work += _RESTART_WORK
        restart = self._restart
        before = restart.work
        while restart.work < before + _SLICE and not restart.keeper.found_exact:
            restart.take_turn()
        best, found_exact = restart.keeper.findings.best, restart.keeper.found_exact
        restart.keeper.found_exact = False
        self.work += restart.work - before
        return bool(found_exact and best and is_final(best)) and has_rows_to_spare(self.fitters[0])

    def _unreported(self) -> list[list[Candidate]]:
        before, self._reported = self._reported, [findings.ranked() for findings in self.findings]
        known = {id(found) for ranked in before for found in ranked}
        return [[found for found in ranked if id(found) not in known] for ranked in self._reported]

    def _begin(self, news: News) -> _Restart:
        random, is_noisy = self._random, self.fitters[0].problem.focus.is_noisy
        shared, likeliest = news.shared, self._usual if news.likeliest is None else news.likeliest
        for fitter, findings in zip(self.fitters, self.findings, strict=True):
            for settled in filter(None, (fitter.settle(found.formula) for found in shared[:3])):
                findings.add(settled)
        shape = self._usual if random.random() < 0.25 and not is_noisy else likeliest
        editor, fitter = self._editors[shape], self.fitters[shape]
        active = active_columns(fitter, shared, random)
        has_taste = self._restarts or is_noisy
        taste = Taste.drawn(random, fitter.distinct_rows, shared) if has_taste else Taste()
        if template := fitter.columns.template:
            taste = replace(taste, most_constants=taste.most_constants + max(len(template.constants) - 2, 0))
        keeper = _Keeper(self.findings[shape], self._tidiers[shape], taste.expects_noise)
        growth = Growth(editor, active, self._operators, taste, random, keeper.add)
        seeds = self._seeds(fitter, active)
        # Most restarts begin from nothing, or they would all be drawn to the same formulas.
        if self._restarts == 0 or self._restarts % _WARM_EVERY == _WARM_EVERY - 1:
            seeds += [found.formula for found in shared] or self._warm
            seeds += fitter.problem.starts
        for formula in seeds:
            growth.offer(formula)
        self._breeder.move_to(fitter, active)
        # Read-outs look at the target as a whole, and so cannot keep to a template.
        share = 1.0 if template else _GROWTH_SHARES.get(len(active), _LEAST_GROWTH_SHARE)
        return _Restart(growth, self._breeder, keeper, share)

    def _seeds(self, fitter: Fitter, active: list[int]) -> list[Sum]:
        if not fitter.columns.template:
            table = fitter.inputs, fitter.noise.target, [fitter.columns.bases[column] for column in active]
            return [*power_laws(*table), *polynomials(*table)]
        before = fitter.work_done
        seeds = another_start(fitter, np.random.default_rng(self._random.getrandbits(32)))
        self.work += fitter.work_done - before
        return [*seeds, *fitter.problem.starts]
