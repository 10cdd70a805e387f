"""Compare formulas that were ranked apart. On a long table, each ranking chooses rows of its own."""

import math

from eqscout.arrays import Ints
from eqscout.formula import Formula
from eqscout.search.fitter import Fitter
from eqscout.search.noise import loss_shapes
from eqscout.search.problem import Problem
from eqscout.search.translation import sums_of


def bits_on(rows: Ints, formula: Formula, problem: Problem) -> float:
    """Its description length on these rows, under the shape of noise that suits it best."""
    part = problem.take(rows)
    fits = (
        Fitter(part, shape).settle(canonical)
        for canonical in sums_of([formula], problem.columns)
        for shape in loss_shapes(part)
    )
    return min((found.bits for found in fits if found), default=math.inf)
