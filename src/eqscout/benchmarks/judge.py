"""The rules that decide whether a formula is the true law."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from eqscout.arrays import Floats
from eqscout.benchmarks.laws import Law
from eqscout.formula import Formula

FRESH_POINTS = 500
MATCH_ERROR = 1e-8
FALSE_CLAIM_ERROR = 1e-6


def sympy_size(formula: Formula) -> int:
    """The number of SymPy nodes after `N()`, which makes `1/(4*pi)` and `0.0796` the same size."""
    import sympy

    # The export leaves some parts unevaluated. A size must not depend on which.
    evaluated = formula.to_sympy().doit()
    return sum(1 for _ in sympy.preorder_traversal(sympy.N(evaluated)))


def size_limit(truth: Formula) -> float:
    return 1.5 * sympy_size(truth) + 3


def relative_error(predicted: Floats, true: Floats) -> float:
    """The RMS error over the truth's standard deviation, or infinity if that is not a finite number."""
    with np.errstate(all="ignore"):
        # Scaling by a power of two is exact, and keeps squares from overflowing or vanishing.
        _, exponent = np.frexp(np.max(np.abs(true)))
        predicted, true = np.ldexp(predicted, -exponent), np.ldexp(true, -exponent)
        error = float(np.sqrt(np.mean((predicted - true) ** 2)) / np.std(true))
    return error if math.isfinite(error) else math.inf


@dataclass(frozen=True)
class Verdict:
    error: float
    """Relative to the truth's standard deviation."""
    size: int | None
    """Counted only for a formula that matches, since SymPy can take minutes over a tangled one."""
    size_limit: float

    @property
    def matches(self) -> bool:
        return self.error <= MATCH_ERROR

    @property
    def recovered(self) -> bool:
        return self.matches and self.size is not None and self.size <= self.size_limit

    @property
    def word(self) -> str:
        return "recovered" if self.recovered else "too long" if self.matches else "wrong"

    def is_false_claim(self, status: str) -> bool:
        return status == "confirmed" and self.error > FALSE_CLAIM_ERROR


class Judge:
    """Compares formulas with a law on fresh points of its box."""

    def __init__(self, law: Law, rng: np.random.Generator) -> None:
        self._points, self._values = law.sample(FRESH_POINTS, rng)
        self._size_limit = size_limit(law.formula)

    def verdict(self, formula: Formula) -> Verdict:
        error = relative_error(formula.predict(self._points), self._values)
        return Verdict(error, sympy_size(formula) if error <= MATCH_ERROR else None, self._size_limit)

    def points_to_find(self, rounds: Iterable[tuple[int, Formula]]) -> int | None:
        """The measurements in hand at the first round whose formula is recovered."""
        return next((points for points, formula in rounds if self.verdict(formula).recovered), None)
