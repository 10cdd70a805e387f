"""All that the measurements say about the recommended formula: noise, uncertainty, patterns and rivals."""

from functools import cached_property

import numpy as np

from eqscout.design.repeats import NoiseCheck, Scatter, check_noise
from eqscout.search.estimate import Estimate
from eqscout.search.outcome import Entry, Outcome
from eqscout.search.patterns import find_pattern
from eqscout.search.problem import Problem
from eqscout.search.residuals import Tangent
from eqscout.search.scatter import learn_noise

RIVAL_BITS = 10.0
"""A formula whose description is at most this much longer is not ruled out."""
_FEWEST_SPARE_ROWS = 10


class Appraisal:
    """`problem` holds the rows that are not suspect."""

    def __init__(self, outcome: Outcome, problem: Problem) -> None:
        self.outcome, self.formula, self.problem = outcome, outcome.best.formula, problem
        fitted = problem.sample(problem.fitted_rows)
        defined = np.flatnonzero(np.isfinite(self.formula.predict(fitted.table)))
        self.tangent = Tangent.of(self.formula, fitted.take(defined))
        self.noise, self.residuals = learn_noise(self.tangent)

    @cached_property
    def estimate(self) -> Estimate:
        learned = self.problem, self.tangent, self.noise, self.residuals
        estimate = Estimate.of(self.formula, *learned)
        return (
            estimate.on_all_rows(*learned) if self.problem.is_long and self.noise.kind != "none" else estimate
        )

    @cached_property
    def noise_check(self) -> NoiseCheck:
        return check_noise(self.tangent.problem, self.noise, self.residuals)

    @property
    def is_noisy(self) -> bool:
        """Whether the measurements are known not to be exact."""
        return self.noise_check.scatter is not Scatter.UNKNOWN and self.noise_check.excess < np.inf

    @cached_property
    def pattern(self) -> str | None:
        return None if self.noise.kind == "none" else find_pattern(self.tangent, self.residuals)

    @cached_property
    def rivals(self) -> tuple[Entry, ...]:
        """Formulas of other forms that explain the measurements about as well."""
        best, *others = self.outcome.ranking
        if best.exact:
            return ()
        return tuple(entry for entry in others if entry.distinct and entry.bits <= best.bits + RIVAL_BITS)

    @property
    def has_few_levels(self) -> bool:
        """Any curve passes through two values of a variable."""
        table = self.tangent.problem.table
        return any(len(np.unique(table[name])) <= 2 for name in self.formula.variables)

    @property
    def settled(self) -> bool:
        """Whether the form is: it leaves only noise, and no other form that the search found does as well."""
        if self.has_few_levels:
            return False
        return self.outcome.best.exact or not (
            self.rivals
            or self.residuals.freedom < _FEWEST_SPARE_ROWS
            or self.pattern
            or self.noise_check.scatter is Scatter.EXCESSIVE
        )
