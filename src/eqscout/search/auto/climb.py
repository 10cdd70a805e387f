"""The climb: growth that only extends the leading formulas, for a table that no short law explains.

Restarts spread their effort over all short formulas, on few rows. Where those leave much unexplained, a long
table can pay for more terms than a restart ever reaches.
"""

from random import Random

from eqscout.formula.algebra import Sum
from eqscout.search.auto.features import plain_features
from eqscout.search.auto.findings import Findings
from eqscout.search.auto.growth import Growth
from eqscout.search.auto.relevance import active_columns
from eqscout.search.auto.stepwise import stepwise_sums
from eqscout.search.auto.taste import ROUGH, Taste
from eqscout.search.description import independent_rows
from eqscout.search.editor import Editor
from eqscout.search.fitter import Candidate, Fitter
from eqscout.search.noise import NoiseShape
from eqscout.search.problem import Problem

CLIMBED_ROWS = 1024
_FEWEST_ROWS = 100
_SHARE = 0.35
_HEAD_START = 0.2  # the work that an island does from nothing before it climbs
_FIRST_SPAN = 0.4
_MOST_CONSTANTS = 20
_KEPT = 6
# Added greedily, waves chase single rows. The climb keeps those that the restarts have found.
_WAVES = frozenset({"sin", "cos", "tan"})


class Climb:
    def __init__(self, problem: Problem, warm: list[Sum], random: Random) -> None:
        self._problem, self._warm, self._random = problem, warm, random
        self._findings = Findings()
        self._growth: Growth | None = None
        self._fits_before, self._end = 0, 0.0
        self.work = 0.0

    @property
    def fits(self) -> int:
        return self._fits_before + (self._growth.fits if self._growth else 0)

    @property
    def formulas(self) -> list[Sum]:
        return [found.formula for found in self._findings.ranked()[:_KEPT]]

    def is_due(self, leaders: list[Candidate], island_work: float) -> bool:
        is_suited = self._problem.rows >= _FEWEST_ROWS and not self._problem.columns.template
        is_rough = bool(leaders) and leaders[0].error > ROUGH
        head_start = 0.0 if self._warm else _HEAD_START
        return is_suited and is_rough and self.work < _SHARE * (island_work - head_start)

    def advance(self, work: float, leaders: list[Candidate], noise: NoiseShape) -> float:
        """Returns the work that it took, which is `work` or a little more."""
        if self._growth is None or self.work >= self._end:
            self._fits_before, self._end = self.fits, 3 * self.work + _FIRST_SPAN
            self._growth, before = self._begin(leaders, noise), 0.0
        else:
            before = self._growth.work
        while self._growth.work < before + work:
            best = self._findings.best
            numbers = best.structure.constants + best.structure.exact_coefficients if best else 0
            self._growth.grow(min(numbers + self._random.randint(-1, 3), _MOST_CONSTANTS))
        self.work += self._growth.work - before
        return self._growth.work - before

    def _begin(self, leaders: list[Candidate], noise: NoiseShape) -> Growth:
        problem, random = self._problem, self._random
        fitter = Fitter(problem, noise.for_rows(problem))
        closest = sorted(leaders, key=lambda found: found.error)
        seeds = [*(self.formulas or self._warm), *(found.formula for found in leaders[:3] + closest[:3])]
        active = active_columns(fitter, leaders, random)
        operators = problem.rules.operators - _WAVES
        if "add" in operators:
            seeds += stepwise_sums(plain_features(fitter, active, operators, random), fitter)
        # The shape of the noise may have changed, and with it every price.
        self._findings = Findings(list(filter(None, map(fitter.settle, seeds))))
        # Formulas wait in the order of their description lengths.
        taste = Taste(0.5, 0.5 * independent_rows(fitter.distinct_rows), _MOST_CONSTANTS, True, True)
        growth = Growth(Editor(fitter), active, operators, taste, random, self._findings.add)
        for formula in seeds:
            growth.offer(formula)
        return growth
