"""The rules that decide whether a formula is the true law."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from eqscout.arrays import Floats
from eqscout.benchmarks.instrument import Instrument, root_mean_square
from eqscout.benchmarks.laws import Law
from eqscout.benchmarks.refit import refitted_factors, rescaled
from eqscout.formula import Formula

FRESH_POINTS = 500
REFIT_POINTS = 200
MATCH_ERROR = 1e-8
REFIT_MATCH_ERROR = 1e-7
FALSE_CLAIM_ERROR = 1e-6


def sympy_size(formula: Formula) -> int:
    """The number of SymPy nodes after `N()`, which makes `1/(4*pi)` and `0.0796` the same size."""
    import sympy

    # The export leaves some parts unevaluated. A size must not depend on which.
    evaluated = formula.to_sympy().doit()
    return sum(1 for _ in sympy.preorder_traversal(sympy.N(evaluated)))


def size_limit(truth: Formula) -> float:
    return 1.5 * sympy_size(truth) + 3


def relative_error(predicted: Floats, true: Floats, unit: Floats | None = None) -> float:
    """The RMS error over the RMS of `unit`, or else over the truth's standard deviation.

    It is infinite if that is not a finite number.
    """
    with np.errstate(all="ignore"):
        spread = root_mean_square(true - np.mean(true) if unit is None else unit)
        error = float(np.divide(root_mean_square(predicted - true), spread))
    return error if math.isfinite(error) else math.inf


@dataclass(frozen=True)
class Verdict:
    error: float
    """Relative to the truth's standard deviation."""
    size: int | None
    """Counted only for a formula that matches, since SymPy can take minutes over a tangled one."""
    size_limit: float
    error_over_noise: float | None = None
    """This and the rest are set only under noise."""
    refitted_error: float | None = None
    factors: Mapping[float, float] = field(default_factory=dict)
    """By the magnitude of each real constant, what the refit multiplied it by."""

    @property
    def matches(self) -> bool:
        if self.refitted_error is None:
            return self.error <= MATCH_ERROR
        return self.refitted_error <= REFIT_MATCH_ERROR

    @property
    def recovered(self) -> bool:
        return self.matches and self.size is not None and self.size <= self.size_limit

    @property
    def word(self) -> str:
        return "recovered" if self.recovered else "too long" if self.matches else "wrong"

    def is_false_claim(self, status: str) -> bool:
        if self.error_over_noise is None:
            return status == "confirmed" and self.error > FALSE_CLAIM_ERROR
        return status == "confirmed" and self.error_over_noise > 1


class Judge:
    """Compares formulas with a law on fresh points of its box.

    Given the instrument that a run used, it judges by that one's noise, and by the law as the run left it.
    """

    def __init__(self, law: Law, rng: np.random.Generator, instrument: Instrument | None = None) -> None:
        taken = instrument.taken if instrument else 0
        self.points, _ = law.sample(FRESH_POINTS, rng)
        self.values = law.values(self.points, taken)
        self._noise = instrument.deviation(self.values) if instrument and instrument.noisy else None
        # Pure noise has no spread to measure an error by.
        self._unit = None if np.ptp(self.values) else self._noise
        self._refit_points, _ = law.sample(REFIT_POINTS, rng)
        self._refit_values = law.values(self._refit_points, taken)
        self._drifts = law.drifts
        self._size_limit = size_limit(law.formula)

    def verdict(self, formula: Formula) -> Verdict:
        verdict = Verdict(self._error(formula), None, self._size_limit)
        if self._noise is not None:
            factors = refitted_factors(formula, self._refit_points, self._refit_values)
            verdict = replace(
                verdict,
                error_over_noise=relative_error(formula.predict(self.points), self.values, self._noise),
                # A refit to the law at one moment would hide that it drifts.
                refitted_error=math.inf if self._drifts else self._error(rescaled(formula, factors)),
                factors=factors,
            )
        return replace(verdict, size=sympy_size(formula)) if verdict.matches else verdict

    def points_to_find(self, rounds: Iterable[tuple[int, Formula]]) -> int | None:
        """The measurements in hand at the first round whose formula is recovered."""
        return next((points for points, formula in rounds if self.verdict(formula).recovered), None)

    def _error(self, formula: Formula) -> float:
        return relative_error(formula.predict(self.points), self.values, self._unit)
